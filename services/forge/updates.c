#include "updates.h"

#include "base/error.h"
#include "base/text.h"
#include "tickets.h"

static void advance(UpdateQueue *updates);

void
updates_clear(UpdateQueue *updates)
{
    pb_clear(&updates->config);
    pb_clear(&updates->result);
    g_clear_error(&updates->error);
    updates->update = updates->command = 0;
}

static void
next_update(UpdateQueue *updates, const GError *error)
{
    if (error != NULL) {
        g_clear_error(&updates->error);
        updates->error = g_error_copy(error);
    }
    updates->update =
        error_is(error, ERROR_UNAVAILABLE) ? updates->result->n_updates : updates->update + 1;
    updates->command = 0;
}

static void
on_reply(gpointer data, const Reply *reply G_GNUC_UNUSED, const GError *error)
{
    UpdateQueue *updates = data;
    gboolean cancelling = updates->result->updates[updates->update]->brief == NULL;

    /* A task that is landing, or has just finished, cannot be cancelled; that is no fault. */
    if (error == NULL)
        updates->command++;
    else
        next_update(updates, cancelling && error_is(error, ERROR_INVALID) ? NULL : error);
    advance(updates);
}

static gboolean
send_command(UpdateQueue *updates, IssueUpdate *update, GError **error)
{
    Command command = COMMAND__INIT;

    if (update->brief != NULL && updates->config->roles->n_work == 0)
        return fail(error, ERROR_INVALID,
                    "no agent can work on issue #%" G_GUINT64_FORMAT
                    ": install one, or name one under `agents`",
                    update->ticket->issue);
    if (update->brief != NULL && text_is_empty(update->brief->id)) {
        g_autoptr(Txn) txn = txn_begin(service_store(updates->service));

        tickets_name_task(txn, updates->config, update);
        if (!txn_check(txn, error))
            return FALSE;
    }
    if (update->brief != NULL) {
        command.verb = COMMAND__VERB__ADD;
        command.briefs = &update->brief;
        command.n_briefs = 1;
    } else {
        command.verb = COMMAND__VERB__CANCEL;
        command.task = update->cancel[updates->command];
        command.text = update->news;
    }
    commands_send(service_commands(updates->service), &command, on_reply, updates);
    return TRUE;
}

static gboolean
record(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const IssueUpdate *update = data;

    tickets_put(txn, update->ticket);
    if (!text_is_empty(update->news))
        txn_emit(txn, EVENT_ISSUE, update->ticket->task, "%s", update->news)->notable = TRUE;
    return TRUE;
}

static void
advance(UpdateQueue *updates)
{
    while (updates->update < updates->result->n_updates) {
        IssueUpdate *update = updates->result->updates[updates->update];
        g_autoptr(GError) error = NULL;

        if (updates->command == (update->brief != NULL ? 1 : update->n_cancel))
            store_transact(service_store(updates->service), record, update, &error);
        else if (send_command(updates, update, &error))
            return;
        next_update(updates, error);
    }

    g_autoptr(GError) error = g_steal_pointer(&updates->error);

    updates_clear(updates);
    updates->done(updates->data, error);
}

void
updates_start(UpdateQueue *updates, const Config *config, const PollResult *result)
{
    updates->config = pb_copy(config);
    updates->result = pb_copy(result);
    advance(updates);
}
