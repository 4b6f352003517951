/* Whether work is moving, and if not, why. The dashboard, `status` and the report all say this. */
#pragma once

#include "night.pb-c.h"
#include "report.pb-c.h"
#include "store/txn.h"
#include "task/task.h"

/* All lent. */
typedef struct {
    gint64 now;
    const Night *night;            /* or NULL */
    gboolean has_workers;          /* a process that works on tasks exists, if only a frozen one */
    gboolean workers_have_started; /* in this night */
    const char *silent;            /* a service that work needs and that does not answer; or NULL */
    const GPtrArray *alerts;
    guint running;    /* agents */
    guint movable;    /* tasks outside the lanes that wait for nothing, but for the gate's */
    guint at_gate;    /* those at the gate that wait for nothing */
    guint unfinished; /* not counting those that need the user */
    guint needs_you;
    const Task *held;     /* one that waits, preferably for a person; or NULL */
    gint64 held_until_at; /* 0 if no time is known */
} PhaseFacts;

/* Pure. */
Phase *phase_decide(const PhaseFacts *facts);

/* From the store as it is now. It reads few tasks, however many there are. `config` may be NULL. */
Phase *phase_read(Txn *txn, const Config *config);

/* All of it on one line. */
char *phase_in_words(const Phase *phase);
