/*
 * The gate's search: which trees to test, who is guilty and what may land. Facts go in and a plan
 * comes out. There is no clock and no I/O here, so the simulator runs this very code.
 *
 * A tree is the target with a list of changes merged onto it. Searching a red batch only picks
 * suspects; a change is blamed only by runs of the target with that one change and without it.
 */
#pragma once

#include "check.pb-c.h"
#include "repo_state.pb-c.h"

#include <glib.h>

typedef struct Search Search;
typedef struct Suspicion Suspicion;

typedef struct {
    const char *name;
    gboolean named; /* its results name tests or findings */
    gboolean can_rerun;
    gboolean reads_changed;
    gboolean has_canary; /* a configured one */
    gboolean remote;     /* CI, which a candidate meets only in the course of landing */
} SearchCheck;

typedef struct {
    char *id;
    gboolean may_remove_tests;
    gboolean outdated;     /* the target has moved since it was written */
    gboolean sound_origin; /* what it was written on was seen to pass */
    guint written_after;   /* search_count_landed() when that was the target */

    /* Private. */
    GPtrArray *parents; /* ids of the queued changes that it is stacked on */
    guint arrival;
    guint setbacks;
    gboolean silenced_canary; /* a check passed its canary with it, so it goes only alone */
    Suspicion *suspicion;
} Change;

/* Only a view: it owns nothing. */
typedef struct {
    Change **changes;
    guint len;
} Tree;

#define TARGET_TREE ((Tree){ NULL, 0 })

/* The purpose of a run of changes that nothing speaks against. */
#define SEARCH_BATCH "batch"

/* One check on one tree. */
typedef struct {
    guint id; /* from 1, in the order of starting */
    guint check;
    Tree tree;
    Tree about;          /* for a witness on the target: whose changed files it gets */
    gboolean as_written; /* the one change's own commit, not its merge */
    gboolean sabotage;   /* the tree is first broken by the check's canary */
    GPtrArray *only;     /* names to rerun; NULL for a full run */
    const char *purpose;
    CheckResult *result; /* once it has ended */
    char *object;        /* git's id for what it ran on */

    /* Private. */
    gboolean is_probe; /* it only helps to pick a suspect */
    guint ended;       /* the last id given out before it ended */
    CheckComparison *comparison;
    guint compared_with;
} SearchRun;

typedef enum {
    FINDING_NOTE,        /* nobody leaves the queue */
    FINDING_GUILTY,      /* these three are about one task, which has left the queue */
    FINDING_LOSES_TESTS, /* it needs the user's approval */
    FINDING_NO_GREEN,    /* flakes kept it from a full green */
} FindingKind;

/* In Markdown. */
typedef struct {
    char *runs;   /* a list of those that prove it */
    char *output; /* of a red one */
} Evidence;

typedef struct {
    FindingKind kind;
    GateRun__Cause cause;
    const char *check;
    GPtrArray *tasks, *tests;
    char *summary;
    Evidence evidence;
} Finding;

/* Runs and changes are lent until the search is next changed. */
typedef struct {
    GPtrArray *findings;
    GPtrArray *start; /* of SearchRun: each is awaited from now on */
    GPtrArray *land;  /* of Change; empty unless that tree has passed every local check */
    GPtrArray *held;  /* of Change: tried, and red only as the target is */
    RepoState__Health health;
    gboolean target_checked; /* no run of the target alone is due */
} Plan;

/* Both give arrays of strings. */
GPtrArray *names_new(void);
GPtrArray *tree_ids(Tree tree);

gboolean names_have(const GPtrArray *names, const char *name);

void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

Search *search_new(const SearchCheck *checks, guint count);
void search_free(Search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Search, search_free)

/* What to do next, with at most `slots` runs under way. Do not ask while a landing is. */
Plan *search_plan(Search *search, guint slots);

/* The same for the target alone: no task is looked at. */
Plan *search_plan_target(Search *search, guint slots);

guint search_count_checks(const Search *search);

/* By its config, or as a run has shown: the list may be read by a script that the command calls. */
gboolean search_reads_changed(const Search *search, guint check);

/* The queue. */

/* Lends the change, for the caller to fill in. */
Change *search_enqueue(Search *search, const char *id);
void search_withdraw(Search *search, const char *id);

/* It conflicts with a change ahead of it, so it waits to see what becomes of that one. */
void search_postpone(Search *search, const char *id);

/*
 * It contains `parent`, so it goes only where that one has gone first. FALSE if that is not queued.
 */
gboolean search_stack(Search *search, const char *id, const char *parent);

/* Runs. */

/* FALSE once its result is of no more use. */
gboolean search_awaits(const Search *search, guint id);
guint search_count_awaited(const Search *search);
void search_record(Search *search, guint id, const CheckResult *result, const char *object);

/* It could not be carried out, which says nothing about the tree. */
void search_abandon(Search *search, guint id);

/* Landings. `ids` is Plan.land by id. */

/* Lends the run of a local check that lets the tree land, and the target's that excuses it. */
const SearchRun *search_proof(Search *search, const GPtrArray *ids, guint check,
                              const SearchRun **out_excuse);
void search_landed(Search *search, const GPtrArray *ids);
guint search_count_landed(const Search *search);
void search_refused_remotely(Search *search, const GPtrArray *ids, const CheckResult *result,
                             const char *object);

/* The target. */

/* By someone else's hand: all that is known of trees is void. */
void search_target_moved(Search *search);

/* Has every check run on the target again, work or no work. */
void search_check_target(Search *search);

/* Lends the latest full run on the target, or NULL. */
const SearchRun *search_target_run(const Search *search, guint check);

/* Red in a way that can excuse nothing. Accepts NULL. */
gboolean run_is_blocking(const SearchRun *run);

/* A test that is known to be flaky takes more runs to be held against anyone. */
void search_note_flaky(Search *search, const char *check, const char *test);
