/* The registries that package managers are set to. We keep no list of them, and ask instead. */
#pragma once

#include "sandbox/sandbox.h"

#include <gio/gio.h>

/* Pure. Adds a rule for each registry that a package manager's settings name. */
void registries_in_settings(GPtrArray *rules, const char *text);

/* The same for the user's environment and home, and for the root of a project's tree. */
void registries_of_user(GPtrArray *rules);
void registries_of_project(GPtrArray *rules, const char *tree);

/*
 * Adds to the known hosts those that the project's package managers use when nothing in the project
 * says otherwise. Each is run in an empty sandbox, at most twice a day, which takes seconds.
 */
void registries_ask_tools(const SandboxPlace *place, GCancellable *stop);
