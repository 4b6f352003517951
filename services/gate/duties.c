#include "duties.h"

#include "base/clock.h"
#include "base/text.h"
#include "check/result.h"
#include "executions.h"
#include "faults.h"
#include "news.h"
#include "queueing.h"

/* In the order that they are done. */
typedef enum { OWN_CANARY, GENERIC_CANARY, SURVEY, FUTURE, NEW_SURVEY } DutyKind;

static const char *const purposes[] = { [OWN_CANARY] = "canary",
                                        [GENERIC_CANARY] = "canary",
                                        [SURVEY] = "every file",
                                        [FUTURE] = "future clock",
                                        [NEW_SURVEY] = "every file" };

struct Duty {
    Keeper *keeper;
    DutyKind kind;
    const CheckConfig *check;
    CheckRecord *proof;
    CheckResult *intact;
    char *commit;
    gint64 started_at;
    Job *job;
    Queueing queueing;
};

void
duties_free_one(Duty *duty)
{
    g_clear_pointer(&duty->job, job_cancel);
    pb_free(duty->proof);
    pb_free(duty->intact);
    g_free(duty->commit);
    g_free(duty->queueing.resource);
    g_free(duty);
}

void
duties_describe(const Duty *duty, GPtrArray *doing)
{
    if (duty == NULL)
        return;
    g_ptr_array_add(doing, g_strdup_printf("running %s on the target (%s)", duty->check->name,
                                           purposes[duty->kind]));
    queueing_describe(&duty->queueing, doing);
}

gint64
duties_time_waited(const Duty *duty)
{
    return duty != NULL ? queueing_time(&duty->queueing, duty->started_at) : 0;
}

static void
on_wait(gpointer data, gconstpointer progress)
{
    Duty *duty = data;

    queueing_note(&duty->queueing, progress);
    service_wake(duty->keeper->service);
}

static void
judge_canary(const Duty *duty, const CheckResult *result)
{
    CheckRecord *proof = duty->proof;
    const gboolean was_run = result->broken != CHECK_RESULT__BROKEN__CANARY;

    proof->proved = check_noticed(duty->intact, result);
    pb_set(&proof->round, duty->keeper->round);
    pb_set(&proof->reason, "");
    if (duty->kind == OWN_CANARY) {
        g_clear_pointer(&duty->keeper->distrust, g_free);
        duty->keeper->canary_due = FALSE;
    }
    if (proof->proved)
        return;
    pb_setf(&proof->reason, "%s%s",
            !was_run                   ? "its canary could not be applied: "
            : duty->kind == OWN_CANARY ? "it did not fail on the tree that its canary broke"
                                       : "it did not fail on a broken tree; give it a `canary`",
            was_run ? "" : result->summary);
    if (duty->kind == OWN_CANARY)
        duty->keeper->distrust =
            g_strdup_printf("check %s cannot be trusted: %s", proof->check, proof->reason);
}

/* Only what passes today can be a time bomb. */
static void
list_time_bombs(const Duty *duty, const CheckResult *result)
{
    pb_autofree CheckResult *bombs = pb_copy(result);

    for (gsize i = 0; i < bombs->n_cases; i++)
        if (check_outcome(duty->intact, bombs->cases[i]->name) == TEST_FAILED)
            bombs->cases[i]->failed = 0;
    if (result->broken == CHECK_RESULT__BROKEN__NOT && !result->timed_out)
        news_of_reds(duty->keeper, KNOWN_RED__KIND__TIME_BOMB, bombs);
    else
        news_of_trouble(duty->keeper, result->check, "could not be run under a future clock",
                        result->summary);
}

static void
conclude(Duty *duty, const CheckResult *result)
{
    Keeper *keeper = duty->keeper;

    if (duty->kind == OWN_CANARY || duty->kind == GENERIC_CANARY) {
        judge_canary(duty, result);
    } else if (duty->kind == FUTURE) {
        pb_set(&duty->proof->foreseen, keeper->round);
        list_time_bombs(duty, result);
    } else {
        pb_set(&duty->proof->surveyed, keeper->round);
        pb_set(&duty->proof->debt_at, result->complete && !result->green ? duty->commit : "");
        if (result->complete)
            news_of_reds(keeper, KNOWN_RED__KIND__DEBT, result);
    }
    news_of_duty(keeper, g_steal_pointer(&duty->proof));
}

static void
suffer(Duty *duty, const GError *error)
{
    Keeper *keeper = duty->keeper;
    pb_autofree CheckResult *result = check_job_not_run(duty->check->name, error->message, "");

    faults_suffer(keeper, error, NULL);
    result->broken = CHECK_RESULT__BROKEN__CANARY; /* which no canary counts as noticed */
    if (faults_persist(keeper))
        conclude(duty, result);
}

static void
on_done(gpointer data, gconstpointer result, const GError *error)
{
    Duty *duty = data;
    Keeper *keeper = duty->keeper;
    GateRun run = GATE_RUN__INIT;

    duty->job = NULL;
    run.tree = duty->commit;
    run.started_at = duty->started_at;
    run.purpose = (char *)purposes[duty->kind];
    if (error != NULL) {
        suffer(duty, error);
    } else {
        faults_clear(keeper);
        news_of_run(keeper, run, result);
        conclude(duty, result);
    }
    g_clear_pointer(&keeper->duty, duties_free_one);
    service_wake(keeper->service);
}

/* A record made under another config of the check counts for nothing. */
static CheckRecord *
read_proof(const Keeper *keeper, Txn *txn, const CheckConfig *check)
{
    g_autofree char *id = g_strconcat(keeper->name, "/", check->name, NULL);
    g_autofree char *digest = pb_digest(check);
    const CheckRecord *stored = txn_get(txn, check_record, id);

    if (stored != NULL && g_str_equal(stored->digest, digest))
        return pb_copy(stored);

    CheckRecord *proof = pb_new(check_record);

    pb_set(&proof->repo, keeper->name);
    pb_set(&proof->check, check->name);
    pb_set(&proof->digest, digest);
    return proof;
}

static gboolean
is_due(const Keeper *keeper, DutyKind kind, guint index, const CheckRecord *proof)
{
    const CheckConfig *check = keeper->repo->checks[index];
    const gboolean lists_debt =
        search_reads_changed(keeper->search, index) && check->format != CHECK_CONFIG__FORMAT__EXIT;

    switch (kind) {
    case OWN_CANARY:
        return check->canary != NULL && (keeper->distrust == NULL || keeper->canary_due) &&
               !(proof->proved && g_str_equal(proof->round, keeper->round));
    case GENERIC_CANARY:
        return check->canary == NULL && text_is_empty(proof->round);
    case SURVEY:
        return lists_debt && keeper->on_main_line && !g_str_equal(proof->surveyed, keeper->round);
    case FUTURE:
        return check->future_ms > 0 && keeper->on_main_line &&
               !g_str_equal(proof->foreseen, keeper->round);
    default:
        return lists_debt && keeper->on_main_line && !text_is_empty(proof->debt_at) &&
               !g_str_equal(proof->debt_at, keeper->base);
    }
}

static void
start(Keeper *keeper, DutyKind kind, guint index, CheckRecord *proof)
{
    const SearchRun *intact = search_target_run(keeper->search, index);
    const gboolean reads_changed = search_reads_changed(keeper->search, index);
    CheckRequest request = CHECK_REQUEST__INIT;
    CheckOrder order = CHECK_ORDER__INIT;
    CheckResult no_files = CHECK_RESULT__INIT;

    request.check = keeper->repo->checks[index];
    if (intact == NULL && !reads_changed) {
        search_check_target(keeper->search);
        service_wake(keeper->service);
        return;
    }
    no_files.green = TRUE;
    request.canary = kind == OWN_CANARY || kind == GENERIC_CANARY;
    request.future = kind == FUTURE;
    request.all_changed = !request.canary && reads_changed;
    order.commit = keeper->base;
    order.request = &request;
    order.purpose = (char *)purposes[kind];
    keeper->duty = g_new(Duty, 1);
    *keeper->duty = (Duty){ .keeper = keeper,
                            .kind = kind,
                            .check = request.check,
                            .proof = pb_copy(proof),
                            .intact = pb_copy(intact != NULL ? intact->result : &no_files),
                            .commit = g_strdup(keeper->base),
                            .started_at = clock_now() };
    keeper->duty->job = executions_start_check(keeper, order, on_done, on_wait, keeper->duty);
}

/*
 * Whether one of that kind is due. On a target that fails a check anyway, none for it is: the
 * search runs its canary on the repair.
 */
static gboolean
attend_to(Keeper *keeper, Txn *txn, DutyKind kind, gboolean may_start)
{
    for (guint i = 0; i < keeper->repo->n_checks; i++) {
        pb_autofree CheckRecord *proof = read_proof(keeper, txn, keeper->repo->checks[i]);

        if (run_is_blocking(search_target_run(keeper->search, i)) ||
            !is_due(keeper, kind, i, proof))
            continue;
        if (may_start && keeper->duty == NULL && txn_check(txn, NULL))
            start(keeper, kind, i, proof);
        return TRUE;
    }
    return FALSE;
}

DutyStage
duties_before_work(Keeper *keeper, Txn *txn)
{
    if (attend_to(keeper, txn, OWN_CANARY, TRUE))
        return DUTIES_BEFORE_LANES;
    if (attend_to(keeper, txn, GENERIC_CANARY, TRUE) || attend_to(keeper, txn, SURVEY, TRUE))
        return DUTIES_BEFORE_QUEUE;
    return DUTIES_DONE;
}

void
duties_when_idle(Keeper *keeper, Txn *txn, gboolean idle)
{
    keeper->duties_due =
        attend_to(keeper, txn, FUTURE, idle) || attend_to(keeper, txn, NEW_SURVEY, idle);
}
