#include "weblink/weblink.h"

#include "base/error.h"
#include "base/files.h"
#include "base/site.h"

#include <sys/file.h>
#include <unistd.h>

#define LINK_FILE "web.link"
#define PROBLEM_FILE "web.problem"
#define LOCK_FILE "web.lock"

static char *
read_file(const char *name)
{
    g_autofree char *path = site_path("%s", name);

    return files_read(path);
}

static void
remove_file(const char *name)
{
    g_autofree char *path = site_path("%s", name);

    unlink(path);
}

static Fd
take_lock(int operation, GError **error)
{
    g_autofree char *path = site_path(LOCK_FILE);

    return files_lock(path, operation, error);
}

static gboolean
write_file(const char *name, const char *text, GError **error)
{
    g_autofree char *path = site_path("%s", name);

    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

char *
weblink_kept(void)
{
    return read_file(LINK_FILE);
}

Fd
weblink_publish(const char *link, GError **error)
{
    if (!write_file(LINK_FILE, link, error))
        return -1;
    remove_file(PROBLEM_FILE);
    return take_lock(LOCK_SH, error);
}

Fd
weblink_publish_problem(const char *problem, GError **error)
{
    return write_file(PROBLEM_FILE, problem, error) ? take_lock(LOCK_SH, error) : -1;
}

/* Readers take the lock for a moment to test it. They take turns, or would see each other's. */
static gboolean
is_served(void)
{
    g_autofree char *path = site_path(LOCK_FILE ".turn");
    g_auto(Fd) turn = files_lock(path, LOCK_EX, NULL);
    g_auto(Fd) unserved = take_lock(LOCK_EX | LOCK_NB, NULL);

    return turn >= 0 && unserved < 0;
}

char *
weblink_read(GError **error)
{
    const gboolean served = is_served();
    g_autofree char *problem = served ? read_file(PROBLEM_FILE) : NULL;
    char *link = served && problem == NULL ? weblink_kept() : NULL;

    if (problem != NULL)
        fail(error, ERROR_FAILED, "%s", problem);
    else if (link == NULL)
        fail(error, ERROR_UNAVAILABLE, "the dashboard is not running; see `nightshift logs web`");
    return link;
}

void
weblink_revoke(void)
{
    remove_file(LINK_FILE);
    remove_file(PROBLEM_FILE);
}
