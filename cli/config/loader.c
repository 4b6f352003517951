/* Helpers that the steps of loading share. */
#include "config/loader.h"

#include "base/pb.h"

void
loader_note_detected(const ConfigLoader *loader, const RepoConfig *repo, const char *what,
                     const char *value)
{
    if (loader->detected == NULL)
        return;
    g_ptr_array_add(loader->detected, repo != NULL && loader->config->n_repos > 1
                                          ? g_strdup_printf("%s of %s: %s", what, repo->name, value)
                                          : g_strdup_printf("%s: %s", what, value));
}

void
loader_clear(ConfigLoader *loader)
{
    g_clear_pointer(&loader->document, node_free);
    pb_clear(&loader->config);
}
