#include "weblink/weblink.h"

#include "base/error.h"
#include "base/files.h"
#include "base/site.h"

#include <sys/file.h>
#include <unistd.h>

#define LINK_FILE "web.link"
#define LOCK_FILE "web.lock"

static char *
read_text(void)
{
    g_autofree char *path = site_path(LINK_FILE);

    return files_read(path);
}

static void
remove_text(void)
{
    g_autofree char *path = site_path(LINK_FILE);

    unlink(path);
}

static Fd
take_lock(int operation, GError **error)
{
    g_autofree char *path = site_path(LOCK_FILE);

    return files_lock(path, operation, error);
}

char *
weblink_inherit(void)
{
    char *link = read_text();

    remove_text();
    return link;
}

Fd
weblink_publish(const char *text, GError **error)
{
    g_autofree char *path = site_path(LINK_FILE);
    Fd lock = take_lock(LOCK_SH, error);

    if (lock < 0 ||
        g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error))
        return lock;
    files_close(lock);
    return -1;
}

void
weblink_withdraw(Fd published)
{
    if (published < 0)
        return;
    remove_text();
    files_close(published);
}

char *
weblink_read(GError **error)
{
    g_auto(Fd) unserved = take_lock(LOCK_EX | LOCK_NB, NULL);

    if (unserved >= 0)
        remove_text();

    g_autofree char *text = read_text();

    if (text == NULL)
        fail(error, ERROR_UNAVAILABLE, "the dashboard is not running; see `nightshift logs web`");
    else if (!g_str_has_prefix(text, "http://"))
        fail(error, ERROR_FAILED, "%s", text);
    else
        return g_steal_pointer(&text);
    return NULL;
}
