/* The page's files, compiled in from assets/. */
#pragma once

typedef struct {
    const char *path, *type, *text;
} Asset;

/* NULL if there is none at `path`. */
const Asset *assets_find(const char *path);
