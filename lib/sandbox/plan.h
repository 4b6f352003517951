/* Turns a spec into what a backend needs: mounts, an environment and a command. */
#pragma once

#include "sandbox/sandbox.h"
#include "sandbox/view.h"

/* Who root is inside, since agents refuse to work unattended as root. */
#define PLAN_UID_FOR_ROOT 1000

#define PLAN_INIT_AT SANDBOX_ROOT "/init"

typedef struct RunNetwork RunNetwork;

typedef struct {
    const SandboxPlace *place;
    const SandboxSpec *spec;
    SandboxConfig__Backend backend;
    gboolean shares_network;
    RunNetwork *network;
    SandboxView *view;
    GPtrArray *scratch; /* the folders that stand for /tmp and the like, emptied after the run */
    GStrv env;
    GStrv argv;
} SandboxPlan;

/* Also writes the spec's home files, and the mount points. */
gboolean plan_make(SandboxPlan *plan, const SandboxPlace *place, const SandboxSpec *spec,
                   GError **error);
void plan_clear(SandboxPlan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SandboxPlan, plan_clear)

/* environment.c */
void plan_add_environment(SandboxPlan *plan);

/* backends.c: the command line that starts nightshift-init. `socket` is Docker's channel. */
GStrv plan_command_line(const SandboxPlan *plan, const char *socket);
