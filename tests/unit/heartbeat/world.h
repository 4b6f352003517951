/* A night in memory for the rules to look at: one repository, one check and two lanes. */
#pragma once

#include "rules.h"

typedef struct {
    gint64 now;
    Config *config;
    Night *night;
    RepoState *repo_state;
    guint reserve;
    GPtrArray *tasks, *runs, *activities, *repo_states, *agents, *alerts, *disks, *harness_errors,
        *probes;
    SymptomHistory *history;
    GString *trace; /* "+rule/subject " for each alert that opened, and "-" for one that cleared */
    guint faults;   /* alerts that opened and were no mere notice */
} World;

World *world_new(void);
void world_free(World *world);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(World, world_free)

/* These lend. */
Task *world_add_task(World *world, const char *id, Task__State state);
Activity *world_start_lane(World *world, const char *task);

void world_end_lane(World *world, Activity *lane);

/* Makes a pass at every interval for that long. */
void world_wait(World *world, gint64 ms);

void world_restart_heartbeat(World *world);
gboolean world_wants_refill(World *world);
