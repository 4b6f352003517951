/* Makes one line wrong. Pure. */
#pragma once

#include "proof/read/diff.h"

/* How much it says about the tests whether they notice a mutant, from least to most. */
typedef enum {
    WORTH_LITTLE,    /* it may crash or hang, or honest tests may well miss it */
    WORTH_CONDITION, /* another branch is taken */
    WORTH_STEP,      /* a step on the way to a result is wrong */
    WORTH_RESULT,    /* a function returns a wrong value */
} MutantWorth;

/*
 * The wrong form of `line` (from 0) of the new side of `file`, or NULL if no rule fits it.
 * `next_is_new` says that the change also adds the line below, so that a branch here is a new one.
 */
char *mutate_line(const FileDiff *file, guint line, gboolean next_is_new, MutantWorth *worth);
