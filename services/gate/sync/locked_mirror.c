#include "sync/locked_mirror.h"

#include "base/error.h"
#include "git/command.h"
#include "git/lfs.h"

#include <sys/mman.h>
#include <unistd.h>

LockedMirror *
locked_mirror_open(const RepoConfig *repo, GError **error)
{
    g_autofree char *path = mirror_path(repo->name);
    g_autofree char *left_over = g_build_filename(path, "packed-refs.lock", NULL);
    g_auto(Fd) lock = files_make_folder(path, error) ? mirror_lock(path, error) : -1;
    Mirror *mirror =
        lock >= 0 && mirror_create(path, error) ? mirror_open(repo->name, error) : NULL;

    if (mirror == NULL)
        return NULL;
    unlink(left_over); /* Stale: refs are packed or removed only under our lock. */

    LockedMirror locked = { mirror, repo, g_steal_fd(&lock) };

    return g_memdup2(&locked, sizeof locked);
}

void
locked_mirror_close(LockedMirror *locked)
{
    mirror_free(locked->mirror);
    files_close(locked->lock);
    g_free(locked);
}

char *
locked_mirror_tip(const LockedMirror *locked, Mode mode)
{
    char *tip = mirror_resolve(locked->mirror, mirror_branch_ref(mode));

    return tip != NULL ? tip : mirror_resolve(locked->mirror, mirror_branch_ref(MODE__MERGE));
}

gboolean
locked_mirror_fetch(const LockedMirror *locked, const char *commit, GError **error)
{
    /* Version 2 lets us ask for a commit by its id, which cannot move under us. */
    return gitcmd_do(mirror_folder(locked->mirror),
                     ARGV("-c", "protocol.version=2", "-c", "protocol.file.allow=always", "fetch",
                          "--quiet", "--no-tags", "--no-write-fetch-head",
                          "--no-recurse-submodules", locked->repo->path, commit),
                     error);
}

static gboolean
pack(const LockedMirror *locked, const char *known, const char *tip, const char *to, Fd out,
     GError **error)
{
    g_autofree char *range = g_strdup_printf("%s\n^%s\n", tip, known);
    const ProcessSpec spec = { .argv = ARGV("pack-objects", "--revs", "--quiet", "--window=0", to),
                               .cwd = mirror_folder(locked->mirror),
                               .input = range,
                               .out = out };
    g_auto(ProcessResult) result = { 0 };

    return gitcmd_require(&spec, "cannot copy objects", &result, error);
}

WriteResult *
locked_mirror_write(const LockedMirror *locked, WriteFunc func, gconstpointer data, GError **error)
{
    g_autofree char *common = checkout_common_dir(locked->repo->path, error);

    return common != NULL ? write_run(common, func, data, error) : NULL;
}

gboolean
locked_mirror_send(const LockedMirror *locked, const WriteJournal *journal, const char *known,
                   const char *tip, GError **error)
{
    g_auto(Fd) objects = memfd_create("pack", MFD_CLOEXEC);

    if (objects < 0)
        return fail_errno(error, "cannot copy objects");

    g_auto(GStrv) large =
        lfs_share(mirror_folder(locked->mirror), known, tip, locked->repo->path, error);

    if (large == NULL || !pack(locked, known, tip, "--stdout", objects, error))
        return FALSE;
    lseek(objects, 0, SEEK_SET);
    return write_journal_add_pack(journal, objects, error);
}

/* Git syncs a pack to disk as it writes it. The loose objects were not synced. */
gboolean
locked_mirror_pack(const LockedMirror *locked, const char *known, const char *tip, GError **error)
{
    return pack(locked, known, tip, "objects/pack/pack", 0, error);
}
