/*
 * Who is doing what with a state folder: POSIX record locks on one file, which name their owner
 * and vanish with their process, so that nothing here can go stale.
 */
#pragma once

#include <glib.h>

typedef enum {
    LOCK_STACK,    /* its owner starts and stops Redis; `serve` processes share it */
    LOCK_RESIDENT, /* that stack stays up, and others may use it */
    LOCK_WORKING,  /* it works on tasks */
    LOCK_RUN,      /* a `run` is following the night */
    LOCK_CLIENT,   /* shared by those who use a resident's stack, which waits for them to finish */
    LOCK_WEB,      /* its owner keeps the dashboard running */
    LOCK_HANDOVER, /* its owner is starting or replacing a stack that does no work */
} StackLock;

/* Creates the state folder and the file. */
gboolean locks_open(GError **error);

gboolean locks_try(StackLock lock);
gboolean locks_try_shared(StackLock lock);
void locks_release(StackLock lock);

/* Whether another process has it locked. This and locks_owner() create nothing. */
gboolean locks_taken(StackLock lock);

/* The one other process that has it locked; 0 if there is none, or if it is shared. */
GPid locks_owner(StackLock lock);
