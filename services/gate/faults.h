/* Our own faults and the machine's. The gate waits and tries again, and nobody is charged. */
#pragma once

#include "keeper.h"

/* `ids` are the tasks that were being worked on, or NULL. */
void faults_suffer(Keeper *keeper, const GError *error, GPtrArray *ids);

/* Whether they go on in a way that waiting will not end. */
gboolean faults_persist(const Keeper *keeper);

void faults_clear(Keeper *keeper);
