/* The one landing that may be under way, or CI's run of the target in its place. */
#pragma once

#include "keeper.h"

/* The name under which the search knows the forge's required checks. */
#define LANDER_CI_CHECK "CI"

/* Takes `ids`, a tree that the search has cleared. */
void lander_begin(Keeper *keeper, GPtrArray *ids);

void lander_ask_ci(Keeper *keeper, guint run);
void lander_step(Keeper *keeper);
void lander_free(Lander *lander);

/* As executions_describe(). */
void lander_describe(const Lander *lander, GPtrArray *doing, GPtrArray *tasks);
