/* Finds what the user's programs need, so that they work in a sandbox without configuration. */
#pragma once

#include "sandbox/view.h"

/* The folders on PATH, what their programs need, and the version managers in the home. */
void toolchains_show(SandboxView *view);

/* A program or script, with its package, its interpreter and the programs that it names. */
void toolchains_show_program(SandboxView *view, const char *path);

/* Those that a command names by an absolute path. Its other arguments stay out of sight. */
void toolchains_show_named(SandboxView *view, const char *const *words, const char *slot_tree);
