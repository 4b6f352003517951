#include "command_handler.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "decider.h"
#include "dependencies.h"
#include "intake.h"
#include "night.h"
#include "store/alerts.h"
#include "store/nights.h"
#include "store/tasks.h"
#include "task/describe.h"

#define REPLIES "replies"
#define REPLY_KEPT_MS HOUR_MS

typedef struct {
    Service *service;
    const Command *command;
    const char *refusal;
    Reply *reply;
} ReceivedCommand;

static const Task *
apply_to_task(Txn *txn, const Config *config, const char *id, const Input *input, GError **error)
{
    const Task *task = tasks_apply(txn, config, id, input, error);

    if (task != NULL && !task_is_final(task))
        intake_mark_stale(txn, task->brief->repo);
    return task;
}

static gboolean
check_unchanged(const Task *task, const Command *command, GError **error)
{
    g_autofree char *mark = task != NULL && !text_is_empty(command->shown) ? task_mark(task) : NULL;

    return mark == NULL || g_str_equal(mark, command->shown) ||
           fail(error, ERROR_INVALID, "%s has changed since you saw it, so nothing was done",
                task->id);
}

/* What the user wrote goes in the baton, whichever way they decided. */
static char *
notes_for(const Task *task, const Command *command)
{
    const gboolean asked = task != NULL && task->state == TASK__STATE__NEEDS_YOU;

    if (text_is_empty(command->text) || command->verb == COMMAND__VERB__CANCEL)
        return NULL;
    return g_strconcat(command->verb != COMMAND__VERB__ANSWER ? "## The user's note"
                       : asked                                ? "## The user's answer"
                                                              : "## A message from the user",
                       "\n\n", command->text, NULL);
}

static void
confirm(Reply *reply, const char *done, const Task *task)
{
    if (task->state == TASK__STATE__CANCELLED)
        pb_setf(&reply->message, "%s is cancelled", task->id);
    else if (task->state == TASK__STATE__WORKING)
        pb_setf(&reply->message, "%s starts again with your message and its work so far", task->id);
    else
        pb_setf(&reply->message, "%s, and %s %s", done, task->id, task_place_words(task));
}

static gboolean
apply_users_decision(Txn *txn, const Config *config, const Command *command, Reply *reply,
                     GError **error)
{
    static const struct {
        Input__Kind kind;
        const char *reason;
    } decisions[] = {
        [COMMAND__VERB__APPROVE] = { INPUT__KIND__APPROVE, "you approved it" },
        [COMMAND__VERB__RETRY] = { INPUT__KIND__RETRY, "you asked for another try" },
        [COMMAND__VERB__ANSWER] = { INPUT__KIND__ANSWER, "you answered" },
        [COMMAND__VERB__CANCEL] = { INPUT__KIND__CANCEL, "you cancelled it" },
    };
    const Task *task = txn_get(txn, task, command->task);
    g_autofree char *notes = notes_for(task, command);
    Input input = INPUT__INIT;

    if (!check_unchanged(task, command, error))
        return FALSE;
    if (command->verb == COMMAND__VERB__APPROVE && task != NULL && task->wait == WAIT__DECISION) {
        pb_setf(&reply->message, "%s: the board's decision is approved", task->id);
        tasks_note(txn, task->id, notes);
        return decider_approve(txn, config, task, error);
    }
    input.kind = decisions[command->verb].kind;
    input.reason = (char *)decisions[command->verb].reason;
    input.notes = notes;
    if (input.kind == INPUT__KIND__CANCEL)
        input.reason = (char *)text_or(command->text, input.reason);
    if ((task = apply_to_task(txn, config, command->task, &input, error)) != NULL)
        confirm(reply, input.reason, task);
    return task != NULL;
}

static gboolean
refill(Txn *txn, const Config *config, Reply *reply, GError **error)
{
    const GPtrArray *reserve = tasks_in(txn, TASK__STATE__RESERVE, 1);
    Input input = INPUT__INIT;

    if (reserve->len == 0)
        return fail(error, ERROR_INVALID, "the reserve is empty");
    input.kind = INPUT__KIND__REFILL;
    input.reason = "taken from the reserve for an idle lane";

    const Task *first = reserve->pdata[0];

    if (apply_to_task(txn, config, first->id, &input, error) == NULL)
        return FALSE;
    pb_setf(&reply->message, "%s is out of the reserve", first->id);
    dependencies_release(txn, config, first);
    return TRUE;
}

static gboolean
dispatch(Txn *txn, const ReceivedCommand *received, const Config *config, GError **error)
{
    const Command *command = received->command;

    switch (command->verb) {
    case COMMAND__VERB__CONFIGURE:
        if (command->config == NULL && !text_is_empty(command->text))
            alerts_open(txn, ALERT__KIND__PERSON, "config", "nightshift.yml",
                        "%s; the last good config stays in force", command->text);
        return TRUE;
    case COMMAND__VERB__BEGIN:
        if (!night_begin(txn, service_store(received->service), config, command->night, error))
            return FALSE;
        G_GNUC_FALLTHROUGH;
    case COMMAND__VERB__ADD:
        return intake_add(txn, config, command, received->reply, error);
    case COMMAND__VERB__DRAIN:
        nights_drain(txn, command->text);
        return TRUE;
    case COMMAND__VERB__END:
        night_end(txn, command->text);
        return TRUE;
    case COMMAND__VERB__PAUSE:
    case COMMAND__VERB__RESUME:
        return night_pause(txn, command->verb == COMMAND__VERB__PAUSE, received->reply, error);
    case COMMAND__VERB__REVIVED:
        txn_emit(txn, EVENT_SERVICE_LOST, command->text, "died");
        return TRUE;
    case COMMAND__VERB__REFILL:
        return refill(txn, config, received->reply, error);
    case COMMAND__VERB__APPROVE:
    case COMMAND__VERB__RETRY:
    case COMMAND__VERB__ANSWER:
    case COMMAND__VERB__CANCEL:
        return apply_users_decision(txn, config, command, received->reply, error);
    default:
        return fail(error, ERROR_INVALID, "this board does not know that command; upgrade it");
    }
}

static gboolean
apply_command(Txn *txn, const ReceivedCommand *received, GError **error)
{
    const Config *offered = received->command->config;

    if (offered != NULL && !intake_configure(txn, offered, error))
        return FALSE;

    const Config *config = txn_get(txn, config, STORE_CURRENT);

    if (config == NULL)
        return fail(error, ERROR_INVALID, "there are no tasks here yet");
    return dispatch(txn, received, config, error);
}

static gboolean
apply_and_reply(Txn *txn, gpointer data, GError **error)
{
    ReceivedCommand *received = data;
    const char *id = received->command->id;

    pb_set_message(&received->reply, txn_get(txn, reply, id));
    if (received->reply != NULL)
        return TRUE;

    received->reply = pb_new(reply);
    received->reply->at = txn_now(txn);
    pb_set(&received->reply->id, id);
    pb_set(&received->reply->error, received->refusal);
    if (received->refusal == NULL && !apply_command(txn, received, error))
        return FALSE;
    txn_put(txn, id, received->reply);
    txn_index(txn, REPLIES, id, txn_now(txn));
    return TRUE;
}

static void
on_command(gpointer service, gconstpointer command)
{
    ReceivedCommand received = { service, command };
    g_autoptr(GError) error = NULL;

    if (!service_leads(service) || text_is_empty(received.command->id))
        return;

    gboolean answered = store_transact(service_store(service), apply_and_reply, &received, &error);

    /*
     * The failed transaction is discarded with its partial writes. A second one stores the refusal.
     */
    if (error_is(error, ERROR_INVALID) || error_is(error, ERROR_FAILED)) {
        received.refusal = error->message;
        answered = service_transact(service, apply_and_reply, &received);
    }
    if (answered)
        bus_publish(service_bus(service), received.reply);
    if (error != NULL)
        g_message("%s: %s", pb_enum_name(command__verb, received.command->verb), error->message);
    pb_free(received.reply);
}

void
command_handler_start(Service *service)
{
    bus_subscribe(service_bus(service), PB_TYPE(command), on_command, service);
}

static gboolean
expire_replies(Txn *txn, gpointer data G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    const GPtrArray *replies = txn_list(txn, reply, REPLIES, 0, 0);

    FOR_EACH (Reply, reply, replies) {
        if (txn_now(txn) - reply->at < REPLY_KEPT_MS)
            break;
        txn_unindex(txn, REPLIES, reply->id);
        txn_delete(txn, reply, reply->id);
    }
    return TRUE;
}

void
command_handler_expire_replies(Service *service)
{
    service_transact(service, expire_replies, NULL);
}
