/* Brings the store up to date with a keeper: its news, its RepoState, its holds and its alerts. */
#pragma once

#include "keeper.h"

/* Writes nothing if nothing differs. FALSE if the store could not be reached. */
gboolean status_write(Keeper *keeper);
