/* Changes that are kept out of the batch, to be tried alone on the target. */
#pragma once

#include "search/planner.h"

struct Suspicion {
    Charge *charge; /* NULL for a change that only waits its turn */
    guint looks;    /* clean reruns after which it is left to a full run */
    guint horizon;  /* it waits for no change that arrived after this one */

    /* Of a change that was red alone, in a run too dear to repeat at once. */
    guint seen_alone;      /* that run */
    char *evidence;        /* so far */
    guint landed;          /* how many changes had, by then */
    gboolean outdated;     /* whether it was, by then */
    char *excerpt;         /* of that run */
    gboolean in_red_batch; /* a batch that held it was red too, and the target passed since */
    GPtrArray *companions; /* ids of the rest of that batch, until they land */
};

void suspicion_free(Suspicion *suspicion);

gboolean suspects_include(const Change *change);
void suspects_release(Search *search);

/* Copies `charge`, which may be NULL. Lends the new suspicion. */
Suspicion *suspects_set_aside(Search *search, Change *change, const Charge *charge);

/* For a change that was red alone: the batches that go ahead of its trial will be witnesses too. */
void suspects_adjourn(Search *search, Tree alone, const Charge *charge);

/* Whether it was red alone, and the target has not been run since. Accepts NULL. */
gboolean suspects_lacks_witness(const Search *search, const Suspicion *suspicion);

/* Whether a run that is no longer about its tree showed `name` failing with the change. */
gboolean suspects_earlier_red(const Search *search, const Change *change, guint check,
                              const char *name);

/* Takes a tree of one change to its landing, its verdict or a hold. */
void suspects_try_alone(Planner *planner, Tree alone);

void suspects_plan(Planner *planner, Tree batch);
