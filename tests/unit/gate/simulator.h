/* A made-up repository and queue, with the truth known, for the production search to work on. */
#pragma once

#include "search/search.h"

#define SIM_TESTS 24
#define SIM_MOST_BRANCHES 64
#define SIM_NOBODY (-1)

typedef enum {
    SIM_GOOD,
    SIM_BREAKS_TEST,
    SIM_BREAKS_BUILD,    /* so that no test has a name */
    SIM_BREAKS_IN_SUITE, /* its test passes when it is run by itself */
    SIM_BREAKS_WITH,     /* only together with `other` */
    SIM_BREAKS_AT_TIMES,
    SIM_BREAKS_LINT,
    SIM_BREAKS_CI,
    SIM_ADDS_RED_TEST,
    SIM_REMOVES_TEST,
    SIM_RENAMES_TEST,
    SIM_CONFLICTS_WITH, /* `other` */
    SIM_STACKED_ON,     /* `other` */
    SIM_REPAIRS,        /* whatever is wrong with the target */
    SIM_KINDS,
    SIM_GUTS_CHECK, /* the tests cannot fail, which only a canary shows */
} SimKind;

typedef enum {
    SIM_WAITING,
    SIM_LANDED,
    SIM_BLAMED,
    SIM_ASKED,
    SIM_GAVE_UP,
    SIM_REFUSED, /* by git, with no run */
    SIM_HELD,
} SimFate;

typedef struct {
    SimKind kind;
    int test, other;
    guint arrives_after; /* this many runs, or once the gate is idle */
    SimFate fate;
    GateRun__Cause cause;
    char conclusion[200]; /* the last line of the evidence against it */
} SimBranch;

typedef enum { SIM_EXIT_CODES, SIM_NAMES, SIM_RERUN } SimFormat;

/* What `rerun` does besides its job. */
typedef enum { SIM_HONEST, SIM_FAILS_UNKNOWN_NAMES, SIM_FAILS_EVERYTHING, SIM_SCRIPTS } SimScript;

/* What becomes of the test that the target's debt is in. */
typedef enum { SIM_FAILS, SIM_DOES_NOT_LOAD, SIM_VANISHES, SIM_SYMPTOMS } SimSymptom;

typedef struct {
    guint32 seed;
    SimFormat format;
    SimScript script;
    gboolean lint, ci; /* checks besides the tests */
    gboolean canary;   /* the tests have one */
    gboolean trace;
    guint slots;
    double flakes, moves, faults; /* the chance of each, for each run */
    int debt;                     /* a test that fails on the target, or SIM_NOBODY */
    guint debt_after;             /* this many runs: the clock did it */
    guint debt_lasts;             /* this many runs, as an outage does; 0: until it is repaired */
    SimSymptom symptom;
    SimBranch branches[SIM_MOST_BRANCHES];
    guint count;

    /* The outcome. */
    guint runs;
    double cost; /* in suites, after the opening check; a rerun is a tenth */
    guint causes[GATE_RUN__CAUSE__BROKEN_CHECK + 1];
    guint bad_landings, false_blames;
    gboolean ended;
} Sim;

/* `count` good branches, all there from the start. */
Sim sim_new(SimFormat format, guint count);

void sim_run(Sim *sim);

/* The suites that the bors rule spends on the same queue. */
guint sim_bors_cost(const Sim *sim);
