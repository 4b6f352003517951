#include "slot/repo/worktree.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "git/ignores.h"
#include "git/tags.h"
#include "process/process.h"
#include "sandbox/safepath.h"
#include "slot/files/copy.h"
#include "slot/filter/forms.h"

#include <string.h>

#define GIT_AT SANDBOX_ROOT "/git"
#define MIRROR_AT SANDBOX_ROOT "/mirror"
#define WORK_BRANCH "refs/heads/nightshift-work"
#define GIT_TIMEOUT_MS (30 * MINUTE_MS)

/* Submodules are there already, so `git submodule update --init` must find nothing to do. */
static const char common_config[] = "[core]\nrepositoryformatversion = 0\nhooksPath = /dev/null\n"
                                    "fsync = none\n"
                                    "[index]\nversion = 2\nskipHash = false\n"
                                    "[gc]\nauto = 0\n[maintenance]\nauto = false\n"
                                    "[user]\nname = Nightshift\nemail = nightshift@localhost\n"
                                    "[submodule]\nactive = :(exclude)*\n";
static const char lfs_config[] = "[filter \"lfs\"]\nprocess = git-lfs filter-process\n"
                                 "[lfs]\nskipdownloaderrors = true\n";
static const char litter[] = {
#include "repo/litter.conf.inc"
};

void
worktree_mount_objects(Slot *slot, SandboxMount *out_mounts, gboolean lfs_writable)
{
    out_mounts[0] =
        (SandboxMount){ slot_path(slot, slot->repository, "objects"), MIRROR_AT "/objects" };
    out_mounts[1] =
        (SandboxMount){ slot_path(slot, slot->repository, "lfs"), MIRROR_AT "/lfs", lfs_writable };
    out_mounts[2] = (SandboxMount){ slot->forms, FORMS_AT };
}

gboolean
worktree_run(Slot *slot, SandboxSpec spec, int highest_status, int *out_status, GError **error)
{
    SandboxMount mounts[6] = { { slot->git, GIT_AT, .writable = TRUE } };
    SandboxPlace place = { slot->config, slot->tree,
                           slot_inside(slot, slot->tree, SANDBOX_ROOT "/tree"),
                           .control = slot->control, .mounts = mounts };
    g_autofree char *git_dir = g_strconcat("GIT_DIR=", slot_inside(slot, slot->git, GIT_AT), NULL);
    SandboxResult result;

    spec.env = ARGV(git_dir, "GIT_WORK_TREE=.", "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1",
                    "GIT_LITERAL_PATHSPECS=1");
    spec.timeout_ms = GIT_TIMEOUT_MS;
    worktree_mount_objects(slot, mounts + 1, TRUE);
    mounts[4] = (SandboxMount){ slot_path(slot, slot->shared, "modules"), SLOT_MODULES_AT };
    if (!sandbox_run(&place, &spec, &result, error))
        return FALSE;
    if (out_status != NULL)
        *out_status = result.status;

    g_autofree char *message = text_one_line(result.tail, 1000);

    return result.status <= highest_status ||
           fail(error, ERROR_FAILED, "git failed in a slot: %s", text_or(message, "it was killed"));
}

const SlotIndex *
worktree_index(Slot *slot, GError **error)
{
    if (slot->index == NULL)
        slot->index = index_load(slot_path(slot, slot->git, "index"), error);
    return slot->index;
}

static gboolean
write_in(const char *root, const char *git_folder, const char *name, const char *text,
         GError **error)
{
    g_autofree char *relative = g_build_filename(git_folder, name, NULL);

    return safepath_write(root, relative, text, error);
}

static gboolean
write_git_folder(Slot *slot, const char *root, const char *git_folder, const char *more_config,
                 GError **error)
{
    g_autofree char *lfs = g_find_program_in_path("git-lfs");
    g_autofree char *users = forms_git_config(slot);
    g_autofree char *config =
        g_strconcat(common_config, users, lfs != NULL ? lfs_config : "", more_config, NULL);
    const char *mirror = slot_inside(slot, slot->repository, MIRROR_AT);

    return write_in(root, git_folder, "config", config, error) &&
           write_in(root, git_folder, "info/attributes", slot->conversion->local_attributes,
                    error) &&
           write_in(root, git_folder, "objects/info/alternates", slot_path(slot, mirror, "objects"),
                    error);
}

static gboolean
write_own_git_folder(Slot *slot, const char *commit, GError **error)
{
    g_autofree char *config = g_strdup_printf(
        "[core]\nlooseCompression = 0\n" /* Loose objects are only on their way into a pack. */
        "[filter \"lfs\"]\nrequired = %s\n[lfs]\nstorage = \"%s/lfs\"\n",
        g_file_test(slot_path(slot, slot->repository, "lfs"), G_FILE_TEST_EXISTS) ? "true"
                                                                                  : "false",
        slot_inside(slot, slot->repository, MIRROR_AT));

    return safepath_clear(slot->folder, "git/objects", ARGV("git/objects/info/alternates"),
                          error) &&
           files_remove(slot_path(slot, slot->git, "index.lock"), error) &&
           write_git_folder(slot, slot->folder, "git", config, error) &&
           files_make_folder(slot_path(slot, slot->git, "refs"), error) &&
           safepath_write(slot->git, "HEAD", commit, error);
}

gboolean
worktree_check_out(Slot *slot, const char *commit, GError **error)
{
    SandboxSpec read_tree = { .argv = ARGV("git", "read-tree", "-u", "--reset", commit) };

    g_clear_pointer(&slot->index, index_free);
    return forms_prepare(slot, error) && write_own_git_folder(slot, commit, error) &&
           worktree_run(slot, read_tree, 0, NULL, error);
}

gboolean
worktree_write_dot_git(Slot *slot, const SlotStart *start, GError **error)
{
    g_autofree char *target = g_strconcat("refs/heads/", text_or(slot->repo->target, "main"), NULL);
    g_autofree char *tags = tags_packed(slot->repository);
    const char *const *rewritten =
        ARGV(".git/config", ".git/objects/info/alternates", ".git/info/exclude",
             ".git/info/attributes", ".git/HEAD", ".git/packed-refs",
             slot_path(slot, ".git", WORK_BRANCH), slot_path(slot, ".git", target));

    return safepath_clear(slot->tree, ".git", rewritten, error) &&
           write_git_folder(slot, slot->tree, ".git", "", error) &&
           write_in(slot->tree, ".git", target, text_or(start->target, start->commit), error) &&
           write_in(slot->tree, ".git", "packed-refs", tags, error) &&
           write_in(slot->tree, ".git", "info/exclude", "\n", error) &&
           write_in(slot->tree, ".git", WORK_BRANCH, start->commit, error) &&
           write_in(slot->tree, ".git", "HEAD", "ref: " WORK_BRANCH "\n", error) &&
           copy_path((CopyOptions){ COPY_IN }, (CopyPath){ slot->git, "index" },
                     (CopyPath){ slot->tree, ".git/index" }, error);
}

void
worktree_append_pattern(GString *patterns, const char *path)
{
    if (strchr(path, '\n') != NULL)
        return;
    g_string_append(patterns, "\n/");
    for (; *path != '\0'; path++) {
        if (strchr("*?[\\ ", *path) != NULL)
            g_string_append_c(patterns, '\\');
        g_string_append_c(patterns, *path);
    }
}

gboolean
worktree_exclude(Slot *slot, const char *root, const char *git_folder, GError **error)
{
    const SlotIndex *index = worktree_index(slot, NULL);
    g_autoptr(GString) patterns = g_string_new(litter);

    if (index != NULL && !g_hash_table_contains(index->folders, "node_modules"))
        g_string_append(patterns, "/node_modules\n");
    ignores_append(patterns, slot->repository);
    for (gsize i = 0; i < slot->record->n_never_harvested; i++)
        worktree_append_pattern(patterns, slot->record->never_harvested[i]);
    return write_in(root, git_folder, "info/exclude", g_string_append_c(patterns, '\n')->str,
                    error);
}
