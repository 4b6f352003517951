/* A change in the mirror, file by file. It blocks. */
#pragma once

#include "git/mirror.h"

typedef struct {
    char *path;
    char *old_path;       /* NULL unless it was renamed */
    guint old_mode, mode; /* 0 where there is no such file */
    gsize size;           /* after the change, or before it for a file that is deleted */
    guint added, removed;
    gboolean is_binary;
    char *hunks; /* as in a patch, and valid UTF-8; NULL if it is binary, or too large to compare */
} FilePatch;

/* Between two commits, with renames found. */
GPtrArray *mirror_patches(Mirror *mirror, const char *from, const char *to, GError **error);
