/*
 * Records the end of a run in one transaction: frees the lane, charges the cost, updates the
 * agent's outage state and passes the result to the task's life cycle.
 *
 * The claim is removed first, so a second report for it does nothing. A run that was cancelled
 * meanwhile is still charged, but no longer moves its task.
 */
#include "runner.h"

#include "base/clock.h"
#include "base/text.h"
#include "budget/budget.h"
#include "store/alerts.h"
#include "store/runs.h"
#include "store/tasks.h"

/* No plan has a longer usage window, so a later reset time is ignored as a mistake. */
#define LONGEST_LIMIT_MS (8 * DAY_MS)

LaneReport *
finish_fallback_report(Input__Kind kind, const char *reason, gboolean may_have_spent)
{
    LaneReport *report = pb_new(lane_report);

    report->call = may_have_spent ? pb_new(call) : NULL;
    report->input = pb_new(input);
    report->input->kind = kind;
    pb_set(&report->input->reason, reason);
    if (kind == INPUT__KIND__FAIL) {
        report->input->failure = pb_new(failure);
        pb_set(&report->input->failure->summary, reason);
    }
    return report;
}

static Roster__Claim *
take_claim(Txn *txn, const char *token)
{
    Roster *roster = roster_get(txn);

    for (gsize i = 0; i < roster->n_claims; i++) {
        Roster__Claim *claim = roster->claims[i];

        if (g_str_equal(claim->lease->token, token)) {
            roster->claims[i] = roster->claims[--roster->n_claims];
            txn_put(txn, STORE_CURRENT, roster);
            return claim;
        }
    }
    return NULL;
}

static void
charge(Txn *txn, const Config *config, const Roster__Claim *claim, const LaneReport *report)
{
    const Call *call = report->call;
    RunSummary *summary = pb_new(run_summary);

    pb_set(&summary->run, claim->run);
    pb_set(&summary->task, claim->task);
    pb_set(&summary->agent, claim->agent);
    pb_set(&summary->token, claim->lease->token);
    summary->role = claim->role;
    summary->hosts = pb_copy(report->hosts);
    summary->started_at = claim->started_at;
    if (call != NULL) {
        const gboolean keeps_all = !call->cost_is_known && claim->reserved_usd > call->cost_usd;

        summary->cost_usd = keeps_all ? claim->reserved_usd : call->cost_usd;
        summary->estimated = keeps_all || call->estimated;
        summary->notional_usd = call->notional_usd;
        summary->tokens = call->tokens;
    }
    if (summary->cost_usd > 0) {
        Ledger *ledger = txn_edit(txn, ledger, STORE_CURRENT);

        budget_record(ledger, config->budget, summary->cost_usd, txn_now(txn));
    }
    txn_emit(txn, EVENT_RUN_END, claim->run, "%s by %s, $%.2f",
             pb_enum_name(run__role, claim->role), claim->agent, summary->cost_usd)
        ->run = summary;
}

static AgentState *
edit_state(Txn *txn, const char *agent)
{
    AgentState *state = txn_edit(txn, agent_state, agent);

    pb_set(&state->name, agent);
    return state;
}

void
finish_outage(Txn *txn, const char *agent, gint64 started_at)
{
    AgentState *state = txn_get(txn, agent_state, agent);

    if (state == NULL || state->wait == WAIT__NOTHING || started_at <= state->since_at)
        return;
    state = edit_state(txn, agent);
    state->wait = WAIT__NOTHING;
    state->setbacks = 0;
    pb_set(&state->reason, "");
    alerts_clear(txn, ALERT_AGENT_DOWN, agent);
    txn_emit(txn, EVENT_AGENT, agent, "it answers again");
}

static void
record_outage(Txn *txn, const Roster__Claim *claim, const Call *call)
{
    const Night *night = txn_get(txn, night, STORE_CURRENT);
    const gint64 now = txn_now(txn);
    AgentState *state = edit_state(txn, claim->agent);
    const gboolean is_stated = call->until_at > now && call->until_at < now + LONGEST_LIMIT_MS;

    /* Runs that started before the outage was recorded all hit the same outage. Count it once. */
    if (state->wait == call->wait && claim->started_at <= state->since_at && !is_stated)
        return;
    if (state->wait != call->wait || night == NULL || !g_str_equal(state->night, night->id))
        state->setbacks = 0;
    state->wait = call->wait;
    state->setbacks++;
    state->since_at = now;
    state->until_at =
        is_stated ? call->until_at : now + schedule_retry_delay_ms(call->wait, state->setbacks);
    pb_set(&state->night, night != NULL ? night->id : "");
    pb_set(&state->reason, call->reason);
    txn_emit(txn, EVENT_AGENT, claim->agent, "%s", call->reason);
}

static void
note_on_agent(Txn *txn, const Roster__Claim *claim, const Call *call)
{
    if (call->end == CALL__END__UNAVAILABLE)
        record_outage(txn, claim, call);
    else if (call->end == CALL__END__FINISHED || call->end == CALL__END__FAILED)
        finish_outage(txn, claim->agent, claim->started_at);
    if (call->n_windows > 0) {
        AgentState *state = edit_state(txn, claim->agent);

        while (state->n_windows > 0)
            pb_free(state->windows[--state->n_windows]);
        for (gsize i = 0; i < call->n_windows; i++)
            pb_append(state, windows, pb_copy(call->windows[i]));
    }
    if (call->cost_usd > 0 && claim->reserved_usd == 0)
        edit_state(txn, claim->agent)->has_cost = TRUE;
}

void
finish_run_without_task(Txn *txn, Run *run, const char *failure)
{
    pb_set(&run->failure, failure);
    runs_finish(txn, run);
    txn_emit(txn, EVENT_RUN_DONE, run->id, "%s", text_or(failure, "answered"));
}

static void
end_run_without_task(Txn *txn, Run *run, const LaneReport *report)
{
    const Call *call = report->call;

    if (report->input->kind == INPUT__KIND__INTERRUPT) {
        runs_queue(txn, run);
        return;
    }
    if (call != NULL) {
        pb_set(&run->answer, call->answer);
        pb_set(&run->raw, call->words);
    }
    finish_run_without_task(txn, run, report->input->reason);
}

static void
end_run_of_task(Txn *txn, const Config *config, const Run *run, const LaneReport *report)
{
    g_autoptr(GError) error = NULL;
    Input input = *report->input;

    input.agent = run->agent;
    if (tasks_apply(txn, config, run->task, &input, &error) != NULL)
        return;

    pb_autofree LaneReport *refusal =
        finish_fallback_report(INPUT__KIND__FAIL, error->message, FALSE);

    refusal->input->attempt = pb_copy(input.attempt);
    tasks_apply(txn, config, run->task, refusal->input, NULL);
}

void
finish_claim(Txn *txn, const Config *config, const char *token, const LaneReport *report)
{
    pb_autofree Roster__Claim *claim = take_claim(txn, token);

    if (claim == NULL)
        return;

    Run *run = txn_get(txn, run, claim->run);
    const gboolean is_wanted = run != NULL && pb_equal(run->lease, claim->lease);

    charge(txn, config, claim, report);
    if (report->call != NULL)
        note_on_agent(txn, claim, report->call);
    if (is_wanted && text_is_empty(run->task))
        end_run_without_task(txn, run, report);
    else if (is_wanted)
        end_run_of_task(txn, config, run, report);
    else if (report->input->attempt != NULL)
        /* The notes tell the user where the unwanted run's work is kept. */
        tasks_note(txn, claim->task, report->input->notes);
}
