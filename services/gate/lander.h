/* The one landing that may be under way, or CI's run of the target in its place. */
#pragma once

#include "state.h"

typedef struct Lander Lander;

/*
 * Takes `ids`, a tree that the search has passed. It lands unless a change still lacks its proof.
 */
void lander_begin(RepoGate *gate, GPtrArray *ids);

/* Carries out the search's run of CI on the target, which uses the same staging branch. */
void lander_ask_ci(RepoGate *gate, guint run);
void lander_step(RepoGate *gate);
void lander_free(Lander *lander);

/* As runs_describe(). */
void lander_describe(const Lander *lander, GPtrArray *doing, GPtrArray *tasks);
