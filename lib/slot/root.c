/*
 * Slots must not lie in a checkout, not even in its .git: test runners and editors would find the
 * copies. So a state folder in a checkout gets a root of its own elsewhere. Any other state folder,
 * such as a runner's or the one under Compose, keeps its slots in slots/.
 *
 * The state folder names its root, so that every process agrees whatever its environment. The root
 * names its owner in turn. With both we can tell a repository that was renamed, which keeps its
 * root, from a copy, which gets a new one, and find the roots of repositories that are gone.
 */
#include "slot/root.h"

#include "base/error.h"
#include "base/files.h"
#include "base/site.h"
#include "base/text.h"
#include "sandbox/safepath.h"
#include "sandbox/sandbox.h"

#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define OWNER_FILE "owner"

static char *
read_in(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return files_read(path);
}

static gboolean
write_in(const char *folder, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return g_file_set_contents(path, text, -1, error);
}

static void
go_up(char **path)
{
    g_autofree char *inner = *path;

    *path = g_path_get_dirname(inner);
}

/* The innermost checkout around `path`, or NULL. */
static char *
find_checkout(const char *path)
{
    g_autofree char *folder = g_strdup(path);

    for (; !g_str_equal(folder, "/"); go_up(&folder)) {
        g_autofree char *git = g_build_filename(folder, ".git", NULL);

        if (access(git, F_OK) == 0)
            return g_steal_pointer(&folder);
    }
    return NULL;
}

/* For a path that is not there yet, the device that it would be on. */
static dev_t
device_of(const char *path)
{
    g_autofree char *folder = g_strdup(path);
    struct stat found = { 0 };

    while (stat(folder, &found) != 0 && !g_str_equal(folder, "/"))
        go_up(&folder);
    return found.st_dev;
}

/* The outermost folder above `checkout` that is on its disk and that we may write in, or NULL. */
static char *
find_top_of_disk(const char *checkout)
{
    const dev_t device = device_of(checkout);
    g_autofree char *folder = g_path_get_dirname(checkout);
    char *top = NULL;
    struct statfs disk;

    if (statfs(checkout, &disk) != 0 || disk.f_type == TMPFS_MAGIC)
        return NULL;
    for (; !g_str_equal(folder, "/") && device_of(folder) == device; go_up(&folder))
        if (access(folder, W_OK) == 0) {
            g_free(top);
            top = g_strdup(folder);
        }
    return top;
}

/* In a folder that others can write to, the name may have been taken by one of them. */
static gboolean
is_private(const char *folder)
{
    struct stat found;

    return lstat(folder, &found) == 0 && S_ISDIR(found.st_mode) && found.st_uid == getuid() &&
           (found.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

static char *
find_cache(void)
{
    const char *named = text_or(g_getenv("XDG_CACHE_HOME"), "");
    g_autofree char *home = sandbox_user_home();

    return g_path_is_absolute(named) ? g_build_filename(named, "nightshift/slots", NULL)
                                     : g_build_filename(home, ".cache/nightshift/slots", NULL);
}

/*
 * Where a root may go, best first. On the checkout's own disk, copies from it can share their
 * blocks, and there is likely to be room for a project of its size.
 */
static GStrv
list_places(const char *checkout)
{
    g_autoptr(GStrvBuilder) places = g_strv_builder_new();
    g_autofree char *cache = find_cache();
    g_autofree char *name = g_strdup_printf(".nightshift-slots-%u", getuid());
    g_autofree char *top = find_top_of_disk(checkout);
    g_autofree char *on_disk = top != NULL ? g_build_filename(top, name, NULL) : NULL;
    g_autofree char *last_resort = g_build_filename("/var/tmp", name, NULL);
    const gboolean has_cache = safepath_within(checkout, cache) == NULL;

    if (on_disk != NULL && (!has_cache || device_of(cache) != device_of(checkout)))
        g_strv_builder_add(places, on_disk);
    if (has_cache)
        g_strv_builder_add(places, cache);
    g_strv_builder_add(places, last_resort);
    return g_strv_builder_end(places);
}

static char *
make_root(const char *checkout, GError **error)
{
    g_auto(GStrv) places = list_places(checkout);

    for (char **place = places; *place != NULL; place++) {
        g_autofree char *root = g_build_filename(*place, "XXXXXX", NULL);

        if (files_make_folder(*place, NULL) && is_private(*place) && g_mkdtemp(root) != NULL)
            return safepath_resolve(root);
    }
    fail(error, ERROR_FAILED,
         "cannot make a private folder for working copies in %s; set "
         "XDG_CACHE_HOME to a folder of yours",
         places[0]);
    return NULL;
}

static gboolean
is_owner(const char *state, const char *root)
{
    g_autofree char *owner = root != NULL ? read_in(root, OWNER_FILE) : NULL;

    return owner != NULL && g_strcmp0(owner, state) == 0 && is_private(root);
}

static gboolean
is_orphan(const char *root)
{
    g_autofree char *owner = read_in(root, OWNER_FILE);
    g_autofree char *named = owner != NULL ? read_in(owner, SITE_SLOTS_FILE) : NULL;

    return owner != NULL && is_private(root) && g_strcmp0(named, root) != 0;
}

/* The owner is written last, so that nobody takes a root that is being made for an orphan. */
static char *
claim_root(const char *state, const char *checkout, GError **error)
{
    g_autofree char *lock_path = site_path("slots.lock");
    g_auto(Fd) lock = files_lock(lock_path, LOCK_EX, error);
    g_autofree char *root = site_slots();

    if (lock < 0)
        return NULL;
    if (root == NULL || !(is_owner(state, root) || is_orphan(root))) {
        g_free(root);
        root = make_root(checkout, error);
    }
    return root != NULL && write_in(state, SITE_SLOTS_FILE, root, error) &&
                   write_in(root, OWNER_FILE, state, error)
               ? g_steal_pointer(&root)
               : NULL;
}

char *
root_find(GError **error)
{
    if (!files_make_folder(site_state(), error))
        return NULL;

    g_autofree char *state = safepath_resolve(site_state());
    g_autofree char *root = site_slots();

    if (is_owner(state, root))
        return g_steal_pointer(&root);

    g_autofree char *checkout = find_checkout(state);

    return checkout != NULL ? claim_root(state, checkout, error) : site_path("slots");
}

GPtrArray *
root_list_orphans(void)
{
    GPtrArray *orphans = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *ours = site_slots();
    g_autofree char *place = ours != NULL ? g_path_get_dirname(ours) : NULL;
    g_autoptr(GDir) roots = place != NULL ? g_dir_open(place, 0, NULL) : NULL;

    for (const char *name; roots != NULL && (name = g_dir_read_name(roots)) != NULL;) {
        g_autofree char *root = g_build_filename(place, name, NULL);

        if (!g_str_equal(root, ours) && is_orphan(root))
            g_ptr_array_add(orphans, g_steal_pointer(&root));
    }
    return orphans;
}

gboolean
root_remove(GError **error)
{
    g_autofree char *state = safepath_resolve(site_state());
    g_autofree char *root = site_slots();

    return state == NULL || !is_owner(state, root) || files_remove(root, error);
}
