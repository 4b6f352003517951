/* LFS files live in the repository's lfs/objects, where a checkout and a harvest both work. */
#include "slot/reset/extras.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "git/command.h"
#include "sandbox/safepath.h"
#include "slot/repo/objects.h"

#include <errno.h>
#include <fts.h>
#include <string.h>
#include <unistd.h>

#define FETCH_TIMEOUT_MS (30 * MINUTE_MS)

/* A linked worktree's .git is a file, and only git knows where it leads. */
static char *
users_store(Slot *slot, GError **error)
{
    const char *checkout = slot->repo->path;
    const char *dot_git = slot_path(slot, checkout, ".git");
    g_autofree char *common =
        g_file_test(dot_git, G_FILE_TEST_IS_REGULAR)
            ? gitcmd_ask(checkout, ARGV("rev-parse", "--path-format=absolute", "--git-common-dir"),
                         error)
            : g_strdup("");

    return common != NULL ? g_build_filename(text_or(common, dot_git), "lfs", "objects", NULL)
                          : NULL;
}

static gboolean
link_or_copy(const char *from, const char *to, GError **error)
{
    if (link(from, to) == 0 || errno == EEXIST)
        return TRUE;

    g_autoptr(GMappedFile) file = g_mapped_file_new(from, FALSE, error);

    return file != NULL && g_file_set_contents(to, g_mapped_file_get_contents(file),
                                               (gssize)g_mapped_file_get_length(file), error);
}

static gboolean
borrow_users_files(Slot *slot, GError **error)
{
    g_autofree char *theirs = users_store(slot, error);

    if (theirs == NULL)
        return FALSE;

    const char *ours = slot_path(slot, slot->repository, "lfs/objects");
    FTS *walk = fts_open((char *[]){ theirs, NULL }, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    gboolean fine = TRUE;

    if (walk == NULL)
        return fail_errno(error, "cannot read %s", theirs);
    for (const FTSENT *entry; fine && (entry = fts_read(walk)) != NULL;) {
        g_autofree char *path =
            g_build_filename(ours, safepath_within(theirs, entry->fts_path), NULL);

        if (entry->fts_info == FTS_D)
            fine = files_make_folder(path, error);
        else if (entry->fts_info == FTS_F)
            fine = link_or_copy(entry->fts_path, path, error);
    }
    fts_close(walk);
    return fine;
}

gboolean
extras_use_lfs(Slot *slot, const char *commit, gboolean *out_uses, GError **error)
{
    g_autofree char *blob = g_strconcat(commit, ":.gitattributes", NULL);
    g_autofree char *attributes =
        gitcmd_ask(slot->repository, ARGV("cat-file", "blob", blob), error);

    *out_uses = attributes != NULL && strstr(attributes, "filter=lfs") != NULL;
    return attributes != NULL;
}

/* By the target's settings: a candidate's .lfsconfig could send the user's login anywhere. */
static gboolean
fetch_from_remote(Slot *slot, const char *target, GError **error)
{
    g_autofree char *remote = g_strconcat("remote.upstream.url=", slot->repo->url, NULL);
    ProcessSpec fetch = {
        .argv = ARGV("-c", remote, "lfs", "fetch", "upstream", target),
        .cwd = slot->repository,
        .timeout_ms = FETCH_TIMEOUT_MS,
    };
    g_auto(ProcessResult) result = { 0 };
    gboolean uses_lfs;

    if (!extras_use_lfs(slot, target, &uses_lfs, error))
        return FALSE;
    if (!uses_lfs)
        return TRUE;
    if (!gitcmd_run(&fetch, &result, error))
        return FALSE;

    g_autofree char *message = text_one_line(result.err, 500);

    return result.status == 0 ||
           fail(error, objects_fetch_may_recover(message) ? ERROR_UNAVAILABLE : ERROR_FAILED,
                "cannot fetch LFS files: %s", message);
}

gboolean
extras_gather_lfs(Slot *slot, const SlotStart *start, GError **error)
{
    g_autofree char *program = g_find_program_in_path("git-lfs");

    if (program == NULL)
        return TRUE;
    if (!files_make_folder(slot_path(slot, slot->repository, "lfs"), error))
        return FALSE;
    if (slot->repo->path != NULL)
        return borrow_users_files(slot, error);
    return slot->repo->url == NULL || start->target == NULL ||
           fetch_from_remote(slot, start->target, error);
}
