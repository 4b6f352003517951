/* The mirror, or this machine's cache of it: a repository of our own, so git runs unconfined. */
#pragma once

#include "slot/private.h"

typedef struct {
    char *path;
    gboolean is_edit; /* of a plain file's content only; otherwise something came or went */
} PathChange;

gboolean objects_is_id(const char *text);

/* Of PathChange, including folders that came or went. */
GPtrArray *objects_compare(Slot *slot, const char *from, const char *to, GError **error);

/* Checks the pack, takes it in, and sets `ref` in the mirror. */
gboolean objects_receive(Slot *slot, const char *pack, const char *commit, const char *ref,
                         GError **error);

/* Makes the bare repository if need be. Returns a lock on it, or -1. */
Fd objects_lock_cache(const char *path, GError **error);

/* Does nothing if the cache has it. */
gboolean objects_fetch(const char *cache, const char *url, const char *commit, GError **error);

/* Whether a fetch that failed is worth waiting for. One that was refused would wait for ever. */
gboolean objects_fetch_may_recover(const char *complaint);
