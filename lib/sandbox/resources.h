/* The resources of one run: those that its spec names, and those that its commands ask for. */
#pragma once

#include "sandbox/sandbox.h"

/* In a place's control folder. It also has the link that is SANDBOX_RESOURCE_PROGRAM. */
#define RESOURCES_FOLDER "hold"
#define RESOURCES_SOCKET "socket"

typedef struct RunResources RunResources;

const ResourceConfig *resources_find(const Config *config, const char *name);

/* Whether commands can ask for resources, through the socket in the control folder. */
gboolean resources_are_offered(const SandboxPlace *place);

/* `names` may be NULL. */
RunResources *resources_new(const SandboxPlace *place, const char *const *names, GError **error);
void resources_free(RunResources *resources);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunResources, resources_free)

/* Reads requests, grants those it can, and takes resources back at their deadline. */
gboolean resources_step(RunResources *resources, GError **error);

/* Fills in the pulse's `waiting_for`, `acquired`, `acquired_ms` and `overdue`. */
void resources_describe(const RunResources *resources, SandboxProgress *progress);

/* Whether one of the spec's own is past its deadline. */
gboolean resources_expired(const RunResources *resources);
