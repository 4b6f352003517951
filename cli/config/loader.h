/* The steps of config_load(), for its own files. */
#pragma once

#include "config/load.h"
#include "yaml/document.h"

typedef struct {
    YamlNode *document; /* in the long form, whichever way it was written */
    Config *config;
    const char *root;
    const char *file;   /* absolute */
    const char *folder; /* the file's: what its relative paths start from */
    const Config *in_force;
    GPtrArray *detected; /* or NULL */
} ConfigLoader;

/* Reads `text` into `document` and `config`, and checks all that needs no look at the machine. */
gboolean config_parse(ConfigLoader *loader, const char *shown, const char *text, gsize size,
                      GError **error);

gboolean config_check_values(const ConfigLoader *loader, GError **error);

/* These look at the machine, and fill in what the file leaves out. */
gboolean config_resolve_repos(ConfigLoader *loader, GError **error);
gboolean config_resolve_agents(ConfigLoader *loader, GError **error);

/* For a repository that the file does not name. `place` is its path or URL, if that is given. */
char *config_default_repo_name(const char *root, const char *place);

/* The labels of the checks that config_save_detected() last saw for `repo`. */
GStrv config_saved_checks(const RepoConfig *repo);

/* Adds a line to `detected`. `repo` may be NULL. */
void loader_note_detected(const ConfigLoader *loader, const RepoConfig *repo, const char *what,
                          const char *value);

void loader_clear(ConfigLoader *loader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ConfigLoader, loader_clear)
