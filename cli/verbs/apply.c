/*
 * Applies delivered work to the user's working tree, in one write that succeeds or changes
 * nothing. It makes no commit and leaves the index alone. Each task's patch is first tested in
 * reverse, and left out if the tree has it already, so the verb can be run again.
 */
#include "base/list.h"
#include "base/text.h"
#include "checkout/write.h"
#include "git/command.h"
#include "git/lfs.h"
#include "patches/patch_source.h"
#include "receipt/history.h"
#include "verb.h"

#include <signal.h>

#define PATHS_NAMED 5

static char *repo_name;

static const GOptionEntry options[] = {
    { "repo", 0, 0, G_OPTION_ARG_FILENAME, &repo_name, "Whose delivered work to apply", "NAME" },
    G_OPTION_ENTRY_NULL,
};

static gboolean
git_apply(const PatchSource *source, const char *const *argv, const GByteArray *patch,
          ProcessResult *out_result, GError **error)
{
    const ProcessSpec spec = { .argv = argv,
                               .cwd = source->repo->path,
                               .input = (const char *)patch->data,
                               .input_size = patch->len };

    return gitcmd_run(&spec, out_result, error);
}

static void
prepend(GByteArray *patches, GBytes *patch)
{
    g_byte_array_prepend(patches, g_bytes_get_data(patch, NULL), g_bytes_get_size(patch));
}

/*
 * Whether the tree has `step`: it reverses cleanly once the `later` applied steps are reversed.
 * Git only warns about a wrong file mode, so any warning counts as a no.
 */
static gboolean
is_applied(const PatchSource *source, GBytes *step, const GByteArray *later)
{
    g_autoptr(GByteArray) all = g_byte_array_new();
    g_auto(ProcessResult) result = { 0 };

    g_byte_array_append(all, later->data, later->len);
    prepend(all, step);
    return git_apply(source, ARGV("apply", "--whitespace=nowarn", "--reverse", "--check"), all,
                     &result, NULL) &&
           result.status == 0 && *result.err == '\0';
}

/* Puts the patch of each delivered task into `applied` or `missing`, oldest first. */
static gboolean
split_by_task(const PatchSource *source, GByteArray *applied, GByteArray *missing, GError **error)
{
    g_autoptr(History) history = history_read(
        source->mirror, ARGV("--first-parent", source->to, "--not", source->from), error);

    if (history == NULL)
        return FALSE;
    FOR_EACH (HistoryEntry, entry, history_entries(history)) {
        if (entry->task == NULL && entry->parents[1] != NULL)
            continue; /* This merge only brought in the user's target. */

        g_autoptr(GBytes) step =
            patch_between(source->mirror, entry->parents[0], entry->commit, PATCH_TO_APPLY, error);

        if (step == NULL)
            return FALSE;
        prepend(is_applied(source, step, applied) ? applied : missing, step);
    }
    return TRUE;
}

/* The part of the work that the working tree lacks. */
static GByteArray *
what_is_missing(const PatchSource *source, GError **error)
{
    g_autoptr(GByteArray) applied = g_byte_array_new();
    g_autoptr(GByteArray) missing = g_byte_array_new();

    if (source->to == NULL)
        return g_steal_pointer(&missing);

    g_autoptr(GBytes) whole =
        patch_between(source->mirror, source->from, source->to, PATCH_TO_APPLY, error);
    g_auto(GStrv) large =
        whole ? lfs_share(source->mirror, source->from, source->to, source->repo->path, error)
              : NULL;

    if (large == NULL)
        return NULL;
    if (g_bytes_get_size(whole) == 0 || is_applied(source, whole, applied))
        return g_steal_pointer(&missing);
    if (!source->is_one_task && !split_by_task(source, applied, missing, error))
        return NULL;
    /* If no step is applied, use the whole patch: unlike the steps, it fits the latest target. */
    if (applied->len == 0)
        prepend(g_byte_array_set_size(missing, 0), whole);
    return g_steal_pointer(&missing);
}

typedef struct {
    const char *worktree;
    const GByteArray *patch;
} PatchWrite;

static gboolean
write_files(const WriteJournal *journal, gconstpointer data, WriteResult *result, GError **error)
{
    const PatchWrite *request = data;

    return write_patch(journal, request->worktree, request->patch, "`nightshift apply`", result,
                       error);
}

/*
 * From here on the verb runs to its end, so that Ctrl-C or a closed terminal lets the write finish.
 */
static WriteResult *
apply(const char *worktree, const GByteArray *patch, GError **error)
{
    g_autofree char *common = checkout_common_dir(worktree, error);

    signal(SIGINT, SIG_IGN);
    signal(SIGHUP, SIG_IGN);

    WriteResult *result =
        common ? write_run(common, write_files, &(PatchWrite){ worktree, patch }, error) : NULL;

    for (gsize i = 0; result != NULL && i < result->n_notices; i++)
        output_note("%s", result->notices[i]);
    return result;
}

static gboolean
fail_as_unfit(const PatchSource *source, const WriteResult *result, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();

    for (gsize i = 0; i < result->n_paths; i++)
        g_ptr_array_add(paths, result->paths[i]);

    g_autofree char *some = text_join_some(paths, PATHS_NAMED, 200);

    if (paths->len > 0)
        return fail(error, ERROR_FAILED, "nothing was applied: it would overwrite your work in %s",
                    some);
    return fail(error, ERROR_FAILED,
                "it does not fit your working tree, which is unchanged:\n%s%s%s"
                "To take the parts that fit, give `nightshift diff` to `git apply --reject`.",
                result->reason, text_line_end(result->reason),
                source->is_one_task ? "If it builds on other delivered work, `nightshift apply` "
                                      "takes all of that.\n"
                                    : "");
}

static int
run(Cli *cli, char **arguments, GError **error)
{
    g_auto(PatchSource) source = { 0 };
    pb_autofree WriteResult *result = NULL;

    if (!patch_source_find(cli, arguments[0], repo_name, &source, error))
        return EXIT_USAGE;
    if (source.repo->path == NULL)
        return fail(error, ERROR_INVALID,
                    "%s has no checkout here; give `nightshift diff` to `git apply` in one",
                    source.repo->name);

    g_autoptr(GByteArray) patch = what_is_missing(&source, error);

    if (patch == NULL ||
        (patch->len > 0 && (result = apply(source.repo->path, patch, error)) == NULL))
        return EXIT_INCOMPLETE;
    if (result != NULL && result->outcome != WRITE_RESULT__OUTCOME__DONE)
        return fail_as_unfit(&source, result, error);
    if (cli->json)
        output_json(json_pack("{sb}", "applied", patch->len > 0));
    else if (result != NULL)
        output(STYLE_PLAIN, "%sIt is in your working tree, uncommitted.\n", result->reason);
    else
        output(STYLE_PLAIN, "There is nothing that your working tree lacks.\n");
    return EXIT_OK;
}

const CliVerb verb_apply = {
    .name = "apply",
    .arguments = "[TASK]",
    .summary = "Put a task's latest attempt, or all delivered work, in your working tree",
    .example = "apply parse-dates",
    .group = VERB_DECIDE,
    .max_arguments = 1,
    .options = options,
    .run = run,
};
