/*
 * The gate's search decides which trees to test, which change is to blame for a red, and what may
 * land. Results go in and a plan comes out. It has no clock and does no I/O, so the simulator in
 * the tests runs this very code.
 *
 * A tree is the target with a list of changes merged onto it. The search remembers every run in a
 * ledger. Each call of search_plan() reads the whole ledger again and works out what is missing.
 *
 * An example. Changes A, B, C and D are queued, C breaks test_x, and the check can rerun tests.
 *
 *     run  tree      tests    result  what follows
 *      1   target    all      green   The baseline.                                      health.c
 *      2   A B C D   all      red     The symptom is "test_x fails".                     symptom.c
 *      3   target    test_x   green   A witness: it does not fail without the changes.   blame.c
 *      4   A B C D   test_x   red     It repeats, so the batch is worth bisecting.       blame.c
 *      5   A B       test_x   green   The first bad change is C or D.                    bisect.c
 *      6   A B C     test_x   red     C is a suspect, and is taken out of the batch.     bisect.c
 *      7   C         test_x   red     The suspect is tried alone.                        suspects.c
 *      8   target    test_x   green   A second witness.                                  blame.c
 *      9   C         test_x   red     Three reds with C (6, 7, 9) and two greens without blame.c
 *                                     it (3, 8): C is blamed, and leaves the queue.
 *     10   A B D     test_x   green   C was not hiding a second culprit.                 bisect.c
 *     11   A B D     all      green   A, B and D land.                                   landing.c
 *
 * Where a check gives only an exit code, every run is a full one. The red batch is then cut into
 * prefixes, and a green prefix lands at once (batch.c). When the first change is red alone it is
 * set aside, and the rest go on without it. Their green run is the witness (suspects.c).
 *
 * What must stay true:
 * - A tree lands only after a full run of every check on that very tree (landing.c).
 * - Bisecting only picks suspects. A change is blamed only after it has failed alone on the target,
 *   and the check has passed without it in a run that started after a failure was seen.
 */
#pragma once

#include "check.pb-c.h"
#include "repo_state.pb-c.h"

#include <glib.h>

typedef struct Search Search;
typedef struct Suspicion Suspicion;

/* What the search needs to know about a check. */
typedef struct {
    const char *name;
    gboolean named;         /* its results name tests or findings, and are not just an exit code */
    gboolean can_rerun;     /* it can run chosen tests only */
    gboolean reads_changed; /* it is given the list of changed files, so each tree needs its own
                               witness */
    gboolean has_canary;    /* the config has one for it */
    gboolean remote;        /* CI, which sees a tree only while that tree is being landed */
} SearchCheck;

/* One task's work in the queue. */
typedef struct {
    char *id;
    gboolean may_remove_tests;
    gboolean alone;          /* it is never batched */
    gboolean outdated;       /* the target has moved since it was written */
    gboolean base_was_green; /* the commit that it was written on was seen to pass */
    guint written_after;     /* search_count_landed() when that commit was the target */

    /* Private. */
    GPtrArray *parents;       /* ids of the queued changes that it is stacked on */
    guint arrival;            /* its place in the order of arrival, from 1 */
    guint flakes;             /* how many flaky reds it has been in */
    gboolean silenced_canary; /* with it, a check stayed green on its canary; it is never batched */
    Suspicion *suspicion;     /* why it is out of the batch, or NULL */
} Change;

/* The target with these changes merged onto it. A Tree is a view and owns nothing. */
typedef struct {
    Change **changes;
    guint len;
} Tree;

#define TARGET_TREE ((Tree){ NULL, 0 })

/* Why a run is made. */
typedef enum {
    RUN_BATCH,        /* changes that nothing speaks against, in the hope of landing them */
    RUN_CUT,          /* a prefix of a red batch, which lands if it is green */
    RUN_PROBE,        /* a prefix of a red batch, only to pick a suspect */
    RUN_ALONE,        /* one change that is kept out of the batch */
    RUN_REPAIR,       /* all changes together, in the hope that they mend a red target */
    RUN_REPEAT,       /* a red tree again, to tell a real failure from a flake */
    RUN_AS_WRITTEN,   /* one change's own commit, and not its merge onto today's target */
    RUN_CANARY,       /* the tree after the check's canary has broken it on purpose */
    RUN_WITNESS,      /* the target, to compare with a tree's run */
    RUN_TARGET,       /* the target, to learn its health */
    RUN_TARGET_AGAIN, /* the target, to confirm that it is red */
} RunKind;

/* The word that users see for it. */
const char *run_kind_name(RunKind kind);

/* One check on one tree. */
typedef struct {
    guint id; /* from 1, in the order of starting */
    RunKind kind;
    guint check;
    Tree tree;
    Tree about;          /* for a run of the target: the tree whose changed files it is given */
    GPtrArray *only;     /* names to rerun; NULL for a full run */
    CheckResult *result; /* NULL until it has ended */
    char *object;        /* git's id for what it ran on */

    /* Private. */
    guint ended; /* the last id given out before it ended, so any higher id started later */
    CheckComparison *comparison; /* a cache for run_compare() */
    guint compared_with;
} SearchRun;

typedef enum {
    FINDING_NOTE,
    FINDING_LOSES_TESTS, /* that one task goes on alone, and its proof must judge the loss */
    FINDING_BLAMED,      /* after this one and the next, the task has left the queue */
    FINDING_NO_GREEN,    /* flakes kept it from ever getting a full green run */
} FindingKind;

/* In Markdown. */
typedef struct {
    char *runs;          /* a list of the runs that show it */
    char *output;        /* of a red one */
    gboolean no_service; /* that one could not run, because a service did not get ready */
} Evidence;

typedef struct {
    FindingKind kind;
    GateRun__Cause cause;
    const char *check;
    GPtrArray *tasks, *tests;
    char *summary;
    Evidence evidence;
} Finding;

/* Its runs and changes are lent until the search is next changed. */
typedef struct {
    GPtrArray *findings;
    GPtrArray *start; /* of SearchRun: the search now awaits the result of each */
    GPtrArray *land;  /* of Change; empty unless that tree has passed every local check */
    GPtrArray
        *blocked; /* of Change: those that must wait, because the target is red without them too */
    RepoState__Health health;
    gboolean target_checked; /* no run of the target alone is due */
} Plan;

/* Both give arrays of strings. */
GPtrArray *names_new(void);
GPtrArray *tree_ids(Tree tree);

gboolean names_have(const GPtrArray *names, const char *name);

static inline Tree
tree_of(const GPtrArray *changes)
{
    return (Tree){ (Change **)changes->pdata, changes->len };
}

void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

Search *search_new(const SearchCheck *checks, guint count);
void search_free(Search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Search, search_free)

/* What to do next, with at most `slots` runs under way. Do not ask during a landing. */
Plan *search_plan(Search *search, guint slots);

/* The same for the target alone: no task is looked at. */
Plan *search_plan_target(Search *search, guint slots);

guint search_count_checks(const Search *search);

/* True if its config says so, or if a run showed that a script of the check reads the list. */
gboolean search_reads_changed(const Search *search, guint check);

/* The queue. */

/* Lends the new change, for the caller to fill in. */
Change *search_enqueue(Search *search, const char *id);
void search_withdraw(Search *search, const char *id);

/* Takes it out of the batch without suspecting it. It is tried alone when its turn comes. */
void search_postpone(Search *search, const char *id);

/* It contains `parent`, so it is tested only behind that one. FALSE if `parent` is not queued. */
gboolean search_stack(Search *search, const char *id, const char *parent);

/* Runs. */

/* FALSE once the run's result is of no more use, so that it can be stopped. */
gboolean search_awaits(const Search *search, guint id);
guint search_count_awaited(const Search *search);
void search_record(Search *search, guint id, const CheckResult *result, const char *object);

/* The run could not be carried out, which says nothing about its tree. */
void search_abandon(Search *search, guint id);

/* Landings. `ids` are those of Plan.land. */

/*
 * Lends the run of a local check that lets the tree land. `out_base` is the target's run that it
 * was compared with, if any; whatever fails in the one fails in the other too.
 */
const SearchRun *search_passing_run(Search *search, const GPtrArray *ids, guint check,
                                    const SearchRun **out_base);
void search_landed(Search *search, const GPtrArray *ids);
guint search_count_landed(const Search *search);
void search_failed_in_ci(Search *search, const GPtrArray *ids, const CheckResult *result,
                         const char *object);

/* The target. */

/* Someone else has moved it, so every run in the ledger is forgotten. */
void search_target_moved(Search *search);

/* Has every check run on the target again, even if the queue is empty. */
void search_check_target(Search *search);

/* Lends the latest full run on the target, or NULL. */
const SearchRun *search_target_run(const Search *search, guint check);

/* It is red without a complete list of what failed, so it can excuse nothing. Accepts NULL. */
gboolean run_is_blocking(const SearchRun *run);

/* It takes more runs to blame anyone for a test that is known to be flaky. */
void search_note_flaky(Search *search, const char *check, const char *test);
