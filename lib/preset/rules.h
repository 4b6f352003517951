/* What a config must say about agents and money, beyond its types. Pure. */
#pragma once

#include "config/agents.pb-c.h"

#include <glib.h>

/* Each refuses with ERROR_INVALID, and lends the name of the key at fault in `out_key`. */
gboolean rules_check_agent(const AgentConfig *agent, const char **out_key, GError **error);
gboolean rules_check_budget(const BudgetConfig *budget, const char **out_key, GError **error);

/* A `url` agent has no tools: it can take neither `work` nor `research`. */
gboolean agent_has_tools(const AgentConfig *agent);
