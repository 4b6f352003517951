/* Picks suspects out of a red batch by bisecting it for the names that fail. */
#pragma once

#include "search/planner.h"

/* Bisects for every name at once, and then sets aside each change at which one starts to show. */
void hunt_suspects(Planner *planner, Tree tree, const Charge *charge);

/*
 * One culprit hides any later one that breaks the same test, so the survivors of a hunt are probed
 * before a full run is spent on them. FALSE once they are ready for that run.
 */
gboolean hunt_again(Planner *planner, Tree batch);

/* Hunts for a build break, which any one test shows. FALSE if this red is not of that kind. */
gboolean hunt_build_break(Planner *planner, Tree tree, const Charge *charge);
