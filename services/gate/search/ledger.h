/*
 * The ledger is all that a search knows: the queue, the suspicions, and the runs on the present
 * target. It stores them and decides nothing. Private to this folder.
 */
#pragma once

#include "base/list.h"
#include "search/search.h"

typedef struct {
    SearchCheck config;
    gboolean only_changed;       /* by its config it looks at nothing but the changed files */
    gint64 cost_ms;              /* of its latest full run that ran to the end */
    GHashTable *flaky;           /* names */
    GHashTable *suite_only;      /* names for which only full runs can be believed */
    gboolean rerun_fails_absent; /* its `rerun` fails a name that it cannot find */
    guint reported; /* the latest run of the target that findings have been made from */
} CheckState;

typedef enum {
    SYMPTOM_WHOLE,  /* the check is red with no name to go by; its one name is "" */
    SYMPTOM_FAILS,  /* these tests fail */
    SYMPTOM_LOSES,  /* these tests no longer run */
    SYMPTOM_BREAKS, /* not even this test, which passes on the target, can be run */
} SymptomKind;

/* What is wrong in a tree's run and is not wrong on the target. */
typedef struct {
    SymptomKind kind;
    guint check;
    GPtrArray *names;
    guint since; /* only a run with a higher id can be a witness: it started after the red ended */
} Symptom;

/* Why a change is kept out of the batch. */
struct Suspicion {
    Symptom *symptom;      /* NULL for a change that only waits its turn */
    gboolean intermittent; /* its batch failed now and then, so every member is a suspect */
    guint horizon;         /* it waits for no change that arrived after this one */

    /* The rest is for a deferred change: one that was red alone, in a run too costly to repeat. */
    guint lone_red_run;    /* that run's id */
    char *evidence;        /* the list of runs so far */
    guint landed;          /* how many changes had landed by then */
    gboolean outdated;     /* whether it was outdated by then */
    char *excerpt;         /* of that run's output */
    gboolean no_service;   /* that run's, too */
    gboolean in_red_batch; /* a batch with it was red too, and the target has passed since */
    GPtrArray *companions; /* ids of the rest of that batch, until they land */
};

struct Search {
    CheckState *checks;
    guint n_checks;
    GPtrArray *queue;  /* of Change, oldest first */
    GPtrArray *runs;   /* of SearchRun, oldest first */
    GPtrArray *landed; /* ids, oldest first */
    guint moved_after; /* how many of those had landed when someone else last moved the target */
    guint last_run, last_arrival;
    gboolean target_due; /* the target is to be run again */
    guint doubted_until; /* the target's runs up to this one are out of date */
    RepoState__Health health;
    Symptom *bisected; /* what was last bisected for, until the survivors are seen not to have it */
    guint bisected_until;           /* the last arrival that the bisection covered */
    double recent_good, recent_bad; /* decaying counts of outcomes, for ledger_risk() */
};

Symptom *symptom_new(SymptomKind kind, guint check, guint since);
Symptom *symptom_copy(const Symptom *symptom);
void symptom_free(Symptom *symptom);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symptom, symptom_free)
void suspicion_free(Suspicion *suspicion);

/* Whether it tested the merged tree as it is, so that its result is a fact about that tree. */
static inline gboolean
run_is_plain(const SearchRun *run)
{
    return run->kind != RUN_AS_WRITTEN && run->kind != RUN_CANARY;
}

static inline Tree
tree_prefix(Tree tree, guint len)
{
    return (Tree){ tree.changes, len };
}

gboolean tree_starts_with(Tree tree, Tree prefix);
gboolean tree_equal(Tree a, Tree b);
gboolean tree_contains(Tree tree, const Change *change);

/* Sets of names are arrays of strings. */
void names_add(GPtrArray *names, const char *name);
void names_remove(GPtrArray *names, const char *name);

/* Keeps a copy of `wanted`, under a new id. */
SearchRun *ledger_add(Search *search, const SearchRun *wanted);
SearchRun *ledger_find(const Search *search, guint id);

typedef gboolean (*RunTest)(const SearchRun *run, gconstpointer data);
void ledger_drop(Search *search, RunTest is_obsolete, gconstpointer data);

/* It has ended, and is a plain run of that check on that very tree. */
gboolean run_is_on(const SearchRun *run, guint check, Tree tree);

/* It has ended, is of the target, and can be compared with a run of `tree`. */
gboolean run_is_witness_for(const Search *search, const SearchRun *run, guint check, Tree tree);

/* The latest full run that is a witness for `tree`, or NULL. */
SearchRun *ledger_base(const Search *search, guint check, Tree tree);

/* Takes a change out of the queue, and forgets the runs of every tree that contained it. */
void ledger_remove(Search *search, Change *change);

void ledger_clear_suspicions(Search *search);

/* Forgets all suspicions, and every run except those of the target. */
void ledger_start_over(Search *search);

/* The chance that a change is bad, going by recent ones. */
double ledger_risk(const Search *search);
void ledger_count_outcome(Search *search, gboolean bad);
