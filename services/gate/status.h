/* Brings the store up to date with a gate: its journal, its RepoState, its holds and its alerts. */
#pragma once

#include "state.h"

/* Writes nothing if nothing differs. FALSE if the store could not be reached. */
gboolean status_write(RepoGate *gate);
