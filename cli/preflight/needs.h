/* Quick looks at what a night needs from this machine. Each error names the fix. */
#pragma once

#include "config/config.pb-c.h"

#include <glib.h>

gboolean needs_git(GError **error);

/* The agent's roles, as "work, review"; NULL if it has none, and so will not be started. */
char *needs_roles_of(const RolesConfig *roles, const char *name);

/* Its program is there, and the variable that its config names for a key is set. */
gboolean needs_agent_installed(const Config *config, const AgentConfig *agent, GError **error);

/* Treat a failure as a warning: the agent may be logged in by a means that we do not know. */
gboolean needs_agent_login(const AgentConfig *agent, GError **error);

/* The program that a shell command starts with, if that is plain to see, is there. */
gboolean needs_program_of(const Config *config, const char *command, GError **error);

/* Where the state folder is or will be. `out_free` is set whether or not it is enough. */
gboolean needs_disk(const Config *config, guint64 *out_free, GError **error);

/* Each secret of the channel that is given as $NAME has a value. */
gboolean needs_secrets(const NotifyConfig *channel, GError **error);
