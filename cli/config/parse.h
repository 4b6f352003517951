/* The steps of config_load(), for its own files. */
#pragma once

#include "config/document.h"
#include "config/load.h"

typedef struct {
    Node *document; /* in the long form, whichever way it was written */
    Config *config;
    const char *root;
    const char *file;   /* absolute */
    const char *folder; /* the file's: what its relative paths start from */
    const Config *in_force;
    GPtrArray *detected; /* or NULL */
} Loading;

/* Reads `text` into `document` and `config`, and checks all that needs no look at the machine. */
gboolean config_parse(Loading *loading, const char *shown, const char *text, gsize size,
                      GError **error);

gboolean config_check_values(const Loading *loading, GError **error);

/* These look at the machine, and fill in what the file leaves out. */
gboolean config_settle_repos(Loading *loading, GError **error);
gboolean config_adopt_detected(const Loading *loading, const Node *node, RepoConfig *repo,
                               GError **error);
gboolean config_settle_agents(Loading *loading, GError **error);

/* For a repository that the file does not name. `place` is its path or URL, if that is given. */
char *config_lone_name(const char *root, const char *place);

/* The labels of the checks that config_keep() last saw for `repo`. */
GStrv config_earlier_checks(const RepoConfig *repo);

/* Lends what the stack at work has for `repo`, or NULL. */
const RepoConfig *config_in_force(const Loading *loading, const RepoConfig *repo);

/* Adds a line to `detected`. `repo` may be NULL. */
void config_announce(const Loading *loading, const RepoConfig *repo, const char *what,
                     const char *value);

void loading_clear(Loading *loading);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loading, loading_clear)
