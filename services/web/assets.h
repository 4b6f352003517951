/* The files of the page, compiled in from assets/. */
#pragma once

typedef struct {
    const char *path, *type, *text;
} Asset;

/* NULL if there is none. */
const Asset *assets_find(const char *path);
