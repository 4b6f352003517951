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
turn_begin(const Sitting *sitting, const GPtrArray *tasks, const GPtrArray *alerts)
{
    const PromptsConfig *prompts = sitting->config->roles->prompts;
    pb_autofree Turn *turn = pb_new(turn);
    pb_autofree Run *run = pb_new(run);

    turn->number = ++sitting->docket->turns;
    turn->id = turn_id(turn->number);
    turn->started_at = txn_now(sitting->txn);
    items_gather(turn, tasks, alerts, sitting->config->board->items);
    txn_put(sitting->txn, turn->id, turn);
    pb_set(&sitting->docket->turn, turn->id);
    if (turn->number > TURNS_KEPT) {
        g_autofree char *oldest = turn_id(turn->number - TURNS_KEPT);

        txn_delete(sitting->txn, turn, oldest);
    }

    run->role = RUN__ROLE__BOARD;
    run->input = evidence_for(sitting, turn);
    run->timeout_ms = sitting->config->board->turn_timeout_ms;
    pb_set(&run->id, turn->id);
    pb_set(&run->prompt, text_or(prompts != NULL ? prompts->board : NULL, instructions));
    runs_queue(sitting->txn, run);
    txn_emit(sitting->txn, EVENT_RUN_QUEUED, run->id, "a board turn with %zu item%s", turn->n_items,
             text_plural(turn->n_items));
}

/* A member that still awaits its decision: one of `task` and `alert` is set. */
typedef struct {
    const Item *item;
    const Item__Member *member;
    const Task *task;
    const Alert *alert;
    char *refusal; /* of the decision that named it, if one did */
} Open;

static void
open_free(gpointer open)
{
    g_free(((Open *)open)->refusal);
    g_free(open);
}

static GPtrArray *
open_members(const Sitting *sitting, const Turn *turn)
{
    GPtrArray *members = g_ptr_array_new_with_free_func(open_free);

    for (gsize i = 0; i < turn->n_items; i++) {
        for (gsize j = 0; j < turn->items[i]->n_members; j++) {
            Open open = { turn->items[i], turn->items[i]->members[j] };

            if (open.item->is_alert)
                open.alert = sitting_alert(sitting, open.member);
            else
                open.task = sitting_task(sitting, open.member);
            if (open.task != NULL || open.alert != NULL)
                g_ptr_array_add(members, g_memdup2(&open, sizeof open));
        }
    }
    return members;
}

gboolean
turn_is_wanted(const Sitting *sitting, const Turn *turn)
{
    g_autoptr(GPtrArray) members = open_members(sitting, turn);

    return members->len > 0;
}

static void
close_turn(const Sitting *sitting, Turn *turn)
{
    Event *event = txn_emit(sitting->txn, EVENT_TURN_END, turn->id, "%s", turn->failure);

    event->notable = !text_is_empty(turn->failure);
    if (!event->notable)
        pb_setf(&event->message, "%u applied, %u refused, %u noise", turn->applied, turn->refused,
                turn->noise);
    txn_put(sitting->txn, turn->id, turn);
    runs_remove(sitting->txn, turn->id);
    pb_set(&sitting->docket->turn, "");
}

static void
set_failure(Turn *turn, const char *why)
{
    g_autofree char *line = text_one_line(why, LONGEST_FAILURE);

    pb_set(&turn->failure, line);
}

void
turn_withdraw(const Sitting *sitting, Turn *turn, const char *why)
{
    pb_setf(&turn->failure, "withdrawn: %s", why);
    close_turn(sitting, turn);
}

static void
escalate(const Sitting *sitting, const Open *open, const char *reason)
{
    if (open->task != NULL)
        act_by_rule_on_task(sitting, open->task, DECISION__ACTION__ESCALATE, reason);
    else
        act_by_rule_on_alert(sitting, open->alert, DECISION__ACTION__ESCALATE, reason);
}

static void
settle_by_rule(const Sitting *sitting, const Open *open, const char *reason)
{
    if (open->task != NULL)
        act_by_rule_on_task(sitting, open->task, DECISION__ACTION__RETRY, reason);
    else
        act_by_rule_on_alert(sitting, open->alert, DECISION__ACTION__PASS, reason);
}

void
turn_leave_to_rules(const Sitting *sitting, Turn *turn, const char *why)
{
    g_autoptr(GPtrArray) members = open_members(sitting, turn);

    set_failure(turn, why);

    g_autofree char *reason =
        g_strconcat("the board's agent cannot be asked: ", turn->failure, NULL);

    FOR_EACH (Open, open, members)
        settle_by_rule(sitting, open, reason);
    close_turn(sitting, turn);
}

/* An agent that only works and reviews is the board by default, and must cost no task its retry. */
static void
send_back(const Sitting *sitting, const Open *open, const char *why, gboolean abstained)
{
    Docket__Mark *mark = sitting_note(sitting, open->member->mark);
    g_autofree char *reason = g_strconcat("two turns left it undecided; the last: ", why, NULL);

    if (text_is_empty(mark->returned))
        pb_set(&mark->returned, why);
    else if (abstained)
        settle_by_rule(sitting, open,
                       "two turns left it undecided, and the agent gives no decisions");
    else
        escalate(sitting, open, reason);
}

static void
send_back_and_close(const Sitting *sitting, Turn *turn, const GPtrArray *undecided,
                    gboolean abstained)
{
    FOR_EACH (Open, open, undecided)
        send_back(sitting, open,
                  text_or(open->refusal, text_or(turn->failure, "the answer left it out")),
                  abstained);
    close_turn(sitting, turn);
}

void
turn_fail(const Sitting *sitting, Turn *turn, const char *why)
{
    g_autoptr(GPtrArray) members = open_members(sitting, turn);

    set_failure(turn, why);
    send_back_and_close(sitting, turn, members, FALSE);
}

static gboolean
is_named(const Open *open, const char *name)
{
    return g_str_equal(open->item->id, name) || g_str_equal(open->member->id, name);
}

/* Logs `decision` as refused for `name`, which is its item or one of its tasks. */
static void
refuse(const Sitting *sitting, Turn *turn, const GPtrArray *members, Decision decision,
       const char *name, const char *why)
{
    decision.refused = (char *)why;
    decision.n_tasks = decision.n_tasks > 0;
    decision.tasks = (char **)&name;
    decision.held = FALSE;
    act_log(sitting, &decision);
    turn->refused++;
    FOR_EACH (Open, open, members)
        if (is_named(open, name) && open->refusal == NULL)
            open->refusal = decision_describe(&decision);
}

static Open *
find_open(const GPtrArray *members, const char *name, gboolean is_alert)
{
    FOR_EACH (Open, open, members)
        if (is_alert ? open->alert != NULL && g_str_equal(open->item->id, name)
                     : open->task != NULL && g_str_equal(open->member->id, name))
            return open;
    return NULL;
}

static void
decide_alert(const Sitting *sitting, Turn *turn, GPtrArray *members, const Decision *decision)
{
    Open *open = find_open(members, decision->item, TRUE);

    if (open == NULL) {
        refuse(sitting, turn, members, *decision, decision->item, "the alert has cleared");
        return;
    }
    act_log(sitting, decision);
    act_on_alert(sitting, decision, open->alert);
    turn->applied++;
    g_ptr_array_remove(members, open);
}

static void
decide_tasks(const Sitting *sitting, Turn *turn, GPtrArray *members, Decision *decision)
{
    g_autoptr(GPtrArray) accepted = g_ptr_array_new();

    decision->held = sitting->config->board->mode == BOARD_CONFIG__MODE__ATTENDED &&
                     decision->action != DECISION__ACTION__ESCALATE;
    for (gsize i = 0; i < decision->n_tasks; i++) {
        Open *open = find_open(members, decision->tasks[i], FALSE);
        g_autofree char *objection = open ? act_objection(sitting, decision, open->task) : NULL;

        if (open == NULL || objection != NULL) {
            refuse(sitting, turn, members, *decision, decision->tasks[i],
                   text_or(objection, "the task has moved on"));
            continue;
        }
        (decision->held ? act_hold_for_user : act_on_task)(sitting, decision, open->task);
        g_ptr_array_add(accepted, decision->tasks[i]);
        g_ptr_array_remove(members, open);
    }
    if (accepted->len == 0)
        return;

    Decision applied = *decision;

    applied.tasks = (char **)accepted->pdata;
    applied.n_tasks = accepted->len;
    act_log(sitting, &applied);
    turn->applied++;
}

void
turn_conclude(const Sitting *sitting, Turn *turn, const Run *run)
{
    gsize raw_size = strlen(run->raw);

    pb_set(&turn->raw, run->raw + (raw_size > LONGEST_RAW ? raw_size - LONGEST_RAW : 0));
    if (!text_is_empty(run->failure) || strlen(run->answer) > TURN_ANSWER_MOST_BYTES) {
        turn_fail(sitting, turn, text_or(run->failure, "its answer is larger than 256 KiB"));
        return;
    }
    pb_set(&turn->answer, run->answer);

    g_autoptr(TurnAnswer) answer = turn_answer_read(turn);
    g_autoptr(GPtrArray) members = open_members(sitting, turn);

    turn->noise = answer->noise;
    pb_set(&turn->failure, answer->problem);
    FOR_EACH (Decision, decision, answer->decisions) {
        if (!text_is_empty(decision->refused))
            refuse(sitting, turn, members, *decision, decision->item, decision->refused);
        else if (decision->n_tasks == 0)
            decide_alert(sitting, turn, members, decision);
        else
            decide_tasks(sitting, turn, members, decision);
    }
    while (*answer->question != '\0' && members->len > 0) {
        escalate(sitting, members->pdata[0], answer->question);
        g_ptr_array_remove_index(members, 0);
    }
    send_back_and_close(sitting, turn, members, answer->abstains);
}
