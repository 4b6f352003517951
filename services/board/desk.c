#include "desk.h"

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

#define REPLIES "replies"
#define REPLY_KEPT_MS HOUR_MS

typedef struct {
    Service *service;
    const Command *command;
    const char *refusal;
    Reply *reply;
} Request;

static gboolean
apply_to_task(Txn *txn, const Config *config, const char *id, const Input *input, Reply *reply,
              GError **error)
{
    const Task *task = tasks_apply(txn, config, id, input, error);

    if (task == NULL)
        return FALSE;
    if (!task_is_final(task))
        intake_mark_stale(txn, task->brief->repo);
    pb_setf(&reply->message, "%s: %s", task->id, task_state_name(task->state));
    return TRUE;
}

static gboolean
decide(Txn *txn, const Config *config, const Command *command, Reply *reply, GError **error)
{
    const Task *task = txn_get(txn, task, command->task);
    g_autofree char *notes = NULL;
    Input input = INPUT__INIT;

    switch (command->verb) {
    case COMMAND__VERB__APPROVE:
        if (task != NULL && task->attempt != NULL && !text_is_empty(command->attempt) &&
            !g_str_equal(task->attempt->commit, command->attempt))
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
    dependencies_settle(txn, config, first);
    return TRUE;
}

static gboolean
dispatch(Txn *txn, const Request *request, const Config *config, GError **error)
{
    const Command *command = request->command;

    switch (command->verb) {
    case COMMAND__VERB__CONFIGURE:
        if (command->config == NULL)
            alerts_open(txn, ALERT__KIND__PERSON, "config", "nightshift.yml",
                        "%s; the last good config stays in force", command->text);
        return TRUE;
    case COMMAND__VERB__BEGIN:
        if (!night_begin(txn, service_store(request->service), config, command->night, error))
            return FALSE;
        G_GNUC_FALLTHROUGH;
    case COMMAND__VERB__ADD:
        return intake_add(txn, config, command, request->reply, error);
    case COMMAND__VERB__DRAIN:
        nights_drain(txn, command->text);
        return TRUE;
    case COMMAND__VERB__END:
        night_end(txn, command->text);
        return TRUE;
    case COMMAND__VERB__PAUSE:
    case COMMAND__VERB__RESUME:
        return night_pause(txn, command->verb == COMMAND__VERB__PAUSE, request->reply, error);
    case COMMAND__VERB__REVIVED:
        txn_emit(txn, EVENT_SERVICE_LOST, command->text, "died");
        return TRUE;
    case COMMAND__VERB__REFILL:
        return refill(txn, config, request->reply, error);
    case COMMAND__VERB__APPROVE:
    case COMMAND__VERB__RETRY:
    case COMMAND__VERB__ANSWER:
    case COMMAND__VERB__CANCEL:
        return decide(txn, config, command, request->reply, error);
    default:
        return fail(error, ERROR_INVALID, "this board does not know that command; upgrade it");
    }
}

static gboolean
obey(Txn *txn, const Request *request, GError **error)
{
    const Config *offered = request->command->config;

    if (offered != NULL && !intake_configure(txn, offered, error))
        return FALSE;

    const Config *config = txn_get(txn, config, STORE_CURRENT);

    if (config == NULL)
        return fail(error, ERROR_INVALID, "there are no tasks here yet");
    return dispatch(txn, request, config, error);
}

static gboolean
answer(Txn *txn, gpointer data, GError **error)
{
    Request *request = data;
    const char *id = request->command->id;

    pb_set_message(&request->reply, txn_get(txn, reply, id));
    if (request->reply != NULL)
        return TRUE;

    request->reply = pb_new(reply);
    request->reply->at = txn_now(txn);
    pb_set(&request->reply->id, id);
    pb_set(&request->reply->error, request->refusal);
    if (request->refusal == NULL && !obey(txn, request, error))
        return FALSE;
    txn_put(txn, id, request->reply);
    txn_index(txn, REPLIES, id, txn_now(txn));
    return TRUE;
}

static void
on_command(gpointer service, gconstpointer command)
{
    Request request = { service, command };
    g_autoptr(GError) error = NULL;

    if (!service_leads(service) || text_is_empty(request.command->id))
        return;

    gboolean answered = store_transact(service_store(service), answer, &request, &error);

    /* A refusal is stored by a transaction of its own, so that nothing half done goes with it. */
    if (error_is(error, ERROR_INVALID) || error_is(error, ERROR_FAILED)) {
        request.refusal = error->message;
        answered = service_transact(service, answer, &request);
    }
    if (answered)
        bus_publish(service_bus(service), request.reply);
    if (error != NULL)
        g_message("%s: %s", pb_enum_name(command__verb, request.command->verb), error->message);
    pb_free(request.reply);
}

void
desk_open(Service *service)
{
    bus_subscribe(service_bus(service), PB_TYPE(command), on_command, service);
}

static gboolean
forget_old_replies(Txn *txn, gpointer data G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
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
desk_forget_old_replies(Service *service)
{
    service_transact(service, forget_old_replies, NULL);
}
