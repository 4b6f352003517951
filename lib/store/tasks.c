#include "store/tasks.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "store/instances.h"
#include "store/nights.h"
#include "store/runs.h"
#include "task/describe.h"
#include "task/evidence.h"
#include "task/lifecycle.h"
#include "task/order.h"

#include <string.h>

#define SETBACKS_KEPT 20

static const char *
index_of(Task__State state)
{
    g_autofree char *index = g_strconcat("tasks.", task_state_name(state), NULL);

    return g_intern_string(index);
}

char *
tasks_run_id(const Task *task)
{
    return g_str_equal(task_owner(task), "agent") ? g_strdup_printf("%s#%u", task->id, task->runs)
                                                  : NULL;
}

const Run *
tasks_live_run(Txn *txn, const Task *task)
{
    g_autofree char *id = state_is_in(task->state, STATES_IN_A_LANE) ? tasks_run_id(task) : NULL;
    const Run *run = id != NULL ? txn_get(txn, run, id) : NULL;

    return run != NULL && !lease_is_free(txn, run->lease) ? run : NULL;
}

static void
replace_run(Txn *txn, const Task *task, const TaskRules *rules, const char *old_id)
{
    g_autofree char *id = tasks_run_id(task);
    Run run = RUN__INIT;

    if (g_strcmp0(id, old_id) == 0)
        return;
    if (old_id != NULL)
        runs_remove(txn, old_id);
    if (id == NULL)
        return;
    run.id = id;
    run.role = task_role(task, rules);
    run.task = task->id;
    run.repo = task->brief->repo;
    run.wanted_agent = task->brief->agent;
    run.attempt = task->attempts + (run.role != RUN__ROLE__REVIEW);
    run.order = task->order;
    runs_queue(txn, &run);
}

static gboolean
is_notable(const Task *task, const Input *input)
{
    if (input->kind == INPUT__KIND__HOLD)
        return task->wait != WAIT__NOTHING && task->wait != WAIT__DEPENDENCY;
    if (input->kind == INPUT__KIND__PROVED)
        return task->state != TASK__STATE__GATING;
    return input->kind == INPUT__KIND__START || input->kind == INPUT__KIND__INTERRUPT ||
           input->kind == INPUT__KIND__FAIL || input->kind == INPUT__KIND__REFILL ||
           (state_is_in(task->state, STATE(GATING) | STATE(BOARD) | STATES_AT_REST) &&
            !task->landing && input->kind != INPUT__KIND__PREPARED);
}

static void
announce(Txn *txn, const Task *task, const Input *input, Task__State from, gboolean failed)
{
    g_autofree char *news = task_news(task);
    Event *event = txn_emit(txn, EVENT_TASK, task->id, "%s", news);
    Transition *step = event->transition = pb_new(transition);

    event->notable = is_notable(task, input);
    step->input = input->kind;
    step->from = from;
    step->to = task->state;
    step->wait = task->wait;
    step->attempts = task->attempts;
    pb_set(&step->agent, input->agent);
    pb_set(&step->commit, text_or(task->commit, task->attempt ? task->attempt->commit : ""));
    if (failed) {
        step->failure = pb_copy(task->failure);
        pb_set(&step->failure->evidence, "");
    }
}

/* The night is drained in the same transaction, so that no lane can start anything in between. */
static void
stop_if_asked(Txn *txn, const Config *config, const Task *task, const Input *input)
{
    gboolean asked = input->kind == INPUT__KIND__ASK && input->wait == WAIT__QUESTION;
    gboolean rejected =
        input->kind == INPUT__KIND__REVIEWED && input->review->verdict == REVIEW__VERDICT__REJECT;

    for (gsize i = 0; i < config->n_stop_on; i++) {
        if (config->stop_on[i] == CONFIG__STOP_ON__QUESTION ? asked : rejected) {
            g_autofree char *reason =
                g_strconcat(task->id, asked ? " has a question" : " was rejected in review", NULL);

            nights_drain(txn, reason);
        }
    }
}

static void
interrupt_run(Txn *txn, const char *id)
{
    Run *run = txn_get(txn, run, id);

    if (run == NULL)
        return;
    run->interrupted = TRUE;
    txn_put(txn, id, run);
}

/* A worker that failed without a change leaves the attempt before it on the task. */
static void
keep_setback(Txn *txn, const Task *task, const Input *input, Task__State from)
{
    const Attempt *attempt = from == TASK__STATE__WORKING ? input->attempt : task->attempt;
    Setbacks *setbacks = txn_edit(txn, setbacks, task->id);
    Setbacks__Entry *entry = pb_new(setbacks__entry);

    entry->at = txn_now(txn);
    pb_set(&entry->commit, attempt != NULL ? attempt->commit : "");
    entry->failure = pb_copy(task->failure);
    entry->review = attempt != NULL ? pb_copy(task->review) : NULL;
    if (setbacks->n_entries == SETBACKS_KEPT) {
        pb_free(setbacks->entries[0]);
        memmove(setbacks->entries, setbacks->entries + 1, --setbacks->n_entries * sizeof(gpointer));
    }
    pb_append(setbacks, entries, entry);
}

static Task *
step_and_store(Txn *txn, const Config *config, Task *task, const Input *input, GError **error)
{
    const TaskRules rules = task_rules(config);
    const Task__State from = task->state;
    const guint failures = task->failures;
    g_autofree char *old_run = tasks_run_id(task);

    if (!lifecycle_step(task, input, &rules, txn_now(txn), error))
        return NULL;
    if (from == TASK__STATE__NEW)
        task->order = txn_count_all(txn, PB_TYPE(task)) + 1;
    task = txn_put(txn, task->id, task);
    if (task->state != from) {
        txn_unindex(txn, index_of(from), task->id);
        txn_index(txn, index_of(task->state), task->id, (gint64)task->order);
    }
    replace_run(txn, task, &rules, old_run);
    if (input->kind == INPUT__KIND__ANSWER && from == TASK__STATE__WORKING)
        interrupt_run(txn, old_run);
    if (task->failures != failures)
        keep_setback(txn, task, input, from);
    tasks_note(txn, task->id, input->notes);
    announce(txn, task, input, from, task->failures != failures);
    stop_if_asked(txn, config, task, input);
    return task;
}

gboolean
tasks_brief_names_red(const Brief *brief, const KnownRed *red)
{
    g_autofree char *whole = g_strdup_printf("check `%s`", red->check);

    return g_str_equal(brief->repo, red->repo) &&
           brief_names_test(brief, text_or(red->test, whole));
}

static char *
find_failing_test(Txn *txn, const Brief *brief)
{
    const GPtrArray *listed = txn_all(txn, known_red);

    FOR_EACH (KnownRed, red, listed)
        if (red->kind == KNOWN_RED__KIND__DEBT && tasks_brief_names_red(brief, red))
            return text_is_empty(red->test) ? red->check : red->test;
    return "";
}

Task *
tasks_apply(Txn *txn, const Config *config, const char *id, const Input *input, GError **error)
{
    pb_autofree Task *fresh = NULL;
    Task *task = txn_get(txn, task, id);
    Input complete = *input;

    if (task == NULL && input->kind != INPUT__KIND__ADD) {
        fail(error, ERROR_INVALID, "there is no task '%s'", id);
        return NULL;
    }
    if (task == NULL)
        task = fresh = pb_new(task);
    else if (input->kind == INPUT__KIND__READY && !text_is_empty(task->parent) &&
             task->brief->n_after > 0)
        complete.earlier = txn_get(txn, task, task->brief->after[0]);
    else if (input->kind == INPUT__KIND__UNCHANGED || input->kind == INPUT__KIND__APPROVE ||
             !text_is_empty(task->no_change))
        complete.failing_test = find_failing_test(txn, task->brief);
    return step_and_store(txn, config, task, &complete, error);
}

Task *
tasks_add_part(Txn *txn, const Config *config, const Task *parent, const Brief *brief,
               GError **error)
{
    pb_autofree Task *part = pb_new(task);
    Input input = INPUT__INIT;

    if (txn_get(txn, task, brief->id) != NULL) {
        fail(error, ERROR_INVALID, "there is already a task '%s'", brief->id);
        return NULL;
    }
    input.earlier = (Task *)parent;
    input.kind = INPUT__KIND__ADD;
    input.brief = (Brief *)brief;
    return step_and_store(txn, config, part, &input, error);
}

void
tasks_hold(Txn *txn, const Config *config, const Task *task, Wait wait, const char *reason)
{
    Input input = INPUT__INIT;

    if (task->wait == wait && (wait == WAIT__NOTHING || g_str_equal(task->reason, reason)))
        return;
    input.kind = INPUT__KIND__HOLD;
    input.wait = wait;
    input.reason = (char *)reason;
    tasks_apply(txn, config, task->id, &input, NULL); /* If it has moved on, so much the better. */
}

void
tasks_note(Txn *txn, const char *id, const char *notes)
{
    if (text_is_empty(notes))
        return;

    Baton *baton = txn_edit(txn, baton, id);

    pb_setf(&baton->text, "%s%s%s\n", baton->text, notes, text_line_end(notes));
}

const char *
tasks_baton(Txn *txn, const char *id)
{
    const Baton *baton = txn_get(txn, baton, id);

    return baton != NULL ? baton->text : "";
}

GPtrArray *
tasks_in(Txn *txn, Task__State state, guint limit)
{
    return txn_list(txn, task, index_of(state), 0, limit);
}

GPtrArray *
tasks_latest_in(Txn *txn, Task__State state, guint limit)
{
    guint count = tasks_count(txn, state);

    return txn_list(txn, task, index_of(state), count - MIN(count, limit), limit);
}

GPtrArray *
tasks_in_any(Txn *txn, guint states)
{
    GPtrArray *tasks = g_ptr_array_new();

    for (int state = g_bit_nth_msf(states, -1); state >= 0; state = g_bit_nth_msf(states, state))
        g_ptr_array_extend(tasks, tasks_in(txn, state, 0), NULL, NULL);
    return tasks;
}

static int
compare_order(gconstpointer a, gconstpointer b)
{
    const Task *one = *(Task *const *)a, *other = *(Task *const *)b;

    return COMPARE(one->order, other->order);
}

GPtrArray *
tasks_all(Txn *txn)
{
    GPtrArray *tasks = txn_all(txn, task);

    g_ptr_array_sort(tasks, compare_order);
    return tasks;
}

guint
tasks_count(Txn *txn, Task__State state)
{
    return txn_count(txn, index_of(state));
}

const Task *
tasks_lookup(gpointer txn, const char *id)
{
    return txn != NULL ? txn_get(txn, task, id) : NULL;
}

const Brief *
tasks_brief(gpointer txn, const char *id)
{
    const Task *task = txn_get(txn, task, id);

    return task != NULL ? task->brief : NULL;
}

gboolean
tasks_check_briefs(Txn *txn, const Command *command, GError **error)
{
    for (gsize i = 0; i < command->n_briefs; i++) {
        const Brief *brief = command->briefs[i];
        const Task *task = txn_get(txn, task, brief->id);

        if (task == NULL || task->started || task_is_final(task) || task_needs_no_agent(task) ||
            !text_is_empty(brief->commit) || g_str_equal(task->brief->text, brief->text))
            continue;

        g_autofree char *theirs = brief_file(task->brief, NULL);
        g_autofree char *ours = brief_file(brief, NULL);

        if (theirs != NULL && g_strcmp0(theirs, ours) != 0 &&
            !text_among(brief->id, command->moved, command->n_moved))
            return fail(error, ERROR_INVALID,
                        "%s: the task '%s' is already there, from %s; give this one another id or "
                        "other words, or cancel that one",
                        brief->source, brief->id, task->brief->source);
    }
    return order_check(command->briefs, command->n_briefs, tasks_brief, txn, error);
}
