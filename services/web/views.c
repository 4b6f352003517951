#include "views.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"
#include "budget/budget.h"
#include "night.pb-c.h"
#include "report/report.h"
#include "store/instances.h"
#include "store/runs.h"
#include "store/tasks.h"
#include "task/describe.h"
#include "task/evidence.h"
#include "task/lifecycle.h"
#include "task/night.h"

#define MOST_NEEDS 100
#define MOST_LISTED 20

/* Asks the life cycle, so that the page offers just what would be accepted. */
static json_t *
actions_of(const Task *task, const Config *config)
{
    static const Input__Kind kinds[] = { INPUT__KIND__ANSWER, INPUT__KIND__APPROVE,
                                         INPUT__KIND__RETRY, INPUT__KIND__CANCEL };
    const TaskRules rules = task_rules(config);
    json_t *actions = json_array();

    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        pb_autofree Task *copy = pb_copy(task);
        Input input = INPUT__INIT;

        input.kind = kinds[i];
        if (lifecycle_step(copy, &input, &rules, 0, NULL))
            json_array_append_new(actions, json_string(pb_enum_name(input__kind, kinds[i])));
    }
    return actions;
}

static json_t *
row_of(const Task *task)
{
    pb_autofree Report__Row *row = report_row_of_open_task(task);

    return json_from_message(row);
}

static json_t *
decidable_row_of(const Task *task, const Config *config)
{
    json_t *row = row_of(task);

    json_object_set_new(row, "actions", actions_of(task, config));
    json_object_set_new(row, "attempt", json_text(task->attempt ? task->attempt->commit : ""));
    return row;
}

static json_t *
needs_you(Txn *txn, const Config *config)
{
    const GPtrArray *tasks = tasks_in(txn, TASK__STATE__NEEDS_YOU, MOST_NEEDS);
    json_t *rows = json_array();

    FOR_EACH (Task, task, tasks)
        json_array_append_new(rows, decidable_row_of(task, config));
    return json_pack("{so si}", "rows", rows, "count", tasks_count(txn, TASK__STATE__NEEDS_YOU));
}

/* The first tasks in `states` that are not in a lane. The list of states ends with NEW. */
static json_t *
queue_of(Txn *txn, const Task__State *states)
{
    json_t *rows = json_array();
    guint count = 0;

    for (; *states != TASK__STATE__NEW; states++) {
        guint room = MOST_LISTED - json_array_size(rows);
        const GPtrArray *tasks = room > 0 ? tasks_in(txn, *states, room) : NULL;

        count += tasks_count(txn, *states);
        for (guint i = 0; tasks != NULL && i < tasks->len; i++)
            json_array_append_new(rows, row_of(tasks->pdata[i]));
    }
    return json_pack("{so si}", "rows", rows, "count", count);
}

static json_t *
lanes_of(Txn *txn, const GPtrArray *runs, const char *agent)
{
    json_t *lanes = json_array();

    FOR_EACH (Run, run, runs) {
        if (!g_str_equal(run->agent, agent) || lease_is_free(txn, run->lease))
            continue;

        const Task *task = text_is_empty(run->task) ? NULL : txn_get(txn, task, run->task);
        const Activity *activity = txn_get(txn, activity, run->id);

        json_array_append_new(lanes,
                              json_pack("{so so so ss sI so so}", "run", json_text(run->id), "task",
                                        json_text(run->task), "title",
                                        json_text(task ? task->brief->title : ""), "role",
                                        pb_enum_name(run__role, run->role), "started_at",
                                        (json_int_t)run->started_at, "doing",
                                        json_text(activity ? activity->doing : ""), "waiting_for",
                                        json_text(activity ? activity->waiting_for : "")));
    }
    return lanes;
}

static json_t *
agents(Txn *txn, const Config *config)
{
    const GPtrArray *runs = runs_claimed(txn);
    json_t *list = json_array();

    for (gsize i = 0; i < config->n_agents; i++) {
        const AgentConfig *agent = config->agents[i];
        const AgentState *state = txn_get(txn, agent_state, agent->name);
        gboolean waits = state != NULL && state->wait != WAIT__NOTHING;

        json_array_append_new(list, json_pack("{so si so so}", "name", json_text(agent->name),
                                              "lanes", agent->lanes, "waits",
                                              json_text(waits ? state->reason : ""), "runs",
                                              lanes_of(txn, runs, agent->name)));
    }
    return list;
}

static json_t *
repo_states(Txn *txn, const Config *config)
{
    json_t *list = json_array();

    for (gsize i = 0; i < config->n_repos; i++) {
        const RepoConfig *repo = config->repos[i];
        const RepoState *repo_state = txn_get(txn, repo_state, repo->name);
        json_t *view =
            json_from_message(repo_state != NULL ? repo_state : &(RepoState)REPO_STATE__INIT);

        json_object_del(view, "lease");
        json_object_del(view, "url");
        json_object_set_new(view, "repo", json_text(repo->name));
        json_object_set_new(view, "target", json_text(repo->target));
        json_array_append_new(list, view);
    }
    return list;
}

static json_t *
budget(Txn *txn, const BudgetConfig *limits)
{
    const Ledger *ledger = txn_get(txn, ledger, STORE_CURRENT);
    g_autofree char *window = clock_format_duration(limits->window_ms);

    return json_pack("[{ss sf sf} {ss sf sf}]", "span", window, "spent",
                     budget_spent(ledger, txn_now(txn) - limits->window_ms), "limit",
                     limits->pause_usd, "span", "24h", "spent",
                     budget_spent(ledger, txn_now(txn) - DAY_MS), "limit", limits->stop_usd);
}

static const char *
phase_of(Txn *txn)
{
    const Night *night = txn_get(txn, night, STORE_CURRENT);
    const GPtrArray *instances = txn_all(txn, instance);
    gboolean has_workers = FALSE;

    FOR_EACH (Instance, instance, instances)
        has_workers |= !instance->lost && g_str_equal(instance->name, "agent");
    if (!has_workers || !night_is_under_way(night))
        return "stopped";
    return night->paused ? "paused" : night->draining ? "draining" : "working";
}

json_t *
views_live(Txn *txn, const Config *config)
{
    static const Task__State at_gate[] = { TASK__STATE__GATING, TASK__STATE__NEW };
    static const Task__State next[] = { TASK__STATE__BOARD, TASK__STATE__QUEUED,
                                        TASK__STATE__WAITING, TASK__STATE__RESERVE,
                                        TASK__STATE__NEW };

    return json_pack(
        "{ss so so so so so si so so}", "phase", phase_of(txn), "needs_you", needs_you(txn, config),
        "agents", agents(txn, config), "lines", repo_states(txn, config), "gating",
        queue_of(txn, at_gate), "next", queue_of(txn, next), "awaiting_review",
        runs_count_queued(txn, RUN__ROLE__REVIEW), "alerts",
        json_from_messages(txn_all(txn, alert)), "budget", budget(txn, config->budget));
}

json_t *
views_task(Txn *txn, const Config *config, const Task *task)
{
    g_autoptr(GPtrArray) open = task_open_objections(task);
    g_autofree char *objections = objections_in_full(open);

    return json_pack("{so so ss so so}", "task", task_to_json(task), "row",
                     decidable_row_of(task, config), "state", task_state_words(task), "objections",
                     json_text(objections), "baton", json_text(tasks_baton(txn, task->id)));
}
