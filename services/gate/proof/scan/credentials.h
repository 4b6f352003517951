/* Finds secrets in the text of a file. Pure. */
#pragma once

#include "proof/read/diff.h"

typedef struct {
    const char *kind; /* such as "a GitHub token" */
    guint line;       /* from 1 */
    char *secret;
} FoundSecret;

/* An array of FoundSecret. One secret may be found as two kinds, the more exact one first. */
GPtrArray *credentials_find(const FileDiff *file, const FileVersion *version);
