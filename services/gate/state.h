/*
 * The gate's state for one repository. None of it needs to survive: a gate that takes over starts
 * from the store and tests again.
 *
 * Anyone may read it, but each part is changed only by the file that is named beside it. A file
 * calls only those before it in this list: queue, known_red, journal, faults, chains, excuses,
 * provers, lander, runs, side_runs, status, repo_gate.
 */
#pragma once

#include "base/list.h"
#include "search/search.h"
#include "target.h"
#include "task/task.h"
#include "trouble.h"

/* The name under which the search knows the forge's required checks. */
#define CI_CHECK "CI"

/* A round is one day of one night, under one config. It starts with a check of the target. */
typedef struct {
    char *id, *night;
    char *url;       /* of the mirror */
    gboolean opened; /* that first check is done, so lanes may start */
    RepoState__Health health;
} GateRound;

typedef struct {
    char *base;           /* the commit that the search calls the target */
    gboolean base_is_tip; /* it is RepoState.tip, and not the branch of a task's own mode */
    GHashTable *tasks;    /* id → Task, for each change in the search */
    GHashTable *tickets;  /* id → a number that is new each time that the task enters */
    guint last_ticket;
    GHashTable *green_commits; /* earlier bases that were seen to pass */
    GHashTable *landed_by;     /* earlier base → search_count_landed() at that time */
    /* "CHECK TREE" → CheckResult, for trees that passed on `base` but have not landed yet. */
    GHashTable *passed;
    GPtrArray *blocked; /* ids of the tasks that wait for the target or a check to be mended */
    Backoff recheck;    /* until the target is run again for their sake */
} GateQueue;

typedef struct {
    struct SideRun *current;
    char *distrust;      /* why a check is not believed, or NULL */
    gboolean canary_due; /* something has changed that may have repaired that check */
    gboolean due;        /* some of this round's side runs are still to be done */
    Job *reading;        /* reads the runner settings of the base */
    char *settings_at;   /* the commit that `settings` is of */
    guint64 settings;    /* their digest */
} SideRuns;

typedef struct {
    GPtrArray *entries;
    guint *listed;          /* for each check, the target's run that the known-red list reflects */
    gboolean fix_tasks_due; /* the known-red list must be matched with the tasks again */
} Journal;

typedef struct {
    GHashTable *first_runs; /* check → its first complete CheckResult on the target in this round */
    GHashTable *rechecked; /* failures that are new since then, and have been given time to pass */
    gint64 pause_until;    /* on the monotonic clock; 0 if there is no pause */
} Excuses;

typedef struct {
    Service *service;
    char *name;
    Target *target;

    /*
     * repo_gate.c sets these when a round starts. They are NULL while another gate has the lease.
     */
    Config *config;
    RepoConfig *repo;
    Search *search;
    GateRound round;

    GateQueue queue;       /* queue.c */
    Journal journal;       /* journal.c */
    Trouble fault;         /* faults.c */
    GPtrArray *chains;     /* chains.c */
    Excuses excuses;       /* excuses.c */
    GPtrArray *provers;    /* provers.c */
    struct Lander *lander; /* lander.c */
    GPtrArray *runs;       /* runs.c */
    SideRuns side;         /* side_runs.c */
} RepoGate;
