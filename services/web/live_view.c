#include "live_view.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"
#include "budget/budget.h"
#include "report/phase.h"
#include "report/report.h"
#include "store/instances.h"
#include "store/runs.h"
#include "store/tasks.h"
#include "task/describe.h"

#define MOST_NEEDS 100
#define MOST_LISTED 20

static json_t *
needs_you(Txn *txn, const GPtrArray *alerts)
{
    const GPtrArray *tasks = tasks_in(txn, TASK__STATE__NEEDS_YOU, MOST_NEEDS);
    const guint count = tasks_count(txn, TASK__STATE__NEEDS_YOU);
    json_t *rows = json_array();
    guint for_person = 0;

    FOR_EACH (Task, task, tasks) {
        g_autofree char *mark = task_mark(task);

        json_array_append_new(rows,
                              json_pack("{so ss}", "task", json_text(task->id), "mark", mark));
    }
    FOR_EACH (Alert, alert, alerts)
        for_person += alert->kind == ALERT__KIND__PERSON;

    g_autofree char *tally = report_count_needs(count, for_person);

    return json_pack("{so si ss si}", "rows", rows, "count", count, "tally", tally, "tasks_ever",
                     txn_count_all(txn, PB_TYPE(task)));
}

/* A working task whose runner has died is listed here, since no lane shows it. */
static json_t *
row_of(const Task *task)
{
    const char *place = task->state == TASK__STATE__WORKING     ? "was cut off"
                        : task->state == TASK__STATE__REVIEWING ? "waits for its review"
                                                                : task_place_words(task);

    return json_pack("{so so ss so sb sI}", "task", json_text(task->id), "title",
                     json_text(task->brief->title), "place", place, "reason",
                     json_text(task->wait != WAIT__NOTHING ? task->reason : ""), "needs_person",
                     wait_needs_person(task->wait), "at", (json_int_t)task->moved_at);
}

/* The first tasks in `states` that are not in a lane. The list of states ends with NEW. */
static json_t *
queue_of(Txn *txn, const Task__State *states)
{
    json_t *rows = json_array();
    guint count = 0;

    for (; *states != TASK__STATE__NEW; states++) {
        const guint limit = *states == TASK__STATE__WORKING ? 0 : MOST_LISTED;
        const GPtrArray *tasks = tasks_in(txn, *states, limit);

        count += tasks_count(txn, *states);
        FOR_EACH (Task, task, tasks) {
            if (tasks_live_run(txn, task) != NULL)
                count--;
            else if (json_array_size(rows) < MOST_LISTED)
                json_array_append_new(rows, row_of(task));
        }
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

/* The gate's verdict holds only for the commit that it saw, and only while it keeps looking. */
static json_t *
target_of(const RepoConfig *repo, const RepoState *state, const char *tip, gboolean is_watched)
{
    const char *health = pb_enum_name(repo_state__health, state->health);
    const gboolean is_checked = state->health != REPO_STATE__HEALTH__UNCHECKED;
    const gboolean has_moved = is_checked && *tip != '\0' && !g_str_equal(tip, state->tip);
    g_autofree char *words =
        !is_checked ? g_strdup_printf("%s has not been checked yet", repo->target)
        : has_moved ? g_strdup_printf("%s has changed since it was last checked", repo->target)
        : is_watched && *tip != '\0'
            ? g_strdup_printf("%s is %s", repo->target, health)
            : g_strdup_printf("%s was %s when last checked", repo->target, health);
    json_t *batch = json_array();

    for (gsize i = 0; is_watched && i < state->n_batch; i++)
        json_array_append_new(batch, json_text(state->batch[i]));
    return json_pack("{so ss so so so so}", "repo", json_text(repo->name), "health",
                     has_moved ? "unchecked" : health, "words", json_text(words), "tip",
                     json_text(text_or(tip, state->tip)), "doing",
                     json_text(is_watched ? state->doing : ""), "batch", batch);
}

static json_t *
targets(Txn *txn, const Config *config, const json_t *tips, const Phase *phase)
{
    static const RepoState unopened = REPO_STATE__INIT;
    json_t *list = json_array();

    for (gsize i = 0; i < config->n_repos; i++) {
        const RepoConfig *repo = config->repos[i];
        const RepoState *state = txn_get(txn, repo_state, repo->name);

        json_array_append_new(list, target_of(repo, state != NULL ? state : &unopened,
                                              json_get_text(tips, repo->name),
                                              phase->kind != PHASE__KIND__STOPPED));
    }
    return list;
}

static json_t *
limit_of(Txn *txn, gint64 span_ms, double limit_usd)
{
    const double used = budget_spent(txn_get(txn, ledger, STORE_CURRENT), txn_now(txn) - span_ms);
    g_autofree char *span = span_ms == DAY_MS ? g_strdup("24h") : clock_format_duration(span_ms);
    g_autofree char *used_words = report_dollars(used);
    g_autofree char *limit_words = report_dollars(limit_usd);

    return json_pack("{ss ss ss sf}", "span", span, "used", used_words, "limit", limit_words,
                     "share", limit_usd > 0 ? MIN(used / limit_usd, 1) : 1);
}

json_t *
live_view(Txn *txn, const Config *config, const json_t *tips)
{
    static const Task__State at_gate[] = { TASK__STATE__GATING, TASK__STATE__NEW };
    static const Task__State next[] = { TASK__STATE__WORKING, TASK__STATE__REVIEWING,
                                        TASK__STATE__BOARD,   TASK__STATE__QUEUED,
                                        TASK__STATE__WAITING, TASK__STATE__RESERVE,
                                        TASK__STATE__NEW };
    const BudgetConfig *budget = config->budget;
    const GPtrArray *alerts = txn_all(txn, alert);
    const Night *night = txn_get(txn, night, STORE_CURRENT);
    pb_autofree Phase *phase = phase_read(txn, config);

    return json_pack("{so sb so so so so so so s[oo]}", "phase", json_from_message(phase), "paused",
                     night != NULL && night->paused, "needs_you", needs_you(txn, alerts), "agents",
                     agents(txn, config), "targets", targets(txn, config, tips, phase), "gating",
                     queue_of(txn, at_gate), "next", queue_of(txn, next), "alerts",
                     json_from_messages(alerts), "budget",
                     limit_of(txn, budget->window_ms, budget->pause_usd),
                     limit_of(txn, DAY_MS, budget->stop_usd));
}
