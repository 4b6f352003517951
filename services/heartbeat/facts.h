/* All that the rules may look at. Lists are never NULL, and everything is borrowed. */
#pragma once

#include "config/config.pb-c.h"
#include "night.pb-c.h"
#include "store/txn.h"

typedef struct {
    const char *path;
    guint64 free_bytes;
} Disk;

/* One of our own errors, as a task met it. */
typedef struct {
    char *signature;
    char *summary;
    gint64 at; /* on the clock of HealthFacts.now */
} HarnessError;

typedef enum { PROBE_COMMAND, PROBE_SERVER } ProbeKind;

typedef struct {
    ProbeKind kind;
    char *name;
    gboolean has_run;
    char *failure; /* NULL if it passed */
} ProbeResult;

typedef struct {
    gint64 now; /* time awake, which neither a suspend nor a clock step moves */
    const Config *config;
    const Night *night; /* or NULL */
    /* Task, from the front of each queue. */
    const GPtrArray *queued, *reviewing, *gating, *board;
    guint lanes_wanted; /* by tasks that have a lane or wait for one */
    guint reserve;
    const GPtrArray *runs; /* Run: the claimed ones */
    const GPtrArray *activities;
    const GPtrArray *repo_states;
    const GPtrArray *agents; /* AgentState */
    const GPtrArray *alerts;
    const GPtrArray *disks, *harness_errors, *probes;
} HealthFacts;

/* Fills in what the store knows, lent by `txn`. `facts->config` is set already. */
void facts_read(HealthFacts *facts, Txn *txn);

/* Of that, only what rules_want_refill() needs. */
void facts_read_demand(HealthFacts *facts, Txn *txn);

/* A Disk for the state folder, and for the slots and each checkout if on another one. */
GPtrArray *facts_measure_disks(const Config *config);
