/* A made-up store beside a real repository, to build reports from. */
#pragma once

#include "base/pb.h"
#include "report/input.h"

typedef struct {
    char *folder;
    Config *config;
    GPtrArray *tasks, *events, *alerts, *known_red, *turns, *check_records, *notifications, *none;
    gint64 since_at;
} Scene;

Scene *scene_new(void);
void scene_free(Scene *scene);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scene, scene_free)

/* These lend what they add. */
Task *scene_task(Scene *scene, const char *id, Task__State state);
Event *scene_event(Scene *scene, const char *kind);

/*
 * Merges a new file of three lines into main as the gate would, and gives `task` its commit. The
 * receipt says `proved` unless the task has a proof.
 */
void scene_land(Scene *scene, Task *task);

/* Runs a shell command in the repository, and returns what it printed. */
char *scene_shell(const Scene *scene, const char *format, ...) G_GNUC_PRINTF(2, 3);

Report *scene_report(const Scene *scene);

/* As the terminal shows it. */
char *scene_text(const Report *report);
