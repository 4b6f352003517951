#include "receipt/history.h"
#include "send/add_briefs.h"
#include "task/evidence.h"
#include "verb.h"

static Task *
stored_task(Cli *cli, const char *id)
{
    g_autoptr(Txn) txn = cli_read_existing(cli);

    return txn != NULL ? pb_copy(txn_get(txn, task, id)) : NULL;
}

/* An earlier revert keeps its id if it was cancelled, or has itself been reverted. */
static char *
choose_id(Cli *cli, const History *history, const char *task)
{
    for (guint n = 1;; n++) {
        g_autofree char *id =
            n == 1 ? g_strconcat("revert-", task, NULL) : g_strdup_printf("revert-%s-%u", task, n);
        pb_autofree Task *earlier = stored_task(cli, id);

        if (earlier != NULL ? !task_is_final(earlier) && g_str_equal(earlier->brief->reverts, task)
                            : history_standing(history, id, "", NULL) == STANDING_ABSENT)
            return g_steal_pointer(&id);
    }
}

/* Adds a brief if `history` has the task. */
static gboolean
look_in(Cli *cli, const History *history, const RepoConfig *repo, const char *task, Mode mode,
        GPtrArray *briefs, GError **error)
{
    const HistoryEntry *merge;

    if (history == NULL)
        return FALSE;

    HistoryStanding standing = history_standing(history, task, "", &merge);

    if (standing == STANDING_REVERTED)
        return fail(error, ERROR_INVALID, "%s was already reverted, by %.10s", task,
                    merge->reverted_by);
    if (standing != STANDING_LANDED)
        return TRUE;

    g_autofree char *id = choose_id(cli, history, task);
    Brief *brief = pb_new(brief);

    pb_set(&brief->id, id);
    pb_setf(&brief->title, "Revert \"%s\"", merge->subject);
    pb_setf(&brief->text, "Take out %s, which came with %s.\n", merge->task, merge->commit);
    pb_set(&brief->source, "nightshift revert");
    pb_set(&brief->repo, repo->name);
    pb_set(&brief->reverts, merge->task);
    brief->mode = mode;
    brief->may_remove_tests = TRUE; /* The task's own go with it. */
    g_ptr_array_add(briefs, brief);
    return TRUE;
}

/* Delivered work is taken out of the line that it was delivered on. */
static Mode
delivered_in(Cli *cli, const RepoConfig *repo, const char *id)
{
    pb_autofree Task *task = stored_task(cli, id);

    return (task != NULL ? task->brief->mode : repo->mode) == MODE__BRANCH ? MODE__BRANCH
                                                                           : MODE__DIFF;
}

static gboolean
look_in_repo(Cli *cli, const RepoConfig *repo, const char *task, GPtrArray *briefs, GError **error)
{
    g_autoptr(History) target = history_of_target(repo, error);

    if (!look_in(cli, target, repo, task, MODE__INHERIT, briefs, error))
        return FALSE;
    if (briefs->len > 0)
        return TRUE;

    g_autoptr(History) deliveries = history_of_deliveries(repo, error);

    return look_in(cli, deliveries, repo, task, delivered_in(cli, repo, task), briefs, error);
}

static gboolean
fail_as_not_in_git(Cli *cli, const char *id, GError **error)
{
    pb_autofree Task *task = stored_task(cli, id);

    if (task != NULL && task_needed_no_change(task))
        return fail(error, ERROR_INVALID, "%s needed no change, so there is nothing to revert", id);
    return fail(error, ERROR_INVALID,
                "git shows no landed or delivered task '%s'; `nightshift audit` lists those "
                "that have landed",
                id);
}

static int
run(Cli *cli, char **arguments, GError **error)
{
    const Config *config = cli_config(cli, error);
    g_autoptr(GPtrArray) briefs = g_ptr_array_new_with_free_func(pb_free);

    if (config == NULL)
        return EXIT_USAGE;
    for (gsize i = 0; i < config->n_repos && briefs->len == 0; i++)
        if (!look_in_repo(cli, config->repos[i], arguments[0], briefs, error))
            return EXIT_USAGE;
    if (briefs->len == 0)
        return fail_as_not_in_git(cli, arguments[0], error);
    return add_briefs_run(cli, briefs, FALSE, error);
}

const CliVerb verb_revert = {
    .name = "revert",
    .arguments = "TASK",
    .summary = "Take a landed or delivered task out again, through the gate",
    .example = "revert parse-dates",
    .group = VERB_DECIDE,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = run,
};
