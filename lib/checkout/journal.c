#include "checkout/journal.h"

#include "base/error.h"
#include "base/pb.h"
#include "checkout/git_locks.h"
#include "git/command.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define JOURNAL_NAME "nightshift-write"

WriteJournal *
write_journal_open(const char *common, GError **error)
{
    g_auto(Fd) lock = open(common, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (lock < 0 || TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) != 0) {
        fail_errno(error, "cannot lock %s", common);
        return NULL;
    }

    WriteJournal *journal = g_new(WriteJournal, 1);

    journal->common = g_strdup(common);
    journal->folder = g_build_filename(common, JOURNAL_NAME, NULL);
    journal->stage = write_journal_path(journal, "stage");
    journal->lock = g_steal_fd(&lock);
    return journal;
}

void
write_journal_close(WriteJournal *journal)
{
    files_close(journal->lock);
    g_free(journal->common);
    g_free(journal->folder);
    g_free(journal->stage);
    g_free(journal);
}

JournalState
write_journal_state(const char *common)
{
    g_auto(Fd) folder = open(common, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (folder < 0 || faccessat(folder, JOURNAL_NAME, F_OK, 0) != 0)
        return JOURNAL_NONE;
    return flock(folder, LOCK_SH | LOCK_NB) == 0 ? JOURNAL_ABANDONED : JOURNAL_IN_USE;
}

char *
write_journal_path(const WriteJournal *journal, const char *name)
{
    return g_build_filename(journal->folder, name, NULL);
}

gboolean
write_journal_has(const WriteJournal *journal, const char *name)
{
    g_autofree char *path = write_journal_path(journal, name);

    return access(path, F_OK) == 0;
}

/* The plan goes first: with some of its staged files gone, it would be misread. */
gboolean
write_journal_discard(const WriteJournal *journal, GError **error)
{
    g_autofree char *plan = write_journal_path(journal, "plan");
    g_autofree char *stage_elsewhere = g_file_read_link(journal->stage, NULL);

    if (!files_remove(plan, error))
        return FALSE;
    git_locks_release_index(journal);
    git_locks_release_packs(journal);
    return (stage_elsewhere == NULL || files_remove(stage_elsewhere, error)) &&
           files_remove(journal->folder, error);
}

static gboolean
is_same_mount(const char *one, const char *other)
{
    struct statx a, b;

    return statx(AT_FDCWD, one, 0, STATX_MNT_ID, &a) == 0 &&
           statx(AT_FDCWD, other, 0, STATX_MNT_ID, &b) == 0 && a.stx_mnt_id == b.stx_mnt_id &&
           a.stx_dev_major == b.stx_dev_major && a.stx_dev_minor == b.stx_dev_minor;
}

/* Files are renamed into the worktree. If it is on another disk, they are staged inside it. */
gboolean
write_journal_make_stage(const WriteJournal *journal, const char *worktree, GError **error)
{
    if (is_same_mount(journal->folder, worktree))
        return files_make_folder(journal->stage, error);

    g_autofree char *name = g_strdup_printf("." JOURNAL_NAME "-%08x", g_random_int());
    g_autofree char *folder = g_build_filename(worktree, name, NULL);
    g_autofree char *ignore = g_build_filename(folder, ".gitignore", NULL);

    return (symlink(folder, journal->stage) == 0 || fail_errno(error, "cannot link %s", folder)) &&
           files_make_folder(folder, error) && g_file_set_contents(ignore, "*\n", -1, error);
}

gboolean
write_journal_save_plan(const WriteJournal *journal, const WritePlan *plan, GError **error)
{
    g_autofree char *path = write_journal_path(journal, "plan");
    g_autoptr(GBytes) packed = pb_pack(plan);

    return g_file_set_contents_full(
        path, g_bytes_get_data(packed, NULL), (gssize)g_bytes_get_size(packed),
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, error);
}

static void
relocate(char **path, const char *from, const char *to)
{
    const char *rest = g_str_has_prefix(*path, from) ? *path + strlen(from) : NULL;

    if (rest != NULL && (*rest == '\0' || *rest == '/'))
        pb_setf(path, "%s%s", to, rest);
}

WritePlan *
write_journal_load_plan(const WriteJournal *journal)
{
    g_autofree char *path = write_journal_path(journal, "plan");
    g_autofree char *packed = NULL;
    gsize size;
    WritePlan *plan = g_file_get_contents(path, &packed, &size, NULL)
                          ? pb_unpack(PB_TYPE(write_plan), packed, size)
                          : NULL;

    if (plan != NULL && !g_str_equal(plan->common, journal->common)) {
        g_autofree char *from = g_path_get_dirname(plan->common);
        g_autofree char *to = g_path_get_dirname(journal->common);

        relocate(&plan->git_dir, plan->common, journal->common);
        if (g_str_equal(plan->worktree, from))
            relocate(&plan->worktree, from, to);
    }
    return plan;
}

static gboolean
install_pack_file(const char *from_stem, const char *to_stem, const char *ending, GError **error)
{
    g_autofree char *from = g_strconcat(from_stem, ending, NULL);
    g_autofree char *to = g_strconcat(to_stem, ending, NULL);

    return rename(from, to) == 0 || fail_errno(error, "cannot write %s", to);
}

/*
 * Loose objects cannot be protected: a prune that has begun deletes even those that a branch has
 * come to need since. So they arrive as a pack, whose .keep file is there before it. The pack is
 * built in the journal, as a prune also deletes unfinished packs. Its name is new each time, as a
 * running repack may have condemned the pack of an earlier try.
 */
gboolean
write_journal_add_pack(const WriteJournal *journal, Fd pack, GError **error)
{
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *id = g_compute_checksum_for_string(G_CHECKSUM_SHA1, unique, -1);
    g_autofree char *built = write_journal_path(journal, id);
    g_autofree char *built_pack = g_strconcat(built, ".pack", NULL);
    g_autofree char *final = g_strdup_printf("%s/objects/pack/pack-%s", journal->common, id);
    const ProcessSpec spec = {
        .argv = ARGV("--git-dir=.", "-c", "core.fsync=objects,pack-metadata", "index-pack",
                     "--stdin", built_pack),
        .cwd = journal->common,
        .in = pack,
    };
    g_auto(ProcessResult) result = { 0 };

    return gitcmd_require(&spec, "cannot copy objects", &result, error) &&
           git_locks_keep_pack(journal, final, error) &&
           install_pack_file(built, final, ".pack", error) &&
           install_pack_file(built, final, ".idx", error);
}
