#include "notify/secrets.h"

#include "base/error.h"
#include "base/files.h"
#include "base/pb.h"
#include "base/site.h"
#include "base/text.h"

#include <string.h>

#define FOLDER "secrets/"

gboolean
secrets_is_name(const char *secret)
{
    return g_regex_match_simple("^(\\$\\w+|\\$\\{\\w+\\}|" FOLDER "[0-9a-f]{64})$", secret, 0, 0);
}

static gboolean
conceal(char **secret, GError **error)
{
    if (*secret == NULL || secrets_is_name(*secret))
        return TRUE;

    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, *secret, -1);
    g_autofree char *folder = site_path(FOLDER);
    g_autofree char *path = site_path(FOLDER "%s", digest);

    if (!files_make_folder(folder, error))
        return FALSE;
    if (!g_file_test(path, G_FILE_TEST_EXISTS) &&
        !g_file_set_contents_full(path, *secret, -1,
                                  G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                  0600, error))
        return FALSE;
    pb_setf(secret, FOLDER "%s", digest);
    return TRUE;
}

gboolean
secrets_conceal(Config *config, GError **error)
{
    for (gsize i = 0; i < config->n_notify; i++) {
        NotifyConfig *channel = config->notify[i];

        if (!conceal(&channel->webhook, error) || !conceal(&channel->ntfy, error) ||
            !conceal(&channel->slack, error) || !conceal(&channel->token, error))
            return FALSE;
    }
    return config->heartbeat == NULL || conceal(&config->heartbeat->dead_man_url, error);
}

static char *
read_variable(const char *secret, GError **error)
{
    const char *start = secret + strspn(secret, "${");
    g_autofree char *name = g_strndup(start, strcspn(start, "}"));

    if (!text_is_empty(g_getenv(name)))
        return g_strstrip(g_strdup(g_getenv(name)));
    fail(error, ERROR_INVALID, "the variable %s is not set", name);
    return NULL;
}

char *
secrets_reveal(const char *secret, GError **error)
{
    if (!secrets_is_name(secret))
        return g_strdup(secret);
    if (*secret == '$')
        return read_variable(secret, error);

    g_autofree char *path = site_path("%s", secret);
    char *value = NULL;

    g_file_get_contents(path, &value, NULL, error);
    return value;
}
