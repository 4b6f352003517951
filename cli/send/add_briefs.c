/*
 * The board decides what becomes of each brief. It may run on another machine and must not block,
 * so the facts that it needs from git and from the user's files are gathered here and sent along.
 */
#include "send/add_briefs.h"

#include "base/list.h"
#include "output.h"
#include "send/identity.h"
#include "store/tasks.h"
#include "task/order.h"
#include "verb.h"

/* Adds `briefs` to `command`, and fills in its `moved`. */
static void
attach_briefs(Command *command, Txn *txn, const GPtrArray *briefs)
{
    FOR_EACH (Brief, brief, briefs) {
        const Brief *earlier = tasks_brief(txn, brief->id);

        pb_append(command, briefs, pb_copy(brief));
        if (earlier == NULL || g_str_equal(earlier->text, brief->text))
            continue;

        g_autofree char *theirs = identity_real_file(earlier), *ours = identity_real_file(brief);

        if (theirs == NULL || g_strcmp0(theirs, ours) == 0)
            pb_append(command, moved, g_strdup(brief->id));
    }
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
    if (!identity_resolve(txn, cli->config, briefs, command, error))
        return FALSE;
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
    if (!identity_resolve(txn, config, briefs, filled, error))
        return NULL;
    attach_briefs(filled, txn, briefs);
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
