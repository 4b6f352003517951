/*
 * Picks suspects out of a red batch. For each failing test it looks for the shortest prefix on
 * which that test fails; the last change of that prefix is the suspect. Nobody is blamed here.
 */
#pragma once

#include "search/planner.h"

/* Bisects for every name at once, and then sets aside each change at which one starts to show. */
void bisect_for_suspects(Planner *planner, Tree tree, const Symptom *symptom);

/*
 * One culprit hides any later one that breaks the same test, so the survivors are probed for the
 * same tests before a full run is spent on them. FALSE once they are ready for that run.
 */
gboolean bisect_survivors(Planner *planner, Tree batch);

/* A broken build shows in a rerun of any one test. FALSE if this red is not of that kind. */
gboolean bisect_build_break(Planner *planner, Tree tree, const Symptom *symptom);
