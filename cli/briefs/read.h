/* Briefs from the command line: files, folders, checklists and sentences. */
#pragma once

#include "config/config.pb-c.h"
#include "task.pb-c.h"

#include <glib.h>

/*
 * An array of Brief in the order given, each with its id and with `repo` resolved to a name in
 * `config`; or ERROR_INVALID. Checklist items follow one another unless `parallel`. Whether `after`
 * names real tasks is for the board to say.
 */
GPtrArray *briefs_read(char **arguments, const Config *config, gboolean parallel, GError **error);

/*
 * Lends the repository that a name, a path or a URL means; for NULL, the only or the current one.
 */
const RepoConfig *briefs_find_repo(const Config *config, const char *named, GError **error);
