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

static gboolean
apply_to_task(Txn *txn, const Config *config, const char *id, const Input *input, Reply *reply,
              GError **error)
{
    const Task *task = tasks_apply(txn, config, id, input, error);

    if (task == NULL)
        return FALSE;
    if (!task_is_final(task))
        intake_mark_stale(txn, task->brief->repo);
    pb_setf(&reply->message, "%s: %s", task->id, task_state_words(task));
    return TRUE;
}

static gboolean
apply_users_decision(Txn *txn, const Config *config, const Command *command, Reply *reply,
                     GError **error)
{
    const Task *task = txn_get(txn, task, command->task);
    g_autofree char *notes = NULL;
    Input input = INPUT__INIT;

    switch (command->verb) {
    case COMMAND__VERB__APPROVE:
        if (task != NULL && !text_is_empty(command->attempt) &&
            (task->attempt == NULL || !g_str_equal(task->attempt->commit, command->attempt)))
            return fail(error, ERROR_INVALID, "%s's change is no longer the one that you saw",
                        task->id);
        if (task != NULL && task->wait == WAIT__DECISION) {
            pb_setf(&reply->message, "%s: the board's decision is approved", task->id);
            return decider_approve(txn, config, task, error);
        }
        input.kind = INPUT__KIND__APPROVE;
        break;
    case COMMAND__VERB__RETRY:
        input.kind = INPUT__KIND__RETRY;
        input.reason = "you asked for another try";
        break;
    case COMMAND__VERB__ANSWER:
        input.kind = INPUT__KIND__ANSWER;
        input.reason = "you answered";
        input.notes = notes = g_strconcat("## The user's answer\n\n", command->text, NULL);
        break;
    default:
        input.kind = INPUT__KIND__CANCEL;
        input.reason = (char *)text_or(command->text, "you cancelled it");
    }
    return apply_to_task(txn, config, command->task, &input, reply, error);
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

    if (!apply_to_task(txn, config, first->id, &input, reply, error))
        return FALSE;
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

    /* The failed transaction is discarded with its partial writes. A second one stores the refusal.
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
