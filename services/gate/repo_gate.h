/* The gate's work for one repository. */
#pragma once

#include "state.h"

RepoGate *repo_gate_new(Service *service, const char *name);
void repo_gate_free(gpointer data);
void repo_gate_step(RepoGate *gate);
