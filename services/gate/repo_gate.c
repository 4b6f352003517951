/*
 * The search decides (search/) and the target lands (target.h). This file joins the two. Each step:
 *
 * 1. brings the search's queue in line with the store (queue.c);
 * 2. asks the search for a plan, first for the target alone and then for the queue;
 * 3. starts the plan's runs (runs.c) or its landing (lander.c), and notes its findings (journal.c);
 * 4. writes what has happened to the store (status.c).
 *
 * A tree that the search has passed lands only when each of its changes has a proof (provers.c).
 * Whatever ends, a run, a proof or a landing, wakes the service for a new step.
 */
#include "repo_gate.h"

#include "base/clock.h"
#include "chains.h"
#include "check/config.h"
#include "excuses.h"
#include "git/mirror.h"
#include "journal.h"
#include "known_red.h"
#include "lander.h"
#include "night.pb-c.h"
#include "queue.h"
#include "runs/provers.h"
#include "runs/runs.h"
#include "runs/side_runs.h"
#include "status.h"

RepoGate *
repo_gate_new(Service *service, const char *name)
{
    RepoGate *gate = g_new0(RepoGate, 1);

    gate->service = service;
    gate->name = g_strdup(name);
    gate->target = target_new(service, name);
    side_runs_reset(gate);
    gate->chains = g_ptr_array_new_with_free_func(chains_free_one);
    gate->provers = g_ptr_array_new_with_free_func(provers_free_one);
    gate->runs = g_ptr_array_new_with_free_func(runs_free_one);
    gate->journal.entries = g_ptr_array_new_with_free_func(journal_free_entry);
    return gate;
}

static void
end_round(RepoGate *gate)
{
    if (gate->search == NULL)
        return;
    g_ptr_array_set_size(gate->runs, 0);
    g_ptr_array_set_size(gate->provers, 0);
    g_ptr_array_set_size(gate->chains, 0);
    side_runs_reset(gate);
    g_clear_pointer(&gate->lander, lander_free);
    queue_close(&gate->queue);
    excuses_close(&gate->excuses);
    g_clear_pointer(&gate->search, search_free);
    g_free(gate->round.id);
    g_free(gate->round.night);
    g_free(gate->round.url);
    gate->round = (GateRound){ 0 };
    pb_clear(&gate->config);
    pb_clear(&gate->repo);
}

void
repo_gate_free(gpointer data)
{
    RepoGate *gate = data;

    end_round(gate);
    target_free(gate->target);
    g_ptr_array_unref(gate->chains);
    g_ptr_array_unref(gate->provers);
    g_ptr_array_unref(gate->runs);
    g_ptr_array_unref(gate->journal.entries);
    g_free(gate->journal.listed);
    trouble_clear(&gate->fault);
    g_free(gate->name);
    g_free(gate);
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
        checks[count++] = (SearchCheck){ .name = CI_CHECK, .remote = TRUE };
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
begin_round_if_due(RepoGate *gate, Txn *txn, const Night *night, const RepoState *state)
{
    const Config *config = service_config(gate->service);
    g_autofree char *round = round_of(night, txn_now(txn));
    const gboolean reconfigured =
        gate->search != NULL && !tests_alike(gate->config, config, gate->name);

    if (!reconfigured && g_strcmp0(round, gate->round.id) == 0)
        return;
    end_round(gate);
    gate->config = pb_copy(config);
    gate->repo = pb_copy(config_repo(config, gate->name));
    while (gate->repo->mode == MODE__RESEARCH && gate->repo->n_checks > 0) /* Nothing lands. */
        pb_free(gate->repo->checks[--gate->repo->n_checks]);
    gate->search = search_for(config, gate->repo);
    gate->round.opened = !reconfigured && g_str_equal(state->round, round) &&
                         state->health == REPO_STATE__HEALTH__GREEN;
    gate->round.id = g_steal_pointer(&round);
    gate->round.night = g_strdup(night->id);
    gate->round.url = mirror_path(state->repo);
    gate->round.health =
        gate->round.opened ? REPO_STATE__HEALTH__GREEN : REPO_STATE__HEALTH__UNCHECKED;
    queue_open(&gate->queue);
    excuses_open(&gate->excuses);
    journal_begin_round(gate);
    known_red_recall_flakes(gate, txn);
    if (!gate->round.opened)
        search_check_target(gate->search);
}

static void
carry_out(RepoGate *gate, const Plan *plan)
{
    FOR_EACH (Finding, finding, plan->findings)
        journal_add_finding(gate, finding);
    FOR_EACH (SearchRun, run, plan->start)
        runs_add(gate, run);
    if (!plan->target_checked)
        return;
    gate->round.health = plan->health;
    excuses_note_target(gate);
    if (plan->health == REPO_STATE__HEALTH__GREEN && search_target_run(gate->search, 0) != NULL)
        queue_note_green_base(gate);
}

static void
work_on_queue(RepoGate *gate, guint slots)
{
    g_autoptr(Plan) plan = search_plan(gate->search, slots);
    const gboolean idle = plan->land->len == 0 && search_count_awaited(gate->search) == 0;

    carry_out(gate, plan);
    /* Unblock before a landing. Otherwise the night could end, since no task seems able to move. */
    if (idle || plan->land->len > 0 || gate->round.health == REPO_STATE__HEALTH__GREEN)
        queue_block(gate, tree_ids(tree_of(plan->blocked)));
    if (!idle)
        side_runs_stop(gate);
    if (plan->land->len > 0)
        lander_begin(gate, tree_ids(tree_of(plan->land)));
}

static void
decide(RepoGate *gate, Txn *txn)
{
    const guint slots = MAX(service_config(gate->service)->gate->slots, 1);

    if (queue_recheck_is_due(gate)) {
        search_check_target(gate->search);
        side_runs_retry_canary(gate);
    }

    g_autoptr(Plan) plan = search_plan_target(gate->search, slots);

    carry_out(gate, plan);
    if (!plan->target_checked)
        return;

    const SideRunStage stage = side_runs_before_work(gate, txn);

    gate->round.opened |= stage != SIDE_RUNS_BEFORE_LANES;
    if (stage != SIDE_RUNS_DONE)
        return;
    if (gate->side.distrust != NULL) {
        queue_block_all(gate);
        return;
    }
    work_on_queue(gate, slots);
    side_runs_when_idle(gate, txn, gate->lander == NULL && search_count_awaited(gate->search) == 0);
}

static void
read_store_and_plan(RepoGate *gate)
{
    g_autoptr(Txn) txn = txn_begin(service_store(gate->service));
    const Night *night = txn_get(txn, night, STORE_CURRENT);
    const RepoState *state = txn_get(txn, repo_state, gate->name);
    const char *base = NULL;
    g_autoptr(GPtrArray) queue = target_queue(gate->target, txn, &base);

    if (night == NULL || state == NULL || !txn_check(txn, NULL))
        return;
    begin_round_if_due(gate, txn, night, state);
    if (!gate->round.opened) /* The first check is of the commit that lanes start from. */
        g_ptr_array_set_size(queue, 0);
    if (queue->len == 0)
        base = state->tip;
    if (g_strcmp0(base, gate->queue.base) != 0) {
        queue_set_base(gate, base);
        search_target_moved(gate->search);
        side_runs_stop(gate);
        side_runs_retry_canary(gate);
    }
    queue_follow(gate, queue, g_str_equal(base, state->tip));

    const gboolean was_opened = gate->round.opened;

    if (backoff_is_over(&gate->fault.retry) && gate->provers->len == 0 && !excuses_are_paused(gate))
        decide(gate, txn);
    if (gate->round.opened != was_opened)
        service_wake(gate->service);
}

void
repo_gate_step(RepoGate *gate)
{
    const TargetState state = target_step(gate->target);

    if (state == TARGET_AWAY) {
        end_round(gate);
        journal_clear(gate);
        return;
    }
    /* Write verdicts first. Until the store has one, it would hand us the same task again. */
    if (journal_has_verdict(gate) && !status_write(gate))
        return;
    if (state == TARGET_READY && gate->lander == NULL)
        read_store_and_plan(gate);
    if (gate->search == NULL)
        return;
    runs_step(gate);
    provers_step(gate);
    lander_step(gate);
    status_write(gate);
}
