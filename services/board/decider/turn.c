/*
 * A turn has items, and an item has members: one alert, or tasks that failed for the same cause.
 * Members can change while the agent thinks, so each decision is checked against the member's
 * present state, and refused if it has moved on. A member left undecided gets one more turn.
 */
#include "turn.h"

#include "act.h"
#include "base/list.h"
#include "base/text.h"
#include "decision/answer.h"
#include "evidence.h"
#include "items.h"
#include "store/runs.h"

#include <string.h>

#define TURNS_KEPT 200
#define LONGEST_RAW (64 * 1024)
#define LONGEST_FAILURE 300

static const char instructions[] = {
#include "decider/prompt.md.inc"
};

static char *
turn_id(guint number)
{
    return g_strdup_printf("turn-%u", number);
}

void
turn_begin(const DeciderContext *context, const GPtrArray *tasks, const GPtrArray *alerts)
{
    const PromptsConfig *prompts = context->config->roles->prompts;
    pb_autofree Turn *turn = pb_new(turn);
    pb_autofree Run *run = pb_new(run);

    turn->number = ++context->docket->turns;
    turn->id = turn_id(turn->number);
    turn->started_at = txn_now(context->txn);
    items_gather(turn, tasks, alerts, context->config->board->items);
    txn_put(context->txn, turn->id, turn);
    pb_set(&context->docket->turn, turn->id);
    if (turn->number > TURNS_KEPT) {
        g_autofree char *oldest = turn_id(turn->number - TURNS_KEPT);

        txn_delete(context->txn, turn, oldest);
    }

    run->role = RUN__ROLE__BOARD;
    run->input = evidence_for(context, turn);
    run->timeout_ms = context->config->board->turn_timeout_ms;
    pb_set(&run->id, turn->id);
    pb_set(&run->prompt, text_or(prompts != NULL ? prompts->board : NULL, instructions));
    runs_queue(context->txn, run);
    txn_emit(context->txn, EVENT_RUN_QUEUED, run->id, "a board turn with %zu item%s", turn->n_items,
             text_plural(turn->n_items));
}

/* A member that still awaits its decision: one of `task` and `alert` is set. */
typedef struct {
    const Item *item;
    const Item__Member *member;
    const Task *task;
    const Alert *alert;
    char *refusal; /* of the decision that named it, if one did */
} OpenMember;

static void
open_free(gpointer open)
{
    g_free(((OpenMember *)open)->refusal);
    g_free(open);
}

static GPtrArray *
open_members(const DeciderContext *context, const Turn *turn)
{
    GPtrArray *members = g_ptr_array_new_with_free_func(open_free);

    for (gsize i = 0; i < turn->n_items; i++) {
        for (gsize j = 0; j < turn->items[i]->n_members; j++) {
            OpenMember open = { turn->items[i], turn->items[i]->members[j] };

            if (open.item->is_alert)
                open.alert = context_alert(context, open.member);
            else
                open.task = context_task(context, open.member);
            if (open.task != NULL || open.alert != NULL)
                g_ptr_array_add(members, g_memdup2(&open, sizeof open));
        }
    }
    return members;
}

gboolean
turn_is_wanted(const DeciderContext *context, const Turn *turn)
{
    g_autoptr(GPtrArray) members = open_members(context, turn);

    return members->len > 0;
}

static void
close_turn(const DeciderContext *context, Turn *turn)
{
    Event *event = txn_emit(context->txn, EVENT_TURN_END, turn->id, "%s", turn->failure);

    event->notable = !text_is_empty(turn->failure);
    if (!event->notable)
        pb_setf(&event->message, "%u applied, %u refused, %u noise", turn->applied, turn->refused,
                turn->noise);
    txn_put(context->txn, turn->id, turn);
    runs_remove(context->txn, turn->id);
    pb_set(&context->docket->turn, "");
}

static void
set_failure(Turn *turn, const char *why)
{
    g_autofree char *line = text_one_line(why, LONGEST_FAILURE);

    pb_set(&turn->failure, line);
}

void
turn_withdraw(const DeciderContext *context, Turn *turn, const char *why)
{
    pb_setf(&turn->failure, "withdrawn: %s", why);
    close_turn(context, turn);
}

/* What the board does when it has no agent: it retries a task, and leaves an alert alone. */
static void
decide_without_agent(const DeciderContext *context, const OpenMember *open, const char *reason)
{
    act_by_rule(context, open->task, open->alert,
                open->task != NULL ? DECISION__ACTION__RETRY : DECISION__ACTION__PASS, reason);
}

void
turn_leave_to_rules(const DeciderContext *context, Turn *turn, const char *why)
{
    g_autoptr(GPtrArray) members = open_members(context, turn);

    set_failure(turn, why);

    g_autofree char *reason =
        g_strconcat("the board's agent cannot be asked: ", turn->failure, NULL);

    FOR_EACH (OpenMember, open, members)
        decide_without_agent(context, open, reason);
    close_turn(context, turn);
}

/*
 * Gives an undecided member a second turn, and after that escalates it. If the agent made no
 * decisions at all (`abstained`), the rules decide instead: the work agent is also the board's by
 * default, and may be a script that knows nothing about turns.
 */
static void
send_back(const DeciderContext *context, const OpenMember *open, const char *why,
          gboolean abstained)
{
    Docket__Mark *mark = context_edit_mark(context, open->member->mark);
    g_autofree char *reason = g_strconcat("two turns left it undecided; the last: ", why, NULL);

    if (text_is_empty(mark->returned))
        pb_set(&mark->returned, why);
    else if (abstained)
        decide_without_agent(context, open,
                             "two turns left it undecided, and the agent gives no decisions");
    else
        act_by_rule(context, open->task, open->alert, DECISION__ACTION__ESCALATE, reason);
}

static void
send_back_and_close(const DeciderContext *context, Turn *turn, const GPtrArray *undecided,
                    gboolean abstained)
{
    FOR_EACH (OpenMember, open, undecided)
        send_back(context, open,
                  text_or(open->refusal, text_or(turn->failure, "the answer left it out")),
                  abstained);
    close_turn(context, turn);
}

void
turn_fail(const DeciderContext *context, Turn *turn, const char *why)
{
    g_autoptr(GPtrArray) members = open_members(context, turn);

    set_failure(turn, why);
    send_back_and_close(context, turn, members, FALSE);
}

/* Logs `decision` as refused for `name`, which is its item or one of its tasks. */
static void
refuse(const DeciderContext *context, Turn *turn, const GPtrArray *members, Decision decision,
       const char *name, const char *why)
{
    decision.refused = (char *)why;
    decision.n_tasks = decision.n_tasks > 0;
    decision.tasks = (char **)&name;
    decision.held = FALSE;
    act_log(context, &decision);
    turn->refused++;
    FOR_EACH (OpenMember, open, members)
        if ((g_str_equal(open->item->id, name) || g_str_equal(open->member->id, name)) &&
            open->refusal == NULL)
            open->refusal = decision_describe(&decision);
}

static OpenMember *
find_open(const GPtrArray *members, const char *name, gboolean is_alert)
{
    FOR_EACH (OpenMember, open, members)
        if (is_alert ? open->alert != NULL && g_str_equal(open->item->id, name)
                     : open->task != NULL && g_str_equal(open->member->id, name))
            return open;
    return NULL;
}

static void
decide_alert(const DeciderContext *context, Turn *turn, GPtrArray *members,
             const Decision *decision)
{
    OpenMember *open = find_open(members, decision->item, TRUE);

    if (open == NULL) {
        refuse(context, turn, members, *decision, decision->item, "the alert has cleared");
        return;
    }
    act_log(context, decision);
    act_on_alert(context, decision, open->alert);
    turn->applied++;
    g_ptr_array_remove(members, open);
}

static void
decide_tasks(const DeciderContext *context, Turn *turn, GPtrArray *members, Decision *decision)
{
    g_autoptr(GPtrArray) accepted = g_ptr_array_new();

    decision->held = context->config->board->mode == BOARD_CONFIG__MODE__ATTENDED &&
                     decision->action != DECISION__ACTION__ESCALATE;
    for (gsize i = 0; i < decision->n_tasks; i++) {
        OpenMember *open = find_open(members, decision->tasks[i], FALSE);
        g_autofree char *objection = open ? act_objection(context, decision, open->task) : NULL;

        if (open == NULL || objection != NULL) {
            refuse(context, turn, members, *decision, decision->tasks[i],
                   text_or(objection, "the task has moved on"));
            continue;
        }
        (decision->held ? act_hold_for_user : act_on_task)(context, decision, open->task);
        g_ptr_array_add(accepted, decision->tasks[i]);
        g_ptr_array_remove(members, open);
    }
    if (accepted->len == 0)
        return;

    Decision applied = *decision;

    applied.tasks = (char **)accepted->pdata;
    applied.n_tasks = accepted->len;
    act_log(context, &applied);
    turn->applied++;
}

void
turn_conclude(const DeciderContext *context, Turn *turn, const Run *run)
{
    gsize raw_size = strlen(run->raw);

    pb_set(&turn->raw, run->raw + (raw_size > LONGEST_RAW ? raw_size - LONGEST_RAW : 0));
    if (!text_is_empty(run->failure) || strlen(run->answer) > TURN_ANSWER_MOST_BYTES) {
        turn_fail(context, turn, text_or(run->failure, "its answer is larger than 256 KiB"));
        return;
    }
    pb_set(&turn->answer, run->answer);

    g_autoptr(TurnAnswer) answer = turn_answer_read(turn);
    g_autoptr(GPtrArray) members = open_members(context, turn);

    turn->noise = answer->noise;
    pb_set(&turn->failure, answer->problem);
    FOR_EACH (Decision, decision, answer->decisions) {
        if (!text_is_empty(decision->refused))
            refuse(context, turn, members, *decision, decision->item, decision->refused);
        else if (decision->n_tasks == 0)
            decide_alert(context, turn, members, decision);
        else
            decide_tasks(context, turn, members, decision);
    }
    if (*answer->question != '\0') {
        FOR_EACH (OpenMember, open, members)
            act_by_rule(context, open->task, open->alert, DECISION__ACTION__ESCALATE,
                        answer->question);
        g_ptr_array_set_size(members, 0);
    }
    send_back_and_close(context, turn, members, answer->abstains);
}
