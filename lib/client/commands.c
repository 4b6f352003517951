#include "client/commands.h"

#include "base/backoff.h"
#include "base/error.h"
#include "base/text.h"

#define FIRST_REPEAT_MS 10
#define SLOWEST_REPEAT_MS 1000
/* Long enough for a board that froze to be replaced. */
#define REPLY_TIMEOUT_MS (30 * SECOND_MS)

struct Commands {
    Bus *bus;
    GHashTable *pending; /* id → Pending */
};

typedef struct {
    Commands *commands;
    Command *command;
    CommandDone done;
    gpointer data;
    guint timer, repeats;
    gint64 waited_ms;
} PendingCommand;

typedef struct {
    gboolean ended;
    Reply *reply;
    GError **error;
} BlockingCall;

static void
pending_free(gpointer data)
{
    PendingCommand *pending = data;

    g_clear_handle_id(&pending->timer, g_source_remove);
    pb_free(pending->command);
    g_free(pending);
}

static void
finish(PendingCommand *pending, const Reply *reply, const GError *error)
{
    g_hash_table_steal(pending->commands->pending, pending->command->id);
    if (pending->done != NULL)
        pending->done(pending->data, error == NULL ? reply : NULL, error);
    pending_free(pending);
}

static gboolean
publish(gpointer data)
{
    PendingCommand *pending = data;
    g_autoptr(GError) error = NULL;

    pending->timer = 0;
    if (pending->waited_ms >= REPLY_TIMEOUT_MS) {
        fail(&error, ERROR_UNAVAILABLE, "the board does not answer; see `nightshift logs board`");
        finish(pending, NULL, error);
        return G_SOURCE_REMOVE;
    }
    bus_publish(pending->commands->bus, pending->command);

    const gint64 pause_ms = backoff_delay(FIRST_REPEAT_MS, pending->repeats++, SLOWEST_REPEAT_MS);

    pending->timer = g_timeout_add(pause_ms, publish, pending);
    pending->waited_ms += pause_ms;
    return G_SOURCE_REMOVE;
}

static void
on_reply(gpointer data, gconstpointer message)
{
    const Reply *reply = message;
    PendingCommand *pending = g_hash_table_lookup(((Commands *)data)->pending, reply->id);
    g_autoptr(GError) refusal = NULL;

    if (!text_is_empty(reply->error))
        fail(&refusal, ERROR_INVALID, "%s", reply->error);
    if (pending != NULL)
        finish(pending, reply, refusal);
}

Commands *
commands_new(Bus *bus)
{
    Commands *commands = g_new(Commands, 1);

    commands->bus = bus;
    commands->pending = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, pending_free);
    bus_subscribe(bus, PB_TYPE(reply), on_reply, commands);
    return commands;
}

void
commands_free(Commands *commands)
{
    if (commands == NULL)
        return;
    g_hash_table_unref(commands->pending);
    g_free(commands);
}

void
commands_send(Commands *commands, const Command *command, CommandDone done, gpointer data)
{
    PendingCommand *pending = g_new(PendingCommand, 1);

    *pending = (PendingCommand){ commands, pb_copy(command), done, data };
    if (text_is_empty(command->id)) {
        g_autofree char *id = g_uuid_string_random();

        pb_set(&pending->command->id, id);
    }
    g_hash_table_replace(commands->pending, pending->command->id, pending);
    publish(pending);
}

static void
end_call(gpointer data, const Reply *reply, const GError *error)
{
    BlockingCall *call = data;

    call->ended = TRUE;
    call->reply = pb_copy(reply);
    if (error != NULL)
        g_propagate_error(call->error, g_error_copy(error));
}

Reply *
commands_call(Commands *commands, const Command *command, GError **error)
{
    BlockingCall call = { .error = error };

    commands_send(commands, command, end_call, &call);
    while (!call.ended)
        g_main_context_iteration(NULL, TRUE);
    return call.reply;
}
