#include "base/site.h"

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

#include <fcntl.h>

gboolean
site_is_remote(void)
{
    return !text_is_empty(g_getenv(SITE_REDIS_VARIABLE));
}

gboolean
site_is_runner(void)
{
    return !text_is_empty(g_getenv(SITE_BUS_VARIABLE));
}

const char *
site_state(void)
{
    return g_getenv(SITE_STATE_VARIABLE);
}

gboolean
site_check_present(GError **error)
{
    const char *state = site_state(), *ending = "/.git/nightshift";

    if (state == NULL || !g_str_has_suffix(state, ending))
        return TRUE;

    g_autofree char *git_dir = g_path_get_dirname(state);

    return g_file_test(git_dir, G_FILE_TEST_IS_DIR) ||
           fail(error, ERROR_FAILED,
                "the checkout %.*s is moved or gone: put it back, or run nightshift in its new "
                "place",
                (int)(strlen(state) - strlen(ending)), state);
}

char *
site_path(const char *format, ...)
{
    va_list arguments;

    g_assert(site_state() != NULL);
    va_start(arguments, format);
    g_autofree char *relative = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_build_filename(site_state(), relative, NULL);
}

char *
site_slots(void)
{
    g_autofree char *file = site_path(SITE_SLOTS_FILE);
    g_autofree char *path = files_read(file);

    return path != NULL && g_path_is_absolute(path) ? g_steal_pointer(&path) : NULL;
}

char *
site_socket(const char *name)
{
    static int folder = -1; /* Stays open: reconnecting resolves the name again. */

    if (folder < 0)
        folder = open(site_state(), O_PATH | O_DIRECTORY | O_CLOEXEC);
    return g_strdup_printf("/proc/self/fd/%d/%s", folder, name);
}

const char *
site_pid_space(void)
{
    static char *space;

    if (space != NULL)
        return space;

    g_autofree char *namespace = g_file_read_link("/proc/self/ns/pid", NULL);
    g_autofree char *boot = files_read("/proc/sys/kernel/random/boot_id");

    if (namespace != NULL && boot != NULL)
        space = g_strconcat(g_strstrip(boot), " ", namespace, NULL);
    else
        space = g_uuid_string_random();
    return space;
}

char *
site_program(const char *name)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self);

    return g_strdup_printf("%s/nightshift-%s", folder, name);
}
