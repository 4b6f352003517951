/* A canary proves nothing on a target that fails anyway, so it is run on the repair instead. */
#pragma once

#include "search/planner.h"

/* For a tree that has passed every local check: whether those that it repairs can still fail. */
gboolean canary_clears(Planner *planner, Tree tree);
