/* What the files that deal with issues share. */
#pragma once

#include "github/api.h"

/* Starts the hidden line by which each of our comments is known. */
#define ISSUES_MARKER "<!-- nightshift:"

/* `part` is "comments" or "events". Oldest first. */
json_t *issues_list(Github *github, guint64 number, const char *part, GError **error);

gboolean issues_is_our_label(const Github *github, const json_t *label);
