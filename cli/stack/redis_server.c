#include "stack/redis_server.h"

#include "base/error.h"
#include "base/files.h"
#include "base/network.h"
#include "base/site.h"

#include <string.h>
#include <unistd.h>

static const char base_settings[] = {
#include "stack/redis.conf.inc"
};

/* What a compaction that was killed half-way left behind. */
static void
remove_leftovers(const char *folder)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);

    for (const char *name; files != NULL && (name = g_dir_read_name(files)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        if (g_str_has_prefix(name, "temp-"))
            unlink(path);
    }
}

static char *
compose_settings(GError **error)
{
    g_auto(Address) listen = { 0 };

    if (!network_listen_address(&listen, error))
        return NULL;
    if (listen.host == NULL)
        return g_strdup(base_settings);
    return g_strdup_printf("%sbind %s\nport %d\nrequirepass %s\n", base_settings, listen.host,
                           listen.port, listen.password);
}

GPid
redis_server_start(ProcessSpec spec, GError **error)
{
    g_autofree char *folder = site_path("redis");
    g_autofree char *program = g_find_program_in_path("redis-server");
    g_autofree char *settings = compose_settings(error);

    if (settings == NULL)
        return 0;
    if (program == NULL)
        return fail(error, ERROR_FAILED, "redis-server is not installed; install that package");
    if (!files_make_folder(folder, error))
        return 0;

    /* Through its input, so that no password is in the process list. */
    g_auto(Fd) in = files_in_memory(settings, strlen(settings));

    if (in < 0)
        return fail_errno(error, "cannot configure Redis");
    remove_leftovers(folder);
    spec.argv = ARGV(program, "-");
    spec.cwd = folder;
    spec.in = in;
    return process_start(&spec, error);
}
