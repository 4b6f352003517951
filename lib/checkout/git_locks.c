#include "checkout/git_locks.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define MARK "Nightshift is writing here. If it was killed, run `nightshift status` to clean up.\n"
#define REF_NOTE "ref"
/* A git that we start has locked the branch this soon. */
#define LOCKS_WITHIN_S 2
/* A live git leaves a lock empty, with the branch not locked, for far less than this. */
#define SETTLE_US G_USEC_PER_SEC

static gboolean
has_text(const char *path, const char *text)
{
    struct stat status;

    /* The size first, since a lock of the user's can be a whole index. */
    if (stat(path, &status) != 0 || status.st_size != (off_t)strlen(text))
        return FALSE;

    g_autofree char *found = files_read(path);

    return g_strcmp0(found, text) == 0;
}

static gboolean
write_new(const char *path)
{
    g_auto(Fd) file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

    return file >= 0 && write(file, MARK, strlen(MARK)) == (gssize)strlen(MARK) && fsync(file) == 0;
}

/* As a hard link, so that it never exists without its text. Some file systems have no links. */
static gboolean
place_mark(const WriteJournal *journal, const char *path, GError **error)
{
    g_autofree char *mark = write_journal_path(journal, "mark");

    if (access(mark, F_OK) != 0 && !write_new(mark))
        return fail_errno(error, "cannot write %s", mark);
    if (link(mark, path) == 0 || (errno != EEXIST && write_new(path)))
        return TRUE;
    return errno == EEXIST ? fail(error, ERROR_CONFLICT, "%s exists", path)
                           : fail_errno(error, "cannot write %s", path);
}

static void
remove_marks(const WriteJournal *journal, const char *pattern)
{
    g_autoptr(GString) full = g_string_new(NULL);
    glob_t found = { 0 };

    for (const char *at = journal->common; *at != '\0'; at++)
        g_string_append_printf(full, strchr("*?[\\", *at) != NULL ? "\\%c" : "%c", *at);
    g_string_append_printf(full, "/%s", pattern);
    glob(full->str, GLOB_NOSORT, NULL, &found);
    for (gsize i = 0; i < found.gl_pathc; i++)
        if (has_text(found.gl_pathv[i], MARK))
            unlink(found.gl_pathv[i]);
    globfree(&found);
}

gboolean
git_locks_take_index(const WriteJournal *journal, const char *git_dir, GError **error)
{
    g_autofree char *path = g_build_filename(git_dir, "index.lock", NULL);

    return place_mark(journal, path, error);
}

gboolean
git_locks_own_index(const char *git_dir)
{
    g_autofree char *path = g_build_filename(git_dir, "index.lock", NULL);

    return has_text(path, MARK);
}

void
git_locks_release_index(const WriteJournal *journal)
{
    remove_marks(journal, "index.lock");
    remove_marks(journal, "worktrees/*/index.lock");
}

gboolean
git_locks_keep_pack(const WriteJournal *journal, const char *stem, GError **error)
{
    g_autofree char *path = g_strconcat(stem, ".keep", NULL);
    g_autofree char *folder = g_path_get_dirname(path);

    return files_make_folder(folder, error) && place_mark(journal, path, error);
}

void
git_locks_release_packs(const WriteJournal *journal)
{
    remove_marks(journal, "objects/pack/*.keep");
}

enum { NOTE_REF, NOTE_TIP, NOTE_HEAD, NOTE_LINES };

gboolean
git_locks_expect_ref(const WriteJournal *journal, const char *ref, const char *tip,
                     const char *git_dir, GError **error)
{
    g_autofree char *path = write_journal_path(journal, REF_NOTE);
    gboolean has_head = git_dir != NULL && g_str_has_prefix(git_dir, journal->common);
    g_autofree char *note =
        has_head ? g_strdup_printf("%s\n%s\n%s/HEAD", ref, tip, git_dir + strlen(journal->common))
                 : g_strdup_printf("%s\n%s\n", ref, tip);

    return g_file_set_contents_full(path, note, -1, G_FILE_SET_CONTENTS_DURABLE, 0600, error);
}

gboolean
git_locks_expects_ref(const WriteJournal *journal)
{
    return write_journal_has(journal, REF_NOTE);
}

static gboolean
is_empty_since(const char *lock, const struct stat *note)
{
    struct stat status;

    return stat(lock, &status) == 0 && status.st_size == 0 && status.st_mtime >= note->st_mtime &&
           status.st_mtime <= note->st_mtime + LOCKS_WITHIN_S;
}

/*
 * Git leaves its lock on HEAD empty, and a power cut can empty the branch's. Such a lock is ours
 * only if it was made as our git started, and no git goes on to use it.
 */
static void
remove_if_empty(const char *lock, const struct stat *note, const char *branch_lock)
{
    if (!is_empty_since(lock, note))
        return;
    g_usleep(SETTLE_US);
    if (is_empty_since(lock, note) && (lock == branch_lock || access(branch_lock, F_OK) != 0))
        unlink(lock);
}

void
git_locks_release_ref(const WriteJournal *journal)
{
    g_autofree char *path = write_journal_path(journal, REF_NOTE);
    g_autofree char *note = files_read(path);
    g_auto(GStrv) lines = g_strsplit(note != NULL ? note : "", "\n", -1);
    struct stat noted;

    if (g_strv_length(lines) != NOTE_LINES || stat(path, &noted) != 0)
        return;

    g_autofree char *branch_lock = g_strdup_printf("%s/%s.lock", journal->common, lines[NOTE_REF]);
    g_autofree char *head_lock = g_strdup_printf("%s%s.lock", journal->common, lines[NOTE_HEAD]);
    g_autofree char *tip = g_strconcat(lines[NOTE_TIP], "\n", NULL);

    if (has_text(branch_lock, tip) || has_text(branch_lock, lines[NOTE_TIP]))
        unlink(branch_lock);
    remove_if_empty(branch_lock, &noted, branch_lock);
    if (*lines[NOTE_HEAD] != '\0')
        remove_if_empty(head_lock, &noted, branch_lock);
}
