/*
 * Copies into and out of slots, rewriting only what differs, and following no link on either side.
 */
#pragma once

#include <glib.h>

typedef enum {
    COPY_IN,      /* The slot's side becomes the same, whatever a command did to it. */
    COPY_OUT,     /* The other side becomes the same. */
    COPY_OUT_ADD, /* It gains what changed in the slot, and loses nothing. */
} CopyWay;

typedef struct {
    CopyWay way;
    gint64 sealed_at; /* the slot's files that are older than this are as we left them */
} Copy;

typedef struct {
    const char *root, *relative;
} CopyEnd;

/* A file, link or folder. If there is none at `from`, there will be none at `to`. */
gboolean copy_path(Copy copy, CopyEnd from, CopyEnd to, GError **error);
