/* The attempts that a mirror holds, found without the store. It blocks. */
#pragma once

#include "task.pb-c.h"

#include <glib.h>

typedef struct {
    char *task, *subject;
    gint64 at;
    Attempt *attempt;
} KeptAttempt;

/* The latest KeptAttempt of each task that an agent worked on, newest first. */
GPtrArray *attempts_kept(const char *repo, GError **error);
