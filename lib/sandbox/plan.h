/* Turns a spec into what a backend needs: mounts, an environment and a command. */
#pragma once

#include "sandbox/sandbox.h"
#include "sandbox/view.h"

/* Who root is inside, since agents refuse to work unattended as root. */
#define PLAN_UID_FOR_ROOT 1000

#define PLAN_INIT_AT SANDBOX_ROOT "/init"

typedef struct {
    const SandboxPlace *place;
    const SandboxSpec *spec;
    SandboxConfig__Backend backend;
    gboolean network;
    View *view;
    GStrv env;
    GStrv argv;
} Plan;

/* Also writes the spec's home files, and the mount points. */
gboolean plan_make(Plan *plan, const SandboxPlace *place, const SandboxSpec *spec, GError **error);
void plan_clear(Plan *plan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, plan_clear)

/* Whether the command can ask for resources, through the socket in the folder `control`/hold. */
gboolean plan_offers_holds(const Plan *plan);

/* environment.c */
void plan_add_environment(Plan *plan);

/* backends.c: the command line that starts nightshift-init. `socket` is Docker's channel. */
GStrv plan_command_line(const Plan *plan, const char *socket);
