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

/* The wrong form of `line` (from 0), which `hunk` adds to `file`; or NULL if no rule fits it. */
char *mutate_line(const FileDiff *file, const Hunk *hunk, guint line, MutantWorth *worth);
