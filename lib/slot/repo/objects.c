#include "slot/repo/objects.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "git/command.h"
#include "git/tags.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define MOST_PACK_BYTES (1 << 30)
#define MOST_LOOSE_OBJECTS 100
#define MOST_LOOSE_BYTES (1 << 18)
#define PACK_COUNT_AT 8 /* see gitformat-pack(5) */
#define TRANSFER_TIMEOUT_MS (30 * MINUTE_MS)

gboolean
objects_is_id(const char *text)
{
    return strlen(text) == GITCMD_ID_LENGTH && strspn(text, "0123456789abcdef") == GITCMD_ID_LENGTH;
}

gboolean
objects_fetch_may_recover(const char *complaint)
{
    return gitcmd_tells_of_outage(complaint) || error_tells_of_full_disk(complaint);
}

/* By name, since `safe.bareRepository` may forbid finding it from the working directory. */
static gboolean
run_in(const char *repository, ProcessSpec spec, ErrorCode code, ProcessResult *out_result,
       GError **error)
{
    g_autofree char *git_dir = g_strconcat("GIT_DIR=", repository, NULL);

    spec.env = ARGV(git_dir);
    spec.timeout_ms = TRANSFER_TIMEOUT_MS;
    if (!gitcmd_run(&spec, out_result, error))
        return FALSE;

    g_autofree char *message =
        text_one_line(out_result->timed_out ? "timed out" : out_result->err, 1000);

    if (code == ERROR_INVALID && objects_fetch_may_recover(message))
        code = ERROR_UNAVAILABLE;
    return out_result->status == 0 ||
           fail(error, gitcmd_was_killed(out_result) ? ERROR_FAILED : code, "git: %s",
                text_or(message, "it was killed"));
}

static gboolean
do_in(const char *repository, const char *const *argv, ErrorCode code, GError **error)
{
    g_auto(ProcessResult) result = { 0 };

    return run_in(repository, (ProcessSpec){ .argv = argv }, code, &result, error);
}

Fd
objects_lock_cache(const char *path, GError **error)
{
    g_autofree char *lock_path = g_strconcat(path, ".lock", NULL);
    g_autofree char *last_made = g_build_filename(path, "objects", "info", NULL);
    g_auto(Fd) lock = files_lock(lock_path, LOCK_EX, error);

    if (lock >= 0 && !g_file_test(last_made, G_FILE_TEST_EXISTS) &&
        !(files_remove(path, error) &&
          do_in(path, ARGV("init", "--quiet", "--bare", "--template="), ERROR_FAILED, error)))
        return -1;
    return g_steal_fd(&lock);
}

static gboolean
was_fetched(const char *cache, const char *commit)
{
    g_autofree char *ref = g_build_filename(cache, "refs", "fetched", commit, NULL);

    return g_file_test(ref, G_FILE_TEST_EXISTS);
}

/* A ref for each: it says that the fetch was complete, and shortens the next. */
gboolean
objects_fetch(const char *cache, const char *url, const char *commit, GError **error)
{
    g_autofree char *refspec = g_strdup_printf("%s:refs/fetched/%s", commit, commit);
    g_autofree char *refs = g_build_filename(cache, "refs", "fetched", NULL);
    g_autofree char *ref_lock = g_strconcat(refs, "/", commit, ".lock", NULL);

    if (was_fetched(cache, commit))
        return TRUE;
    if (!files_remove(ref_lock, error) ||
        !do_in(cache,
               ARGV("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--", url, refspec),
               ERROR_INVALID, error))
        return FALSE;
    files_remove_old(refs, DAY_MS);
    return TRUE;
}

const char *
slot_repository(Slot *slot, const char *commit, GError **error)
{
    if (!objects_is_id(commit)) {
        fail(error, ERROR_FAILED, "\"%s\" is not a full commit id", commit);
        return NULL;
    }
    if (slot->repository == slot->url)
        return slot->repository;

    g_auto(Fd) lock = objects_lock_cache(slot->repository, error);
    const gboolean is_new = !was_fetched(slot->repository, commit);

    if (lock < 0 || !objects_fetch(slot->repository, slot->url, commit, error))
        return NULL;
    if (is_new) /* The next commit brings what a failure leaves out. */
        tags_follow(slot->repository, slot->url, NULL);
    return slot->repository;
}

static void
change_free(gpointer data)
{
    g_free(((PathChange *)data)->path);
    g_free(data);
}

GPtrArray *
objects_compare(Slot *slot, const char *from, const char *to, GError **error)
{
    ProcessSpec diff = { .argv = ARGV("diff-tree", "-r", "-t", "-z", "--no-renames",
                                      "--ignore-submodules=none", from, to) };
    g_auto(ProcessResult) result = { 0 };

    if (!g_str_equal(from, to) && !run_in(slot->repository, diff, ERROR_FAILED, &result, error))
        return NULL;

    GPtrArray *changes = g_ptr_array_new_with_free_func(change_free);

    for (gsize at = 0; at < result.out_size;) {
        const char *modes = result.out + at, *path = modes + strlen(modes) + 1;
        gboolean is_edit =
            g_str_has_prefix(modes, ":100644 100644") || g_str_has_prefix(modes, ":100755 100755");

        if (!g_str_has_prefix(modes, ":040000 040000"))
            g_ptr_array_add(
                changes, g_memdup2(&(PathChange){ g_strdup(path), is_edit }, sizeof(PathChange)));
        at = path + strlen(path) + 1 - result.out;
    }
    return changes;
}

/* Small packs become loose objects, as in a push: many packs would slow every git command. */
static gboolean
import_pack(Slot *slot, const char *pack, GError **error)
{
    g_auto(Fd) file = open(pack, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    g_auto(ProcessResult) result = { 0 };
    struct stat status;
    guint32 count;

    if (file < 0 || fstat(file, &status) != 0 ||
        pread(file, &count, sizeof count, PACK_COUNT_AT) != sizeof count)
        return fail_errno(error, "cannot read %s", pack);
    if (status.st_size > MOST_PACK_BYTES)
        return fail(error, ERROR_INVALID, "the change is larger than 1 GiB, compressed");

    ProcessSpec take = {
        .argv = status.st_size > MOST_LOOSE_BYTES || GUINT32_FROM_BE(count) > MOST_LOOSE_OBJECTS
                    ? ARGV("index-pack", "--strict", "--stdin")
                    : ARGV("-c", "core.fsync=committed", "unpack-objects", "--strict", "-q"),
        .in = file,
    };

    return run_in(slot->repository, take, ERROR_FAILED, &result, error);
}

/* As git does it. The ref is named after a lease, so nobody else writes it. */
static gboolean
write_ref(Slot *slot, const char *ref, const char *commit, GError **error)
{
    const char *path = slot_path(slot, slot->repository, ref);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *lock = g_strconcat(path, ".lock", NULL);
    g_autofree char *line = g_strconcat(commit, "\n", NULL);

    return files_make_folder(folder, error) &&
           g_file_set_contents_full(lock, line, -1, G_FILE_SET_CONTENTS_DURABLE, 0666, error) &&
           (rename(lock, path) == 0 || fail_errno(error, "cannot write %s", path));
}

gboolean
objects_receive(Slot *slot, const char *pack, const char *commit, const char *ref, GError **error)
{
    g_autofree char *refspec = g_strdup_printf("+%s:%s", commit, ref);

    if (!import_pack(slot, pack, error))
        return FALSE;
    if (slot->repository == slot->url)
        return write_ref(slot, ref, commit, error);
    return do_in(slot->repository, ARGV("push", "--quiet", "--no-verify", "--", slot->url, refspec),
                 ERROR_UNAVAILABLE, error);
}
