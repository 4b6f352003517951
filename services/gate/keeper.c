#include "keeper.h"

#include "base/clock.h"
#include "base/text.h"
#include "chains.h"
#include "check/config.h"
#include "duties.h"
#include "entrants.h"
#include "executions.h"
#include "git/mirror.h"
#include "known_red.h"
#include "lander.h"
#include "news.h"
#include "night.pb-c.h"
#include "status.h"

#define FIRST_RECHECK_MS (4 * SECOND_MS)
#define LONGEST_RECHECK_MS (15 * MINUTE_MS)

Keeper *
keeper_new(Service *service, const char *name)
{
    Keeper *keeper = g_new0(Keeper, 1);

    keeper->service = service;
    keeper->name = g_strdup(name);
    keeper->target = target_new(service, name);
    keeper->tasks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, pb_free);
    keeper->sound_tips = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    keeper->landed_by = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    keeper->chains = g_ptr_array_new_with_free_func(pb_free);
    keeper->merges = g_ptr_array_new_with_free_func(chains_free_merge);
    keeper->executions = g_ptr_array_new_with_free_func(executions_free_one);
    keeper->held = names_new();
    keeper->news = g_ptr_array_new_with_free_func(news_free);
    return keeper;
}

static void
end_search(Keeper *keeper)
{
    g_ptr_array_set_size(keeper->executions, 0);
    g_ptr_array_set_size(keeper->held, 0);
    g_clear_pointer(&keeper->duty, duties_free_one);
    g_clear_pointer(&keeper->lander, lander_free);
    g_hash_table_remove_all(keeper->tasks);
    g_hash_table_remove_all(keeper->sound_tips);
    g_hash_table_remove_all(keeper->landed_by);
    keeper_rebase(keeper, NULL);
    g_clear_pointer(&keeper->search, search_free);
    g_clear_pointer(&keeper->listed, g_free);
    g_clear_pointer(&keeper->round, g_free);
    g_clear_pointer(&keeper->night, g_free);
    g_clear_pointer(&keeper->url, g_free);
    g_clear_pointer(&keeper->distrust, g_free);
    pb_clear(&keeper->config);
    pb_clear(&keeper->repo);
}

void
keeper_free(gpointer data)
{
    Keeper *keeper = data;

    end_search(keeper);
    target_free(keeper->target);
    g_hash_table_unref(keeper->tasks);
    g_hash_table_unref(keeper->sound_tips);
    g_hash_table_unref(keeper->landed_by);
    g_ptr_array_unref(keeper->chains);
    g_ptr_array_unref(keeper->merges);
    g_ptr_array_unref(keeper->executions);
    g_ptr_array_unref(keeper->held);
    g_ptr_array_unref(keeper->news);
    g_free(keeper->fault);
    g_free(keeper->name);
    g_free(keeper);
}

void
keeper_rebase(Keeper *keeper, const char *base)
{
    text_set(&keeper->base, base);
    g_ptr_array_set_size(keeper->chains, 0);
    g_ptr_array_set_size(keeper->merges, 0);
    keeper->recheck = (Backoff){ 0 };
}

static Search *
search_for(const Config *config, const RepoConfig *repo)
{
    g_autofree SearchCheck *checks = g_new0(SearchCheck, repo->n_checks + 1);
    guint count = 0;

    for (; count < repo->n_checks; count++) {
        const CheckConfig *check = repo->checks[count];

        checks[count] = (SearchCheck){ .name = check->name,
                                       .named = check->format != CHECK_CONFIG__FORMAT__EXIT,
                                       .can_rerun = check_can_rerun(check),
                                       .reads_changed = check_reads_changed(check),
                                       .has_canary = check->canary != NULL };
    }
    if (repo->mode == MODE__PUSH && config->github != NULL && config->github->n_required > 0)
        checks[count++] = (SearchCheck){ .name = LANDER_CI_CHECK, .remote = TRUE };
    return search_new(checks, count);
}

/* Whether a result obtained under one config holds under the other. */
static gboolean
tests_alike(const Config *a, const Config *b, const char *repo)
{
    return pb_equal(config_repo(a, repo), config_repo(b, repo)) &&
           pb_equal(a->sandbox, b->sandbox) && pb_equal(a->github, b->github);
}

/* A night that goes on for days has an opening check in each. */
static char *
round_of(const Night *night, gint64 now)
{
    return g_strdup_printf("%s/%d", night->id, (int)(MAX(now - night->started_at, 0) / DAY_MS));
}

static void
begin_search_if_due(Keeper *keeper, Txn *txn, const Night *night, const RepoState *line)
{
    const Config *config = service_config(keeper->service);
    g_autofree char *round = round_of(night, txn_now(txn));
    const gboolean reconfigured =
        keeper->search != NULL && !tests_alike(keeper->config, config, keeper->name);

    if (!reconfigured && g_strcmp0(round, keeper->round) == 0)
        return;
    end_search(keeper);
    keeper->config = pb_copy(config);
    keeper->repo = pb_copy(config_repo(config, keeper->name));
    while (keeper->repo->mode == MODE__RESEARCH && keeper->repo->n_checks > 0) /* Nothing lands. */
        pb_free(keeper->repo->checks[--keeper->repo->n_checks]);
    keeper->search = search_for(config, keeper->repo);
    keeper->listed = g_new0(guint, keeper->repo->n_checks + 1);
    keeper->opened = !reconfigured && g_str_equal(line->round, round) &&
                     line->health == REPO_STATE__HEALTH__GREEN;
    keeper->round = g_steal_pointer(&round);
    keeper->night = g_strdup(night->id);
    keeper->url = mirror_path(line->repo);
    keeper->health = keeper->opened ? REPO_STATE__HEALTH__GREEN : REPO_STATE__HEALTH__UNCHECKED;
    keeper->duties_due = keeper->fix_tasks_due = TRUE;
    known_red_recall_flakes(keeper, txn);
    if (!keeper->opened)
        search_check_target(keeper->search);
}

/* A held task waits for something outside it, which nothing will tell us has changed. */
static void
recheck_while_held(Keeper *keeper)
{
    if (keeper->held->len == 0 || !backoff_is_over(&keeper->recheck))
        return;
    if (keeper->recheck.count > 0) {
        search_check_target(keeper->search);
        keeper->canary_due = TRUE;
    }
    backoff_start(&keeper->recheck, FIRST_RECHECK_MS, LONGEST_RECHECK_MS);
}

static void
carry_out(Keeper *keeper, const Plan *plan)
{
    FOR_EACH (Finding, finding, plan->findings)
        news_of_finding(keeper, finding);
    FOR_EACH (SearchRun, run, plan->start)
        executions_add(keeper, run);
    if (!plan->target_checked)
        return;
    keeper->health = plan->health;
    if (plan->health == REPO_STATE__HEALTH__GREEN && search_target_run(keeper->search, 0) != NULL)
        g_hash_table_add(keeper->sound_tips, g_strdup(keeper->base));
}

static void
hold(Keeper *keeper, GPtrArray *ids)
{
    g_ptr_array_unref(keeper->held);
    keeper->held = ids;
}

static void
hold_everything(Keeper *keeper, const GPtrArray *queue)
{
    hold(keeper, names_new());
    FOR_EACH (Task, task, queue)
        g_ptr_array_add(keeper->held, g_strdup(task->id));
}

static void
work_on_queue(Keeper *keeper, guint slots)
{
    g_autoptr(Plan) plan = search_plan(keeper->search, slots);
    const gboolean idle = plan->land->len == 0 && search_count_awaited(keeper->search) == 0;

    carry_out(keeper, plan);
    /* Holds are lifted before a landing, lest the night end for want of a task that can move. */
    if (idle || plan->land->len > 0 || keeper->health == REPO_STATE__HEALTH__GREEN)
        hold(keeper, tree_ids((Tree){ (Change **)plan->held->pdata, plan->held->len }));
    if (!idle)
        g_clear_pointer(&keeper->duty, duties_free_one);
    if (plan->land->len > 0)
        lander_begin(keeper, tree_ids((Tree){ (Change **)plan->land->pdata, plan->land->len }));
}

static void
decide(Keeper *keeper, Txn *txn, const GPtrArray *queue)
{
    const guint slots = MAX(service_config(keeper->service)->gate->slots, 1);

    recheck_while_held(keeper);

    g_autoptr(Plan) plan = search_plan_target(keeper->search, slots);

    carry_out(keeper, plan);
    if (!plan->target_checked)
        return;

    const DutyStage stage = duties_before_work(keeper, txn);

    keeper->opened |= stage != DUTIES_BEFORE_LANES;
    if (stage != DUTIES_DONE)
        return;
    if (keeper->distrust != NULL) {
        hold_everything(keeper, queue);
        keeper->duties_due = FALSE;
        return;
    }
    work_on_queue(keeper, slots);
    duties_when_idle(keeper, txn,
                     keeper->lander == NULL && search_count_awaited(keeper->search) == 0);
}

static void
look(Keeper *keeper)
{
    g_autoptr(Txn) txn = txn_begin(service_store(keeper->service));
    const Night *night = txn_get(txn, night, STORE_CURRENT);
    const RepoState *line = txn_get(txn, repo_state, keeper->name);
    const char *base = NULL;
    g_autoptr(GPtrArray) queue = target_queue(keeper->target, txn, &base);

    if (night == NULL || line == NULL || !txn_check(txn, NULL))
        return;
    begin_search_if_due(keeper, txn, night, line);
    if (!keeper->opened) /* The opening check is of the line that lanes start from. */
        g_ptr_array_set_size(queue, 0);
    if (queue->len == 0)
        base = line->tip;
    if (g_strcmp0(base, keeper->base) != 0) {
        keeper_rebase(keeper, base);
        search_target_moved(keeper->search);
        g_clear_pointer(&keeper->duty, duties_free_one);
        keeper->canary_due = TRUE;
    }
    keeper->on_main_line = g_str_equal(base, line->tip);
    g_hash_table_insert(keeper->landed_by, g_strdup(base),
                        GUINT_TO_POINTER(search_count_landed(keeper->search)));
    entrants_follow(keeper, queue);

    const gboolean was_opened = keeper->opened;

    if (backoff_is_over(&keeper->faults))
        decide(keeper, txn, queue);
    if (keeper->opened != was_opened)
        service_wake(keeper->service);
}

void
keeper_step(Keeper *keeper)
{
    const TargetState state = target_step(keeper->target);

    if (state == TARGET_AWAY) {
        end_search(keeper);
        g_ptr_array_set_size(keeper->news, 0);
        return;
    }
    /* Until the store has a verdict, it still shows the task as ours to test. */
    if (news_has_verdict(keeper) && !status_write(keeper))
        return;
    if (state == TARGET_READY && keeper->lander == NULL)
        look(keeper);
    if (keeper->search == NULL)
        return;
    executions_step(keeper);
    lander_step(keeper);
    status_write(keeper);
}
