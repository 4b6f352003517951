/* Loads nightshift.yml, and detects the settings that it leaves out. */
#pragma once

#include "config/config.pb-c.h"

#include <glib.h>

#define CONFIG_FILE_NAME "nightshift.yml"

/*
 * The whole config, checked, with presets expanded and every default filled in; or ERROR_INVALID
 * with the file, the line and a suggestion. Finding no agent or no check is not an error here.
 *
 * `file` is NULL for nightshift.yml in `root`, which may be absent. `in_force` is the config of a
 * stack that is at work, or NULL: its targets and checks stand where the file names none, so that
 * neither switching branches nor what lands moves a night. Each detected value adds a line for the
 * user to `detected`.
 */
Config *config_load(const char *root, const char *file, const Config *in_force, GPtrArray *detected,
                    GError **error);

/*
 * The further validation for `run` and `up`: a repository whose mode lands work must have a check,
 * and with `needs_agent` there must be an agent.
 */
gboolean config_check_for_work(const Config *config, gboolean needs_agent, GError **error);

/*
 * Call this before storing a config. A lone repository is named after its folder; from now on it
 * keeps that name, which its tasks and its mirror carry, wherever the folder is moved or mounted.
 * The checks are noted for the next detection.
 */
gboolean config_save_detected(const Config *config, GError **error);

/* Drops a leading ./ from a path pattern, in place. FALSE if it points out of the repository. */
gboolean config_normalize_pattern(char *pattern);

/* Refuses, with a suggestion, an unknown agent, and one without tools for work that `edits`. */
gboolean config_check_agent_name(const Config *config, const char *name, gboolean edits,
                                 GError **error);

/* The file that `init` writes for one detected repository. Loading it gives the same settings. */
char *starter_config(const Config *config);
