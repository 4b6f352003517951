#include "adding.h"

#include "base/list.h"
#include "landed.h"
#include "output.h"
#include "task/order.h"
#include "task/task.h"
#include "verb.h"

gboolean
adding_check(Cli *cli, const GPtrArray *briefs, GError **error)
{
    return cli_has_state(cli) ||
           order_check((Brief *const *)briefs->pdata, briefs->len, NULL, NULL, error);
}

static gboolean
is_known(gpointer txn, const char *id)
{
    return txn_get(txn, task, id) != NULL;
}

Reply *
adding_send(Cli *cli, const Command *command, const Config *config, const GPtrArray *briefs,
            GError **error)
{
    Store *store = adding_check(cli, briefs, error) ? cli_store(cli, error) : NULL;

    if (store == NULL)
        return NULL;

    g_autoptr(Txn) txn = txn_begin(store);
    g_autoptr(GPtrArray) sent = g_ptr_array_new_with_free_func(pb_free);

    FOR_EACH (Brief, brief, briefs)
        g_ptr_array_add(sent, pb_copy(brief));

    /* Git remembers what a store that was lost has forgotten. */
    g_autoptr(GPtrArray) landed = landed_set_aside(config, sent, is_known, txn, error);
    Command filled = *command;

    filled.config = (Config *)config;
    filled.briefs = (Brief **)sent->pdata;
    filled.n_briefs = sent->len;

    Reply *reply = landed != NULL ? cli_call(cli, &filled, error) : NULL;

    for (guint i = 0; reply != NULL && i < landed->len; i++) {
        Reply__Added *added = pb_new(reply__added);

        pb_set(&added->task, ((const Brief *)landed->pdata[i])->id);
        added->outcome = REPLY__ADDED__OUTCOME__DONE;
        added->state = TASK__STATE__LANDED;
        pb_append(reply, added, added);
    }
    return reply;
}

void
adding_print(const Reply *reply)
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
adding_run(Cli *cli, const GPtrArray *briefs, gboolean reserve, GError **error)
{
    Command command = COMMAND__INIT;

    command.verb = COMMAND__VERB__ADD;
    command.reserve = reserve;

    pb_autofree Reply *reply = adding_send(cli, &command, cli->config, briefs, error);

    if (reply == NULL)
        return EXIT_USAGE;
    if (cli->json) {
        g_autoptr(json_t) whole = json_from_message(reply);

        output_json(json_pack("{sO}", "added", json_object_get(whole, "added")));
        return EXIT_FINE;
    }
    adding_print(reply);
    if (!cli_is_working(cli))
        output(STYLE_DIM, "Nothing is running: `nightshift run` works on them.\n");
    return EXIT_FINE;
}
