/*
 * All that a search knows: the queue, and the runs on the present target. Private to this folder.
 */
#pragma once

#include "base/list.h"
#include "search/search.h"

typedef struct {
    SearchCheck is;
    gboolean
        only_changed;  /* its config says that it reads the list; a script may do more besides */
    gint64 cost_ms;    /* of its latest full run that ran to the end */
    GHashTable *flaky; /* names */
    GHashTable *suite_only; /* names that fail in the suite and pass by themselves */
    gboolean fails_unknown; /* its `rerun` fails a name that it cannot find */
    guint reported;         /* the target's run that findings have been made of */
} Check;

typedef struct Charge Charge;

struct Search {
    Check *checks;
    guint n_checks;
    GPtrArray *queue;  /* of Change, oldest first */
    GPtrArray *runs;   /* of SearchRun, oldest first */
    GPtrArray *landed; /* ids, oldest first */
    guint moved_after; /* this many of those, the target last moved by another hand */
    guint last_run, last_arrival;
    gboolean target_due;
    guint doubted_until; /* the target's runs up to this one are out of date */
    RepoState__Health health;
    Charge *hunted; /* what the latest hunt was for, until its survivors are seen to be rid of it */
    guint hunted_until; /* the last arrival that it covered */
    double recent_good, recent_bad;
};

static inline Tree
tree_of(const GPtrArray *changes)
{
    return (Tree){ (Change **)changes->pdata, changes->len };
}

static inline Tree
tree_prefix(Tree tree, guint len)
{
    return (Tree){ tree.changes, len };
}

gboolean tree_starts_with(Tree tree, Tree prefix);
gboolean tree_equal(Tree a, Tree b);

/* Sets of names are arrays of strings. */
void names_add(GPtrArray *names, const char *name);
void names_remove(GPtrArray *names, const char *name);

/* Keeps a copy of `wanted`, under a new id. */
SearchRun *ledger_add(Search *search, const SearchRun *wanted);
SearchRun *ledger_find(const Search *search, guint id);

typedef gboolean (*RunTest)(const SearchRun *run, gconstpointer data);
void ledger_drop(Search *search, RunTest doomed, gconstpointer data);

/* Finished, and of that check on that very tree. */
gboolean run_is_on(const SearchRun *run, guint check, Tree tree);

/* Finished, on the target, and fit to be set beside a run of `tree`. */
gboolean run_is_witness_for(const Search *search, const SearchRun *run, guint check, Tree tree);

/* The latest full run that is. */
SearchRun *ledger_base(const Search *search, guint check, Tree tree);

/* Takes a change out of the queue, and forgets every tree that held it. */
void ledger_remove(Search *search, Change *change);

/* Forgets the candidates' runs and all suspicions. */
void ledger_start_over(Search *search);

/* The chance that a change is bad, going by recent ones. */
double ledger_risk(const Search *search);
void ledger_count_outcome(Search *search, gboolean bad);
