/*
 * Copies into and out of slots, rewriting only what differs, and following no link on either side.
 */
#pragma once

#include <glib.h>

typedef enum {
    COPY_IN,      /* The slot's side becomes the same, whatever a command did to it. */
    COPY_OUT,     /* The other side becomes the same. */
    COPY_OUT_ADD, /* It gains what changed in the slot, and loses nothing. */
} CopyDirection;

typedef struct {
    CopyDirection direction;
    gint64 clean_at; /* the slot's files that are older than this are as we left them */
} CopyOptions;

typedef struct {
    const char *root, *relative;
} CopyPath;

/* A file, link or folder. If there is none at `from`, there will be none at `to`. */
gboolean copy_path(CopyOptions copy, CopyPath from, CopyPath to, GError **error);
