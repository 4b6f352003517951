/* Changes as text, from one of our own repositories. All of this blocks. */
#pragma once

#include "task.pb-c.h"

#include <glib.h>

typedef enum {
    PATCH_TO_READ,  /* binary files are only named */
    PATCH_TO_APPLY, /* whole, for git apply */
    PATCH_STAT,
} PatchForm;

/* The bytes are as in the files, so not always UTF-8. A NUL follows them. */
GBytes *patch_between(const char *folder, const char *from, const char *to, PatchForm form,
                      GError **error);

/* `folder` is mirror_path(), or any repository that has the attempt. */
GBytes *patch_of_attempt(const char *folder, const Attempt *attempt, PatchForm form,
                         GError **error);
