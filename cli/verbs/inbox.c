#include "base/list.h"
#include "store/tasks.h"
#include "verb.h"

static gboolean
gather(Cli *cli, json_t *needs_you, json_t *for_a_person, GError **error)
{
    g_autoptr(Txn) txn = cli_read(cli, error);

    if (txn == NULL)
        return FALSE;

    const GPtrArray *tasks = tasks_in(txn, TASK__STATE__NEEDS_YOU, 0);
    const GPtrArray *alerts = txn_all(txn, alert);

    FOR_EACH (Task, task, tasks) {
        json_t *entry = describe_task(task);

        json_object_set_new(entry, "task", json_text(task->id));
        json_array_append_new(needs_you, entry);
    }
    FOR_EACH (Alert, alert, alerts)
        if (alert->kind == ALERT__KIND__PERSON)
            json_array_append_new(for_a_person, json_from_message(alert));
    return txn_check(txn, error);
}

static void
print(const json_t *needs_you, const json_t *alerts)
{
    for (gsize i = 0; i < json_array_size(needs_you); i++) {
        const json_t *task = json_array_get(needs_you, i);

        output(STYLE_BOLD, "%s: %s\n", json_get_text(task, "id"), json_get_text(task, "title"));
        output(STYLE_PLAIN, "  %s\n", json_get_text(task, "reason"));
        output(STYLE_WARN, "  %s\n\n", json_get_text(task, "command"));
    }
    for (gsize i = 0; i < json_array_size(alerts); i++) {
        const json_t *alert = json_array_get(alerts, i);

        output(STYLE_BAD, "%s: ", json_get_text(alert, "subject"));
        output(STYLE_PLAIN, "%s\n", json_get_text(alert, "message"));
    }
    if (json_array_size(needs_you) + json_array_size(alerts) == 0)
        output(STYLE_PLAIN, "Nothing needs you.\n");
}

static int
run(Cli *cli, char **arguments G_GNUC_UNUSED, GError **error)
{
    g_autoptr(json_t) needs_you = json_array();
    g_autoptr(json_t) alerts = json_array();

    if (cli_has_state(cli) && !gather(cli, needs_you, alerts, error))
        return EXIT_INCOMPLETE;
    if (cli->json)
        output_json(json_pack("{sO sO}", "needs_you", needs_you, "alerts", alerts));
    else
        print(needs_you, alerts);
    return EXIT_OK;
}

const CliVerb verb_inbox = {
    .name = "inbox",
    .summary = "List what needs you, each with the command that settles it",
    .example = "inbox",
    .group = VERB_DECIDE,
    .run = run,
};
