#include "adding.h"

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

Reply *
adding_send(Cli *cli, Command *command, const Config *config, const GPtrArray *briefs,
            GError **error)
{
    command->config = (Config *)config;
    command->briefs = (Brief **)briefs->pdata;
    command->n_briefs = briefs->len;
    return adding_check(cli, briefs, error) ? cli_call(cli, command, error) : NULL;
}

void
adding_print(const Reply *reply)
{
    static const struct {
        Style style;
        const char *label, *remark;
    } outcomes[] = {
        [REPLY__ADDED__OUTCOME__NEW] = { STYLE_GOOD, "new", "" },
        [REPLY__ADDED__OUTCOME__CHANGED] = { STYLE_WARN, "changed", "" },
        [REPLY__ADDED__OUTCOME__SAME] = { STYLE_DIM, "unchanged", "" },
        [REPLY__ADDED__OUTCOME__DONE] = { STYLE_DIM, "already done", "" },
        [REPLY__ADDED__OUTCOME__STARTED] = { STYLE_WARN, "not changed",
                                             "; it has started, so give the edited brief a new id" },
    };

    for (gsize i = 0; i < reply->n_added; i++) {
        const Reply__Added *added = reply->added[i];

        output(outcomes[added->outcome].style, "%-13s", outcomes[added->outcome].label);
        output(STYLE_PLAIN, "%s", added->task);
        output(STYLE_DIM, " (%s%s)\n", task_state_name(added->state),
               outcomes[added->outcome].remark);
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
