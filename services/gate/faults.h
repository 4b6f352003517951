/* Our own faults and the machine's. The gate waits and tries again, and nobody is charged. */
#pragma once

#include "state.h"

/* `ids` are the tasks that were being worked on, or NULL. */
void faults_add(RepoGate *gate, const GError *error, GPtrArray *ids);

/* Whether so many have come in a row that waiting is unlikely to help. A full disk never counts. */
gboolean faults_persist(const RepoGate *gate);

void faults_clear(RepoGate *gate);
