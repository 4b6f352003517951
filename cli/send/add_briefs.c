/*
 * The board decides what becomes of each brief. It may run on another machine and must not block,
 * so the facts that it needs from git and from the user's files are gathered here and sent along.
 */
#include "send/add_briefs.h"

#include "base/list.h"
#include "output.h"
#include "receipt/history.h"
#include "receipt/receipt.h"
#include "store/tasks.h"
#include "task/order.h"
#include "userfile.h"
#include "verb.h"

/* The brief's file with links resolved; NULL if it has none, or the file is gone. */
static char *
real_file(const Brief *brief)
{
    g_autofree char *path = brief_file(brief, NULL);

    return path != NULL && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? userfile_real(path, NULL)
                                                                     : NULL;
}

/* Adds `briefs` to `command`, and fills in its `moved`. */
static void
attach_briefs(Command *command, Txn *txn, const GPtrArray *briefs)
{
    FOR_EACH (Brief, brief, briefs) {
        const Brief *earlier = tasks_brief(txn, brief->id);

        pb_append(command, briefs, pb_copy(brief));
        if (earlier == NULL || g_str_equal(earlier->text, brief->text))
            continue;

        g_autofree char *theirs = real_file(earlier), *ours = real_file(brief);

        if (theirs == NULL || g_strcmp0(theirs, ours) == 0)
            pb_append(command, moved, g_strdup(brief->id));
    }
}

/* Reverted work counts too, so that it is not done again unless the user asks. */
static gboolean
is_in(const History *history, const Brief *brief)
{
    const HistoryEntry *entry = history_find(history, brief->id);
    g_autofree char *digest = receipt_brief_digest(brief);

    return entry != NULL && g_str_equal(entry->receipt->brief, digest);
}

/* Fills in the command's `in_history`. Git runs only if some brief is not a task yet. */
static gboolean
search_history(Command *command, Txn *txn, const RepoConfig *repo, GError **error)
{
    g_autoptr(History) target = NULL;
    g_autoptr(History) deliveries = NULL;

    for (gsize i = 0; i < command->n_briefs; i++) {
        const Brief *brief = command->briefs[i];

        if (tasks_brief(txn, brief->id) != NULL ||
            (*brief->repo != '\0' && !g_str_equal(brief->repo, repo->name)))
            continue;
        if (target == NULL && ((target = history_of_target(repo, error)) == NULL ||
                               (deliveries = history_of_deliveries(repo, error)) == NULL))
            return FALSE;
        if (is_in(target, brief) || is_in(deliveries, brief))
            pb_append(command, in_history, g_strdup(brief->id));
    }
    return TRUE;
}

gboolean
add_briefs_precheck(Cli *cli, const GPtrArray *briefs, GError **error)
{
    return cli_has_state(cli) || add_briefs_dry_run(cli, briefs, error);
}

gboolean
add_briefs_dry_run(Cli *cli, const GPtrArray *briefs, GError **error)
{
    g_autoptr(Txn) txn = cli_read_existing(cli);
    pb_autofree Command *command = pb_new(command);

    if (txn == NULL)
        return order_check((Brief *const *)briefs->pdata, briefs->len, NULL, NULL, error);
    attach_briefs(command, txn, briefs);
    return tasks_check_briefs(txn, command, error);
}

Reply *
add_briefs_send(Cli *cli, const Command *command, const Config *config, const GPtrArray *briefs,
                GError **error)
{
    g_autoptr(Txn) txn = add_briefs_precheck(cli, briefs, error) ? cli_read(cli, error) : NULL;
    pb_autofree Command *filled = pb_copy(command);

    if (txn == NULL)
        return NULL;
    filled->config = pb_copy(config);
    attach_briefs(filled, txn, briefs);
    for (gsize i = 0; i < config->n_repos; i++)
        if (!search_history(filled, txn, config->repos[i], error))
            return NULL;
    return cli_call(cli, filled, error);
}

void
add_briefs_print(const Reply *reply)
{
    static const struct {
        Style style;
        const char *label;
    } outcomes[] = {
        [REPLY__ADDED__OUTCOME__NEW] = { STYLE_GOOD, "new" },
        [REPLY__ADDED__OUTCOME__CHANGED] = { STYLE_WARN, "changed" },
        [REPLY__ADDED__OUTCOME__SAME] = { STYLE_DIM, "unchanged" },
        [REPLY__ADDED__OUTCOME__DONE] = { STYLE_DIM, "already done" },
        [REPLY__ADDED__OUTCOME__STARTED] = { STYLE_WARN, "not changed" },
    };

    for (gsize i = 0; i < reply->n_added; i++) {
        const Reply__Added *added = reply->added[i];

        output(outcomes[added->outcome].style, "%-13s", outcomes[added->outcome].label);
        output(STYLE_PLAIN, "%s", added->task);
        output(added->differs ? STYLE_WARN : STYLE_DIM, " (%s%s)\n", task_state_name(added->state),
               added->differs ? "; too late for an edit, so give the edited brief a new id" : "");
    }
}

int
add_briefs_run(Cli *cli, const GPtrArray *briefs, gboolean reserve, GError **error)
{
    Command command = COMMAND__INIT;

    command.verb = COMMAND__VERB__ADD;
    command.reserve = reserve;

    pb_autofree Reply *reply = add_briefs_send(cli, &command, cli->config, briefs, error);

    if (reply == NULL)
        return EXIT_USAGE;
    if (cli->json) {
        g_autoptr(json_t) whole = json_from_message(reply);

        output_json(json_pack("{sO}", "added", json_object_get(whole, "added")));
        return EXIT_OK;
    }
    add_briefs_print(reply);
    if (!cli_is_working(cli))
        output(STYLE_DIM, "Nothing is running: `nightshift run` works on them.\n");
    return EXIT_OK;
}
