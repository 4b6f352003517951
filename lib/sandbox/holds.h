/* The resources of one run: those that its spec names, and those that its commands ask for. */
#pragma once

#include "sandbox/sandbox.h"

/* In a place's control folder. It also has the link that is SANDBOX_HOLD_PROGRAM. */
#define HOLDS_FOLDER "hold"
#define HOLDS_SOCKET "socket"

typedef struct Holds Holds;

const ResourceConfig *holds_find_resource(const Config *config, const char *name);

/* `names` may be NULL. */
Holds *holds_new(const SandboxPlace *place, const char *const *names, GError **error);
void holds_free(Holds *holds);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Holds, holds_free)

/* Hears requests, grants what can be granted and ends holds at their deadline. */
gboolean holds_step(Holds *holds, GError **error);

/* Fills in the pulse's `waiting_for`, `holding`, `held_ms` and `overdue`. */
void holds_describe(const Holds *holds, SandboxPulse *pulse);

/* Whether one of the spec's own is past its deadline. */
gboolean holds_ran_out(const Holds *holds);
