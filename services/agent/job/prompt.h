/*
 * What an agent is told. A user may replace a role's instructions; the facts always follow. Pure.
 */
#pragma once

#include "lane.pb-c.h"

#include <glib.h>

/* The task's latest attempt, for its reviewer or for the next worker. */
typedef struct {
    char *patch; /* NULL if there is none, or if it is too large for the prompt */
    gsize size;
    const char *file_at; /* where the agent finds all of it; NULL if there is none */
    GStrv paths;         /* for a review: what it changes */
} AttemptDiff;

char *prompt_compose(const LaneOrder *order, const AgentConfig *agent, const AttemptDiff *diff);

/* Whether a path decides how the project is built or tested, or what agents are told. */
gboolean prompt_is_configuration(const RepoConfig *repo, const char *path);
