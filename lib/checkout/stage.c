#include "checkout/stage.h"

#include "base/error.h"
#include "base/list.h"
#include "base/pb.h"
#include "base/text.h"
#include "checkout/checkout.h"
#include "checkout/swap.h"
#include "git/command.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUBMODULE_MODE "160000"
#define NO_MODE "000000"

/* Git's output with -z, field by field. */
#define FOR_EACH_FIELD(field, result)                                                              \
    for (const char *(field) = (result).out; (field) < (result).out + (result).out_size;           \
         (field) += strlen(field) + 1)

static FileSwap *
add_file(WritePlan *plan, const char *path, gboolean expects_a_file)
{
    FileSwap *file = pb_new(file_swap);

    file->path = g_strdup(path); /* It need not be UTF-8. */
    if (expects_a_file)
        file->before = swap_stamp(plan->worktree, path);
    pb_append(plan, files, file);
    return file;
}

static gboolean
copy_times(const char *from, const char *to, GError **error)
{
    struct stat status;

    return (stat(from, &status) == 0 &&
            utimensat(AT_FDCWD, to, (struct timespec[]){ status.st_atim, status.st_mtim }, 0) ==
                0) ||
           fail_errno(error, "cannot write %s", to);
}

/* A file with its mode and times, or a link. */
static gboolean
copy_file(const char *from, const char *to, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(to);
    g_autofree char *target = g_file_read_link(from, NULL);
    struct stat status;
    gssize sent = -1;

    if (!files_make_folder(folder, error))
        return FALSE;
    if (target != NULL)
        return symlink(target, to) == 0 || fail_errno(error, "cannot copy %s", from);

    g_auto(Fd) in = open(from, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    g_auto(Fd) out = in >= 0 && fstat(in, &status) == 0
                         ? open(to, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, status.st_mode & 0777)
                         : -1;

    while (out >= 0 && (sent = sendfile(out, in, NULL, G_MAXINT32)) > 0)
        continue;
    return (sent == 0 || fail_errno(error, "cannot copy %s", from)) && copy_times(from, to, error);
}

/*
 * Git starts a filter at the top of the tree that it writes, which here is the stage. The user's
 * filters may need their own checkout, so each is told to go there first.
 */
static gboolean
add_filter_options(const WritePlan *plan, GStrvBuilder *argv, GError **error)
{
    const ProcessSpec spec = {
        .argv = ARGV("config", "-z", "--get-regexp", "^filter\\..*\\.(clean|smudge|process)$"),
        .cwd = plan->worktree,
    };
    g_auto(ProcessResult) result = { 0 };

    if (!gitcmd_run_to_end(&spec, &result, error))
        return FALSE;
    FOR_EACH_FIELD (setting, result) {
        g_auto(GStrv) pair = g_strsplit(setting, "\n", 2);
        const char *prefix = "cd \"$NIGHTSHIFT_CHECKOUT\" || exit; GIT_WORK_TREE=$PWD; ";
        g_autofree char *option =
            g_strconcat(pair[0], "=", text_is_empty(pair[1]) ? NULL : prefix, pair[1], NULL);

        g_strv_builder_add_many(argv, "-c", option, NULL);
    }
    return TRUE;
}

/*
 * Runs git with the user's settings on `tree`. A failure that is not the machine's is the caller's.
 */
static gboolean
run_on_tree(const WriteJournal *journal, const WritePlan *plan, const char *tree, ProcessSpec spec,
            ProcessResult *out_result, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *index =
        g_strconcat("GIT_INDEX_FILE=", journal->folder, "/" STAGE_NEW_INDEX, NULL);
    g_autofree char *checkout = g_strconcat("NIGHTSHIFT_CHECKOUT=", plan->worktree, NULL);

    if (!files_make_folder(tree, error) || !add_filter_options(plan, builder, error))
        return FALSE;
    g_strv_builder_add_many(builder, "--git-dir", plan->git_dir, "--work-tree", tree, NULL);
    g_strv_builder_addv(builder, (const char **)spec.argv);

    g_auto(GStrv) argv = g_strv_builder_end(builder);

    spec.argv = (const char *const *)argv;
    spec.cwd = tree;
    spec.env = ARGV(index, checkout);
    if (!gitcmd_run(&spec, out_result, error))
        return FALSE;
    if (out_result->status > 128 || gitcmd_was_killed(out_result) ||
        error_tells_of_full_disk(out_result->err))
        return fail(error, ERROR_FAILED, "cannot write to %s: %s", plan->worktree,
                    text_or(g_strstrip(out_result->err), "git was killed"));
    return TRUE;
}

static void
set_edited(WriteResult *result, const GPtrArray *paths)
{
    FOR_EACH (char, path, paths) {
        result->outcome = WRITE_RESULT__OUTCOME__EDITED;
        pb_append(result, paths, g_strdup(path));
    }
}

static gboolean
explain_refusal(const WritePlan *plan, const char *complaint, WriteResult *result, GError **error)
{
    g_autoptr(GPtrArray) edits = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *message = text_one_line(complaint, 500);

    if (strstr(complaint, "resolve your current index") != NULL) {
        result->outcome = WRITE_RESULT__OUTCOME__OVERTAKEN;
        pb_set(&result->reason, "the resolving of conflicts");
        return TRUE;
    }
    result->outcome = WRITE_RESULT__OUTCOME__REFUSED;
    pb_set(&result->reason, message);
    if (strstr(complaint, "Cannot merge") != NULL &&
        !checkout_add_edits(plan->worktree, FALSE, edits, error))
        return FALSE;
    set_edited(result, edits);
    return TRUE;
}

/*
 * In an empty tree, a two-way merge writes just the files that change, and keeps what is staged.
 *
 * Git trusts the recorded times of files that are older than the index, and looks for exceptions
 * when it writes one. It cannot do that from the stage, so the new index gets the time of the old.
 */
static gboolean
merge_index(const WriteJournal *journal, const WritePlan *plan, const char *tree,
            WriteResult *result, GError **error)
{
    g_autofree char *users = g_build_filename(plan->git_dir, "index", NULL);
    g_autofree char *old = write_journal_path(journal, STAGE_OLD_INDEX);
    g_autofree char *new = write_journal_path(journal, STAGE_NEW_INDEX);
    const ProcessSpec spec = { .argv = ARGV("read-tree", "-m", "-u", "--no-recurse-submodules",
                                            plan->old_tip, plan->tip) };
    g_auto(ProcessResult) merge = { 0 };

    if (!copy_file(users, old, error) || !copy_file(users, new, error) ||
        !run_on_tree(journal, plan, tree, spec, &merge, error))
        return FALSE;
    return merge.status == 0 ? copy_times(old, new, error)
                             : explain_refusal(plan, merge.err, result, error);
}

/* Plans one line of `diff-tree`. An old file that we replace goes in `expected`, for the index. */
static void
add_change(WritePlan *plan, const char *tree, const char *line, const char *path, GString *expected,
           GPtrArray *edited)
{
    enum { OLD_MODE, NEW_MODE, OLD_ID };
    g_auto(GStrv) fields = g_strsplit(line + strlen(":"), " ", -1);
    const gboolean is_submodule = g_str_equal(fields[NEW_MODE], SUBMODULE_MODE);
    const gboolean is_file = !is_submodule && !g_str_equal(fields[NEW_MODE], NO_MODE);
    const gboolean was_file =
        !g_str_equal(fields[OLD_MODE], SUBMODULE_MODE) && !g_str_equal(fields[OLD_MODE], NO_MODE);
    g_autofree char *staged = swap_stamp(tree, path);

    if (is_file && *staged == '\0') /* A sparse checkout omits it, or the index has it already. */
        return;

    FileSwap *file = add_file(plan, path, was_file);

    file->is_folder = is_submodule;
    if (*file->before != '\0')
        g_string_append_printf(expected, "%s %s\t%s%c", fields[OLD_MODE], fields[OLD_ID], path, 0);
    else if (was_file && is_file)
        g_ptr_array_add(edited, g_strdup(path)); /* The user has deleted it. */
}

/*
 * The user's own index can hide an edit, by assume-unchanged or by a stale time. One that has only
 * the `expected` entries, and no times, makes git compare the content.
 */
static gboolean
find_edits(const WriteJournal *journal, const WritePlan *plan, const GString *expected,
           GPtrArray *edited, GError **error)
{
    g_autofree char *index = g_strconcat("GIT_INDEX_FILE=", journal->folder, "/expected", NULL);
    const ProcessSpec fill = {
        .argv = ARGV("-c", "core.ignoreStat=false", "-c", "core.splitIndex=false", "-c",
                     "core.sparseCheckout=false", "update-index", "-z", "--index-info"),
        .cwd = plan->worktree,
        .env = ARGV(index),
        .input = expected->str,
        .input_size = (gssize)expected->len,
    };
    const ProcessSpec list = { .argv = ARGV("ls-files", "--modified", "-z"),
                               .cwd = plan->worktree,
                               .env = fill.env };
    g_auto(ProcessResult) filled = { 0 };
    g_auto(ProcessResult) modified = { 0 };

    if (expected->len == 0)
        return TRUE;
    if (!gitcmd_require(&fill, "cannot look for your edits", &filled, error) ||
        !gitcmd_require(&list, "cannot look for your edits", &modified, error))
        return FALSE;
    FOR_EACH_FIELD (path, modified)
        g_ptr_array_add(edited, g_strdup(path));
    return TRUE;
}

/* Each file is stamped before its content is compared, so an edit is seen by one or the other. */
gboolean
stage_fast_forward(const WriteJournal *journal, WritePlan *plan, WriteResult *result,
                   GError **error)
{
    g_autofree char *tree = g_build_filename(journal->stage, "tree", NULL);
    const ProcessSpec diff = { .argv = ARGV("diff-tree", "-r", "-z", "--no-renames",
                                            "--ignore-submodules=none", plan->old_tip, plan->tip),
                               .cwd = plan->worktree };
    g_auto(ProcessResult) changes = { 0 };
    g_autoptr(GString) expected = g_string_new(NULL);
    g_autoptr(GPtrArray) edited = g_ptr_array_new_with_free_func(g_free);

    if (!merge_index(journal, plan, tree, result, error))
        return FALSE;
    if (result->outcome != WRITE_RESULT__OUTCOME__DONE)
        return TRUE;
    if (!gitcmd_require(&diff, "git diff-tree", &changes, error))
        return FALSE;
    FOR_EACH_FIELD (field, changes) {
        const char *line = field;

        field += strlen(field) + 1;
        add_change(plan, tree, line, field, expected, edited);
    }
    if (!find_edits(journal, plan, expected, edited, error) ||
        !swap_fill_slots(journal, plan, tree, error))
        return FALSE;
    swap_find_obstacles(plan, edited);
    set_edited(result, edited);
    return TRUE;
}

/* Git lists a rename by its new name, so the patch is also listed in reverse. */
static gboolean
add_patched_files(WritePlan *plan, ProcessSpec spec, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    spec.cwd = plan->worktree;
    for (int reverse = 0; reverse < 2; reverse++) {
        g_auto(ProcessResult) listing = { 0 };

        spec.argv = ARGV("apply", "--whitespace=nowarn", "--numstat", "-z", reverse ? "-R" : NULL);
        if (!gitcmd_require(&spec, "git apply", &listing, error))
            return FALSE;
        FOR_EACH_FIELD (line, listing) {
            const char *path = strchr(strchr(line, '\t') + 1, '\t') + 1;

            if (!g_hash_table_contains(seen, path))
                g_hash_table_add(seen, add_file(plan, path, TRUE)->path);
        }
    }
    return TRUE;
}

static gboolean
copy_if_new(const WritePlan *plan, const char *tree, const char *path, GError **error)
{
    g_autofree char *theirs = swap_stamp(plan->worktree, path);
    g_autofree char *ours = swap_stamp(tree, path);
    g_autofree char *from = g_build_filename(plan->worktree, path, NULL);
    g_autofree char *to = g_build_filename(tree, path, NULL);

    /* A submodule, for which git wants only the folder. */
    if (*theirs == '\0' && g_file_test(from, G_FILE_TEST_IS_DIR))
        return files_make_folder(to, error);
    return *theirs == '\0' || *ours != '\0' || copy_file(from, to, error);
}

/* With the .gitattributes of every folder above it, which say how git reads and writes it. */
static gboolean
copy_with_attributes(const WritePlan *plan, const char *tree, const char *path, GError **error)
{
    g_autofree char *bounded = g_strconcat("/", path, "/", NULL);

    if (strstr(bounded, "/../") != NULL) /* Git is about to refuse it. */
        return TRUE;
    for (const char *end = path; end != NULL;
         end = strchr(end, '/') ? strchr(end, '/') + 1 : NULL) {
        g_autofree char *attributes =
            g_strdup_printf("%.*s.gitattributes", (int)(end - path), path);

        if (!copy_if_new(plan, tree, attributes, error))
            return FALSE;
    }
    return copy_if_new(plan, tree, path, error);
}

static void
note_new_folders(WritePlan *plan, const char *tree)
{
    for (gsize i = 0; i < plan->n_files; i++) {
        g_autofree char *path = g_build_filename(tree, plan->files[i]->path, NULL);
        struct stat status;

        plan->files[i]->is_folder = lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
    }
}

gboolean
stage_patch(const WriteJournal *journal, WritePlan *plan, const GByteArray *patch,
            WriteResult *result, GError **error)
{
    g_autofree char *tree = g_build_filename(journal->stage, "tree", NULL);
    const ProcessSpec spec = { .argv = ARGV("apply", "--whitespace=nowarn", "--stat", "--apply"),
                               .input = (const char *)patch->data,
                               .input_size = patch->len };
    g_auto(ProcessResult) applied = { 0 };
    g_autoptr(GPtrArray) obstacles = g_ptr_array_new_with_free_func(g_free);

    if (!add_patched_files(plan, spec, error))
        return FALSE;
    for (gsize i = 0; i < plan->n_files; i++)
        if (!copy_with_attributes(plan, tree, plan->files[i]->path, error))
            return FALSE;
    if (!run_on_tree(journal, plan, tree, spec, &applied, error))
        return FALSE;
    pb_set(&result->reason, applied.status == 0 ? applied.out : applied.err);
    if (applied.status != 0) {
        result->outcome = WRITE_RESULT__OUTCOME__REFUSED;
        return TRUE;
    }
    note_new_folders(plan, tree);
    if (!swap_fill_slots(journal, plan, tree, error))
        return FALSE;
    swap_find_obstacles(plan, obstacles);
    set_edited(result, obstacles);
    return TRUE;
}
