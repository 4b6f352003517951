#include "runs/side_runs.h"

#include "base/text.h"
#include "check/result.h"
#include "faults.h"
#include "journal.h"
#include "runs/active_check.h"
#include "runs/settings_job.h"

/* In the order that they are done. */
typedef enum { OWN_CANARY, GENERIC_CANARY, ALL_FILES, FUTURE, ALL_FILES_AGAIN } SideRunKind;

static const char *const purposes[] = { [OWN_CANARY] = "canary",
                                        [GENERIC_CANARY] = "canary",
                                        [ALL_FILES] = "every file",
                                        [FUTURE] = "future clock",
                                        [ALL_FILES_AGAIN] = "every file" };

typedef struct SideRun {
    ActiveCheck active;
    SideRunKind kind;
    const CheckConfig *check;
    CheckRecord *record;
    CheckResult *intact; /* the check's ordinary run of the same commit */
    char *commit;
} SideRun;

void
side_runs_stop(RepoGate *gate)
{
    g_autofree SideRun *side = g_steal_pointer(&gate->side.current);

    g_clear_pointer(&gate->side.reading, job_cancel);
    if (side == NULL)
        return;
    active_check_stop(&side->active);
    pb_free(side->record);
    pb_free(side->intact);
    g_free(side->commit);
}

void
side_runs_reset(RepoGate *gate)
{
    side_runs_stop(gate);
    g_clear_pointer(&gate->side.distrust, g_free);
    g_clear_pointer(&gate->side.settings_at, g_free);
    gate->side.settings = 0;
    gate->side.due = TRUE;
}

void
side_runs_retry_canary(RepoGate *gate)
{
    gate->side.canary_due = TRUE;
}

void
side_runs_describe(const RepoGate *gate, GPtrArray *doing)
{
    const SideRun *side = gate->side.current;

    if (side == NULL)
        return;
    g_ptr_array_add(doing, g_strdup_printf("running %s on the target (%s)", side->check->name,
                                           purposes[side->kind]));
    active_check_describe_wait(&side->active, doing);
}

gint64
side_runs_time_waited(const RepoGate *gate)
{
    return gate->side.current != NULL ? active_check_time_waited(&gate->side.current->active) : 0;
}

static void
judge_canary(const SideRun *side, const CheckResult *result)
{
    CheckRecord *record = side->record;
    const gboolean was_run = result->broken != CHECK_RESULT__BROKEN__CANARY;

    record->proved = check_noticed(side->intact, result);
    pb_set(&record->round, side->active.gate->round.id);
    record->settings = side->active.gate->side.settings;
    pb_set(&record->reason, "");
    if (side->kind == OWN_CANARY) {
        g_clear_pointer(&side->active.gate->side.distrust, g_free);
        side->active.gate->side.canary_due = FALSE;
    }
    if (record->proved)
        return;
    pb_setf(&record->reason, "%s%s",
            !was_run ? "its canary could not be applied: "
            : result->hides_failures
                ? "it passed with a failing test; a hook or setting hides failures"
            : side->kind == OWN_CANARY ? "it did not fail on the tree that its canary broke"
                                       : "it did not fail on a broken tree; give it a `canary`",
            was_run ? "" : result->summary);
    if (side->kind == OWN_CANARY)
        side->active.gate->side.distrust =
            g_strdup_printf("check %s cannot be trusted: %s", record->check, record->reason);
}

/* Only what passes today can be a time bomb. */
static void
list_time_bombs(const SideRun *side, const CheckResult *result)
{
    pb_autofree CheckResult *bombs = pb_copy(result);

    for (gsize i = 0; i < bombs->n_cases; i++)
        if (check_outcome(side->intact, bombs->cases[i]->name) == TEST_FAILED)
            bombs->cases[i]->failed = 0;
    if (result->complete || (result->broken == CHECK_RESULT__BROKEN__NOT && !result->timed_out))
        journal_add_reds(side->active.gate, KNOWN_RED__KIND__TIME_BOMB, bombs);
    else
        journal_add_warning(side->active.gate, result->check,
                            "could not be run under a future clock", result->summary);
}

static void
conclude(SideRun *side, const CheckResult *result)
{
    RepoGate *gate = side->active.gate;

    if (side->kind == OWN_CANARY || side->kind == GENERIC_CANARY) {
        judge_canary(side, result);
    } else if (side->kind == FUTURE) {
        pb_set(&side->record->foreseen, gate->round.id);
        list_time_bombs(side, result);
    } else {
        pb_set(&side->record->surveyed, gate->round.id);
        pb_set(&side->record->debt_at, result->complete && !result->green ? side->commit : "");
        if (result->complete)
            journal_add_reds(gate, KNOWN_RED__KIND__DEBT, result);
    }
    journal_add_check_record(gate, g_steal_pointer(&side->record));
}

static void
handle_fault(SideRun *side, const GError *error)
{
    RepoGate *gate = side->active.gate;
    pb_autofree CheckResult *result = check_job_not_run(side->check->name, error->message, "");

    faults_add(gate, error, NULL);
    result->broken =
        CHECK_RESULT__BROKEN__CANARY; /* A canary with this result does not count as noticed. */
    if (faults_persist(gate))
        conclude(side, result);
}

static void
on_done(gpointer data, gconstpointer message, const GError *error)
{
    const CheckResult *result = message;
    SideRun *side = data;
    RepoGate *gate = side->active.gate;
    GateRun run = GATE_RUN__INIT;

    side->active.job = NULL;
    run.tree = side->commit;
    run.started_at = side->active.started_at;
    run.purpose = (char *)purposes[side->kind];
    if (error != NULL) {
        handle_fault(side, error);
    } else {
        faults_clear(gate);
        journal_add_run(gate, check_job_event(run, result), result->summary);
        conclude(side, result);
    }
    side_runs_stop(gate);
    service_wake(gate->service);
}

/* A record made under another config of the check counts for nothing. */
static CheckRecord *
read_record(const RepoGate *gate, Txn *txn, const CheckConfig *check)
{
    g_autofree char *id = g_strconcat(gate->name, "/", check->name, NULL);
    g_autofree char *digest = pb_digest(check);
    const CheckRecord *stored = txn_get(txn, check_record, id);

    if (stored != NULL && g_str_equal(stored->digest, digest))
        return pb_copy(stored);

    CheckRecord *record = pb_new(check_record);

    pb_set(&record->repo, gate->name);
    pb_set(&record->check, check->name);
    pb_set(&record->digest, digest);
    return record;
}

static gboolean
is_due(const RepoGate *gate, SideRunKind kind, guint index, const CheckRecord *record)
{
    const CheckConfig *check = gate->repo->checks[index];
    const gboolean lists_debt =
        search_reads_changed(gate->search, index) && check->format != CHECK_CONFIG__FORMAT__EXIT;

    switch (kind) {
    case OWN_CANARY:
        return check->canary != NULL && (gate->side.distrust == NULL || gate->side.canary_due) &&
               !(record->proved && g_str_equal(record->round, gate->round.id));
    case GENERIC_CANARY:
        return check->canary == NULL &&
               (text_is_empty(record->round) ||
                (gate->queue.base_is_tip && record->settings != gate->side.settings));
    case ALL_FILES:
        return lists_debt && gate->queue.base_is_tip &&
               !g_str_equal(record->surveyed, gate->round.id);
    case FUTURE:
        return check->future_ms > 0 && gate->queue.base_is_tip &&
               !g_str_equal(record->foreseen, gate->round.id);
    default:
        return lists_debt && gate->queue.base_is_tip && !text_is_empty(record->debt_at) &&
               !g_str_equal(record->debt_at, gate->queue.base);
    }
}

static void
start(RepoGate *gate, SideRunKind kind, guint index, CheckRecord *record)
{
    const SearchRun *intact = search_target_run(gate->search, index);
    const gboolean reads_changed = search_reads_changed(gate->search, index);
    CheckRequest request = CHECK_REQUEST__INIT;
    CheckOrder order = CHECK_ORDER__INIT;
    CheckResult no_files = CHECK_RESULT__INIT;

    request.check = gate->repo->checks[index];
    if (intact == NULL && !reads_changed) {
        search_check_target(gate->search);
        service_wake(gate->service);
        return;
    }
    no_files.green = TRUE;
    request.canary = kind == OWN_CANARY || kind == GENERIC_CANARY;
    request.future = kind == FUTURE;
    request.all_changed = !request.canary && reads_changed;
    order.commit = gate->queue.base;
    order.request = &request;
    order.purpose = (char *)purposes[kind];
    gate->side.current = g_new(SideRun, 1);
    *gate->side.current = (SideRun){ .active = { gate },
                                     .kind = kind,
                                     .check = request.check,
                                     .record = pb_copy(record),
                                     .intact = pb_copy(intact != NULL ? intact->result : &no_files),
                                     .commit = g_strdup(gate->queue.base) };
    active_check_start(&gate->side.current->active, order, on_done);
}

/*
 * Returns whether a run of that kind is due. None is for a check that the target fails anyway; the
 * search runs that check's canary on the change that repairs it.
 */
static gboolean
start_if_due(RepoGate *gate, Txn *txn, SideRunKind kind, gboolean may_start)
{
    for (guint i = 0; i < gate->repo->n_checks; i++) {
        pb_autofree CheckRecord *record = read_record(gate, txn, gate->repo->checks[i]);

        if (run_is_blocking(search_target_run(gate->search, i)) || !is_due(gate, kind, i, record))
            continue;
        if (may_start && gate->side.current == NULL && txn_check(txn, NULL))
            start(gate, kind, i, record);
        return TRUE;
    }
    return FALSE;
}

/* Settings that cannot be read count as changed. */
static void
on_settings_read(gpointer data, gconstpointer result, const GError *error)
{
    RepoGate *gate = data;

    gate->side.reading = NULL;
    gate->side.settings =
        error == NULL ? ((const SettingsDigest *)result)->digest : gate->side.settings + 1;
    text_set(&gate->side.settings_at, gate->queue.base);
    service_wake(gate->service);
}

/* Returns whether the target's runner settings are still to be read. */
static gboolean
read_settings_if_due(RepoGate *gate)
{
    SettingsDigest order = SETTINGS_DIGEST__INIT;

    if (!gate->queue.base_is_tip || g_strcmp0(gate->side.settings_at, gate->queue.base) == 0)
        return FALSE;
    order.repo = gate->name;
    order.commit = (char *)text_or(gate->side.settings_at, "");
    order.digest = gate->side.settings;
    order.wanted = gate->queue.base;
    if (gate->side.reading == NULL)
        gate->side.reading = jobs_start(service_jobs(gate->service), &settings_job, &order,
                                        on_settings_read, NULL, gate);
    return TRUE;
}

SideRunStage
side_runs_before_work(RepoGate *gate, Txn *txn)
{
    if (start_if_due(gate, txn, OWN_CANARY, TRUE))
        return SIDE_RUNS_BEFORE_LANES;
    if (read_settings_if_due(gate) || start_if_due(gate, txn, GENERIC_CANARY, TRUE) ||
        start_if_due(gate, txn, ALL_FILES, TRUE))
        return SIDE_RUNS_BEFORE_QUEUE;
    gate->side.due &= gate->side.distrust == NULL; /* No other runs are made with such a check. */
    return SIDE_RUNS_DONE;
}

void
side_runs_when_idle(RepoGate *gate, Txn *txn, gboolean idle)
{
    /* A landing may change the runner settings, so the night must wait until they are read. */
    gate->side.due = gate->lander != NULL || start_if_due(gate, txn, FUTURE, idle) ||
                     start_if_due(gate, txn, ALL_FILES_AGAIN, idle);
}
