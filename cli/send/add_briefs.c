#include "send/add_briefs.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "landed.h"
#include "output.h"
#include "task/order.h"
#include "task/task.h"
#include "userfile.h"
#include "verb.h"

gboolean
add_briefs_precheck(Cli *cli, const GPtrArray *briefs, GError **error)
{
    return cli_has_state(cli) ||
           order_check((Brief *const *)briefs->pdata, briefs->len, NULL, NULL, error);
}

/* The file that it was read from, or NULL if there is none, or is none any more. */
static char *
file_of(const Brief *brief)
{
    g_autoptr(GRegex) place = g_regex_new("(:[0-9]+| \\(story [0-9]+\\))$", G_REGEX_RAW, 0, NULL);
    g_autofree char *path = g_regex_replace_literal(place, brief->source, -1, 0, "", 0, NULL);

    return g_path_is_absolute(path) && g_file_test(path, G_FILE_TEST_IS_REGULAR)
               ? userfile_real(path, NULL)
               : NULL;
}

gboolean
adding_check_files(Txn *txn, const GPtrArray *briefs, GError **error)
{
    FOR_EACH (Brief, brief, briefs) {
        const Task *task = txn_get(txn, task, brief->id);

        if (task == NULL || task->started || task_is_final(task) || task_needs_no_agent(task) ||
            !text_is_empty(brief->commit) || g_str_equal(task->brief->text, brief->text))
            continue;

        g_autofree char *theirs = file_of(task->brief);
        g_autofree char *ours = file_of(brief);

        if (theirs != NULL && g_strcmp0(theirs, ours) != 0)
            return fail(error, ERROR_INVALID,
                        "%s: the task '%s' is already there, from %s; give this one another id or "
                        "other words, or cancel that one",
                        brief->source, brief->id, task->brief->source);
    }
    return TRUE;
}

static gboolean
is_known(gpointer txn, const char *id)
{
    return txn_get(txn, task, id) != NULL;
}

Reply *
add_briefs_send(Cli *cli, const Command *command, const Config *config, const GPtrArray *briefs,
                GError **error)
{
    Store *store = add_briefs_precheck(cli, briefs, error) ? cli_store(cli, error) : NULL;

    if (store == NULL)
        return NULL;

    g_autoptr(Txn) txn = txn_begin(store);
    g_autoptr(GPtrArray) sent = g_ptr_array_new_with_free_func(pb_free);

    if (!adding_check_files(txn, briefs, error))
        return NULL;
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
