#include "moves.h"

#include "base/error.h"
#include "base/text.h"
#include "tickets.h"

static void advance(Moves *moves);

void
moves_clear(Moves *moves)
{
    pb_clear(&moves->config);
    pb_clear(&moves->round);
    g_clear_error(&moves->error);
    moves->move = moves->command = 0;
}

static void
next_move(Moves *moves, const GError *error)
{
    if (error != NULL) {
        g_clear_error(&moves->error);
        moves->error = g_error_copy(error);
    }
    moves->move = error_is(error, ERROR_UNAVAILABLE) ? moves->round->n_moves : moves->move + 1;
    moves->command = 0;
}

static void
on_reply(gpointer data, const Reply *reply G_GNUC_UNUSED, const GError *error)
{
    Moves *moves = data;
    gboolean cancelling = moves->round->moves[moves->move]->brief == NULL;

    /* A task that is landing, or has just finished, cannot be cancelled; that is no fault. */
    if (error == NULL)
        moves->command++;
    else
        next_move(moves, cancelling && error_is(error, ERROR_INVALID) ? NULL : error);
    advance(moves);
}

static gboolean
send_command(Moves *moves, Move *move, GError **error)
{
    Command command = COMMAND__INIT;

    if (move->brief != NULL && moves->config->roles->n_work == 0)
        return fail(error, ERROR_INVALID,
                    "no agent can work on issue #%" G_GUINT64_FORMAT
                    ": install one, or name one under `agents`",
                    move->ticket->issue);
    if (move->brief != NULL && text_is_empty(move->brief->id)) {
        g_autoptr(Txn) txn = txn_begin(service_store(moves->service));

        tickets_name_task(txn, moves->config, move);
        if (!txn_check(txn, error))
            return FALSE;
    }
    if (move->brief != NULL) {
        command.verb = COMMAND__VERB__ADD;
        command.briefs = &move->brief;
        command.n_briefs = 1;
    } else {
        command.verb = COMMAND__VERB__CANCEL;
        command.task = move->cancel[moves->command];
        command.text = move->news;
    }
    commands_send(service_commands(moves->service), &command, on_reply, moves);
    return TRUE;
}

static gboolean
record(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const Move *move = data;

    tickets_put(txn, move->ticket);
    if (!text_is_empty(move->news))
        txn_emit(txn, EVENT_ISSUE, move->ticket->task, "%s", move->news)->notable = TRUE;
    return TRUE;
}

static void
advance(Moves *moves)
{
    while (moves->move < moves->round->n_moves) {
        Move *move = moves->round->moves[moves->move];
        g_autoptr(GError) error = NULL;

        if (moves->command == (move->brief != NULL ? 1 : move->n_cancel))
            store_transact(service_store(moves->service), record, move, &error);
        else if (send_command(moves, move, &error))
            return;
        next_move(moves, error);
    }

    g_autoptr(GError) error = g_steal_pointer(&moves->error);

    moves_clear(moves);
    moves->done(moves->data, error);
}

void
moves_start(Moves *moves, const Config *config, const Round *round)
{
    moves->config = pb_copy(config);
    moves->round = pb_copy(round);
    advance(moves);
}
