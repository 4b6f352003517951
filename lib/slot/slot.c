/* Taking slots, and running in them. */
#include "slot/private.h"

#include "base/error.h"
#include "base/site.h"
#include "base/text.h"
#include "sandbox/safepath.h"
#include "slot/filter/leaks.h"
#include "slot/repo/worktree.h"
#include "slot/root.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#define EXCHANGE_AT SANDBOX_ROOT "/exchange"

/* A lock's time says when it was last used. */
static Fd
lock_folder(const char *folder, int operation, GError **error)
{
    g_autofree char *path = g_strconcat(folder, LOCK_SUFFIX, NULL);
    Fd lock = files_lock(path, operation, error);

    if (lock >= 0)
        futimens(lock, NULL);
    return lock;
}

/* One whose user process died goes first, so that its work is saved at once. */
static void
take_abandoned(Slot *slot, const char *pool)
{
    g_autoptr(GDir) entries = g_dir_open(pool, 0, NULL);

    for (const char *name;
         slot->lock < 0 && entries != NULL && (name = g_dir_read_name(entries));) {
        slot->folder = slot_path(slot, pool, name);
        if (g_str_has_prefix(name, "lane-") && record_has_unsaved_work(slot->folder))
            slot->lock = lock_folder(slot->folder, LOCK_EX | LOCK_NB, NULL);
    }
}

static gboolean
take_first_free(Slot *slot, const char *pool, const char *kind, GError **error)
{
    for (guint number = 0; slot->lock < 0; number++) {
        g_autofree char *name = g_strdup_printf("%s-%u", kind, number);
        g_autoptr(GError) cause = NULL;

        slot->folder = slot_path(slot, pool, name);
        slot->lock = lock_folder(slot->folder, LOCK_EX | LOCK_NB, &cause);
        if (cause != NULL && !error_is(cause, ERROR_CONFLICT))
            return fail(error, ERROR_FAILED, "%s", cause->message);
    }
    return TRUE;
}

/* Sets `folder`, `lock` and `shared`. */
static gboolean
take_folder(Slot *slot, SlotPool kind, GError **error)
{
    g_autofree char *root = root_find(error);
    g_autofree char *old_root = site_path("slots");
    g_autofree char *repo = slot->repo != NULL ? text_file_name(slot->repo->name) : NULL;
    g_autofree char *name = repo != NULL ? g_strconcat(repo, ".repo", NULL) : g_strdup("empty");

    if (root == NULL)
        return FALSE;

    const char *pool = slot_path(slot, root, name);

    /* Version 0.1 kept slots in the checkout. One with unsaved work is used one last time. */
    if (!g_str_equal(root, old_root) && !prune_root(old_root, G_MININT64) && kind == SLOT_LANE)
        take_abandoned(slot, slot_path(slot, old_root, name));
    if (kind == SLOT_LANE)
        take_abandoned(slot, pool);
    if (!files_make_folder(pool, error) ||
        !take_first_free(slot, pool, kind == SLOT_GATE ? "gate" : "lane", error))
        return FALSE;

    g_autofree char *taken_from = g_path_get_dirname(slot->folder);

    slot->shared = slot_path(slot, taken_from, "shared");
    return TRUE;
}

static void
name_folders(Slot *slot)
{
    g_autofree char *checkout = slot->repo != NULL ? safepath_resolve(slot->repo->path) : NULL;
    g_autofree char *home = sandbox_user_home();

    slot->tree = slot_path(slot, slot->folder, "tree");
    slot->home = slot_path(slot, slot->folder, "home");
    slot->exchange = slot_path(slot, slot->folder, "exchange");
    slot->control = slot_path(slot, slot->folder, "control");
    slot->git = slot_path(slot, slot->folder, "git");
    slot->forms = slot_path(slot, slot->folder, "forms");
    /* A checkout that is the home itself would leave no room for a private one. */
    if (checkout != NULL && safepath_within(checkout, home) == NULL)
        slot->tree_at = slot_inside(slot, slot->tree, slot_path(slot, checkout, NULL));
    else
        slot->tree_at = slot_inside(slot, slot->tree, SANDBOX_ROOT "/tree");
}

static gboolean
make_empty(const char *folder, GError **error)
{
    return files_remove(folder, error) && files_make_folder(folder, error);
}

Slot *
slot_acquire(const Config *config, const RepoConfig *repo, SlotPool pool, const char *url,
             GError **error)
{
    g_autoptr(Slot) slot = g_new(Slot, 1);

    *slot =
        (Slot){ config, repo, .lock = -1, .shared_lock = -1, .strings = g_string_chunk_new(1024) };
    slot->secrets = g_ptr_array_new_with_free_func(g_free);
    slot->keys = g_ptr_array_new_with_free_func(g_free);
    slot->new_keys = g_ptr_array_new_with_free_func(g_free);
    leaks_add_config(slot);
    slot->left_out = g_ptr_array_new_with_free_func(g_free);
    slot->refusals = g_ptr_array_new_with_free_func(g_free);
    slot->refused_hosts = g_ptr_array_new_with_free_func(g_free);
    slot->learned_hosts = g_ptr_array_new_with_free_func(g_free);
    if (!take_folder(slot, pool, error))
        return NULL;
    name_folders(slot);
    if (!make_empty(slot->exchange, error) || !files_make_folder(slot->control, error))
        return NULL;
    if (repo == NULL)
        return make_empty(slot->tree, error) && make_empty(slot->home, error)
                   ? g_steal_pointer(&slot)
                   : NULL;
    slot->url = g_string_chunk_insert(slot->strings, url);
    slot->repository =
        g_path_is_absolute(url) ? slot->url : slot_path(slot, slot->shared, "objects.git");
    slot->shared_lock = lock_folder(slot->shared, LOCK_SH, error);
    return slot->shared_lock >= 0 && files_make_folder(slot->shared, error) ? g_steal_pointer(&slot)
                                                                            : NULL;
}

void
slot_release(Slot *slot)
{
    if (slot->lock >= 0)
        close(slot->lock);
    if (slot->shared_lock >= 0)
        close(slot->shared_lock);
    g_clear_pointer(&slot->index, index_free);
    g_clear_pointer(&slot->conversion, conversion_free);
    g_ptr_array_unref(slot->secrets);
    g_ptr_array_unref(slot->keys);
    g_ptr_array_unref(slot->new_keys);
    g_ptr_array_unref(slot->left_out);
    g_ptr_array_unref(slot->refusals);
    pb_free(slot->record);
    g_ptr_array_unref(slot->refused_hosts);
    g_ptr_array_unref(slot->learned_hosts);
    g_string_chunk_free(slot->strings);
    g_free(slot);
}

const RepoConfig *
slot_repo(const Slot *slot)
{
    return slot->repo;
}

const char *
slot_tree_at(const Slot *slot)
{
    return slot->tree_at;
}

gboolean
slot_has(Slot *slot, const char *path)
{
    const SlotIndex *index = worktree_index(slot, NULL);

    return index != NULL && g_hash_table_contains(index->files, path);
}

gboolean
slot_run(Slot *slot, const SandboxSpec *spec, SandboxResult *out_result, GError **error)
{
    SandboxMount mounts[5] = { { slot->exchange, EXCHANGE_AT, .writable = TRUE } };
    SandboxPlace place = { slot->config,
                           slot->tree,
                           slot->tree_at,
                           slot->home,
                           slot->control,
                           mounts,
                           slot->repo != NULL ? slot->repo->name : NULL };
    SandboxSpec noted = *spec;

    noted.network.refused = slot->refused_hosts;
    if (slot->repo != NULL)
        worktree_mount_objects(slot, mounts + 1, FALSE);
    slot_restore_access(slot);
    if (!leaks_run_masked(slot, &place, &noted, out_result, error))
        return FALSE;

    g_autoptr(GString) tail = slot_mask(slot, out_result->tail, strlen(out_result->tail));

    g_strlcpy(out_result->tail, tail->str, sizeof out_result->tail);
    /* Many a command exits with 0 though its report or its work was not written. */
    if (out_result->end == SANDBOX_EXITED &&
        slot_disk_is_full(slot, out_result->status != 0 ? out_result->tail : ""))
        return fail(error, ERROR_UNAVAILABLE, "No space left on the disk of %s", slot->folder);
    return TRUE;
}

const char *
slot_file_at(Slot *slot, const char *name)
{
    return slot_path(slot, slot_inside(slot, slot->exchange, EXCHANGE_AT), name);
}

gboolean
slot_put(Slot *slot, const char *name, const char *text, GError **error)
{
    slot_restore_access(slot);
    if (text != NULL)
        return safepath_write(slot->exchange, name, text, error);

    g_auto(Fd) parent = safepath_open_parent(slot->exchange, name, FALSE);

    return parent < 0 || safepath_remove(parent, safepath_basename(name), error);
}

gboolean
slot_take(Slot *slot, const char *name, gsize most, GBytes **out_bytes, GError **error)
{
    const char *in_home = safepath_within("~", name);

    slot_restore_access(slot);

    g_auto(Fd) parent = in_home != NULL ? safepath_open_parent(slot->home, in_home, FALSE)
                                        : safepath_open_parent(slot->exchange, name, FALSE);
    g_auto(Fd) file = parent < 0 ? -1
                                 : openat(parent, safepath_basename(name),
                                          O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat found;

    *out_bytes = NULL;
    if (file < 0 && errno == ENOENT)
        return TRUE;
    if (file < 0 || fstat(file, &found) != 0 || !S_ISREG(found.st_mode))
        return fail(error, ERROR_INVALID, "%s is not a plain, readable file", name);
    if ((guint64)found.st_size > most)
        return fail(error, ERROR_INVALID, "%s is larger than %" G_GSIZE_FORMAT " bytes", name,
                    most);

    g_autofree char *data = g_malloc0(found.st_size + 1);

    if (read(file, data, found.st_size) != found.st_size)
        return fail_errno(error, "cannot read %s", name);
    *out_bytes = g_bytes_new_take(g_steal_pointer(&data), found.st_size);
    return TRUE;
}

/* Uses inotify, because a file system mounted with noatime records no access times. */
Fd
slot_watch_file(Slot *slot, const char *name)
{
    const Fd watch = inotify_init1(IN_CLOEXEC);

    if (watch >= 0)
        inotify_add_watch(watch, slot_path(slot, slot->exchange, name), IN_OPEN | IN_DONT_FOLLOW);
    return watch;
}

gboolean
slot_file_was_opened(Fd watch)
{
    return poll(&(struct pollfd){ .fd = watch, .events = POLLIN }, 1, 0) > 0;
}
