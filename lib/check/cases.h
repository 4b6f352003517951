/* The cases of one report, as a reader finds them. */
#pragma once

#include "check/result.h"

#define CASES_MOST 1000000
#define CASES_LONGEST_MESSAGE 2000

/* Joins the parts of a nested test's name. */
#define CASES_NESTING " > "
/* Stands in a name for a control character. */
#define CASES_UNPRINTABLE 0xfffd

typedef enum {
    CASE_PASSED,
    CASE_FAILED,
    CASE_SKIPPED,
    CASE_ERRORED,      /* It failed without being run: it did not build, load or start. */
    CASE_GROUP_PASSED, /* A suite, which says nothing about whether any test ran. */
} CaseKind;

typedef struct {
    const char *root;    /* where the check saw the tree */
    GHashTable *by_name; /* of TestCase */
    guint count;
    guint ran; /* tests that really passed or failed */
    guint passed;
    guint messages;
    char *cut_short; /* why the report is not all that there was to run, or NULL */
} CaseList;

CaseList *cases_new(const char *root);
void cases_free(CaseList *cases);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CaseList, cases_free)

/* `message` may be NULL. Cases past CASES_MOST cut the tally short. */
void cases_add(CaseList *cases, const char *name, CaseKind kind, const char *message);

/* Gives its message to a failure that was added without one. Any other name is ignored. */
void cases_set_message(CaseList *cases, const char *name, const char *message);

/* The first reason given stays. */
void cases_cut_short(CaseList *cases, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Lends `path` from the root of the tree. */
const char *cases_relative_path(const CaseList *cases, const char *path);

void cases_move_to_result(CaseList *cases, CheckResult *result);

/* By name, as every reader of a result expects. */
void cases_sort(CheckResult *result);
