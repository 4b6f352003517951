/* The cases of one report, as a reader finds them. */
#pragma once

#include "check/result.h"

#define TALLY_MOST_CASES 1000000
#define TALLY_LONGEST_MESSAGE 2000

/* Joins the parts of a nested test's name. */
#define TALLY_NESTING " > "
/* Stands in a name for a control character. */
#define TALLY_UNPRINTABLE 0xfffd

typedef enum {
    CASE_PASSED,
    CASE_FAILED,
    CASE_SKIPPED,
    CASE_ERRORED,      /* It failed without being run: it did not build, load or start. */
    CASE_GROUP_PASSED, /* A suite, which says nothing about whether any test ran. */
} CaseKind;

typedef struct {
    const char *root; /* where the check saw the tree */
    GHashTable *cases;
    guint count;
    guint ran; /* tests that really passed or failed */
    guint messages;
    char *cut_short; /* why the report is not all that there was to run, or NULL */
} Tally;

Tally *tally_new(const char *root);
void tally_free(Tally *tally);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tally, tally_free)

/* `message` may be NULL. Cases past TALLY_MOST_CASES cut the tally short. */
void tally_add(Tally *tally, const char *name, CaseKind kind, const char *message);

/* Gives its message to a failure that was added without one. Any other name is ignored. */
void tally_explain(Tally *tally, const char *name, const char *message);

/* The first reason given stays. */
void tally_cut_short(Tally *tally, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Lends `path` from the root of the tree. */
const char *tally_relative(const Tally *tally, const char *path);

void tally_move_cases(Tally *tally, CheckResult *result);
