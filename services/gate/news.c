#include "news.h"

#include "base/text.h"
#include "entrants.h"
#include "known_red.h"
#include "store/tasks.h"

/* An event names no more tasks or tests than this, since the stream keeps every one. */
#define NAMES_IN_EVENTS 10
#define NAME_WIDTH 200

/* Any of the parts may be there. */
typedef struct {
    Event *event;
    GPtrArray *ids; /* the tasks that get `notes` */
    char *notes;
    guint landed;
    Task *task; /* as it was tested, and what now happens to it */
    Input *input;
    Chain *refusals;
    CheckRecord *proof;
    CheckResult *reds;
    KnownRed__Kind kind;
} News;

void
news_free(gpointer data)
{
    News *news = data;

    pb_free(news->event);
    g_clear_pointer(&news->ids, g_ptr_array_unref);
    g_free(news->notes);
    pb_free(news->task);
    pb_free(news->input);
    pb_free(news->refusals);
    pb_free(news->proof);
    pb_free(news->reds);
    g_free(news);
}

static News *
add(Keeper *keeper)
{
    News *news = g_new0(News, 1);

    g_ptr_array_add(keeper->news, news);
    return news;
}

static News *
add_event(Keeper *keeper, EventKind kind, GateRun run)
{
    News *news = add(keeper);

    run.repo = keeper->name;
    run.n_tasks = MIN(run.n_tasks, NAMES_IN_EVENTS);
    news->event = pb_new(event);
    news->event->gate_run = pb_copy(&run);
    pb_set(&news->event->kind, event_kind_name(kind));
    return news;
}

void
news_of_run(Keeper *keeper, GateRun run, const CheckResult *result)
{
    run.check = result->check;
    run.full = !result->partial;
    run.green = result->green;
    run.took_ms = result->took_ms;
    pb_setf(&add_event(keeper, EVENT_GATE_RUN, run)->event->message, "%s (%s): %s", result->check,
            run.purpose, result->summary);
}

static Input *
add_input(Keeper *keeper, News *news, const char *id, Input__Kind kind)
{
    news->task = pb_copy(g_hash_table_lookup(keeper->tasks, id));
    news->input = pb_new(input);
    news->input->kind = kind;
    entrants_forget(keeper, id);
    return news->input;
}

static void
add_failure(Keeper *keeper, News *news, const char *id, Failure__Cause cause, const char *summary,
            const char *evidence)
{
    Failure *failure = add_input(keeper, news, id, INPUT__KIND__FAIL)->failure = pb_new(failure);

    failure->cause = cause;
    pb_set(&failure->summary, summary);
    pb_set(&failure->evidence, evidence);
}

static void
add_verdict(Keeper *keeper, News *news, const Finding *finding)
{
    const char *id = finding->tasks->pdata[0];
    const Failure__Cause cause = finding->kind == FINDING_NO_GREEN ? FAILURE__CAUSE__FLAKY
                                 : finding->cause == GATE_RUN__CAUSE__TOGETHER
                                     ? FAILURE__CAUSE__RED_TOGETHER
                                     : FAILURE__CAUSE__RED;

    if (finding->kind != FINDING_LOSES_TESTS) {
        g_autofree char *evidence =
            g_strconcat(finding->evidence.runs, finding->evidence.output, NULL);

        add_failure(keeper, news, id, cause, finding->summary, evidence);
        return;
    }

    Input *input = add_input(keeper, news, id, INPUT__KIND__ASK);

    input->wait = WAIT__APPROVAL;
    pb_set(&input->reason, finding->summary);
}

static CheckResult *
flakes_of(const Finding *finding)
{
    CheckResult *flakes = pb_new(check_result);

    pb_set(&flakes->check, finding->check);
    FOR_EACH (char, name, finding->tests) {
        TestCase *test = pb_new(test_case);

        pb_set(&test->name, name);
        test->failed = 1;
        pb_append(flakes, cases, test);
    }
    return flakes;
}

static News *
add_red(Keeper *keeper, const Finding *finding)
{
    GateRun run = GATE_RUN__INIT;

    run.cause = finding->cause;
    run.check = (char *)finding->check;
    run.tasks = (char **)finding->tasks->pdata;
    run.n_tasks = finding->tasks->len;

    News *news = add_event(keeper, EVENT_GATE_RED, run);

    pb_set(&news->event->message, finding->summary);
    news->event->notable = finding->kind == FINDING_NOTE;
    FOR_EACH (char, name, finding->tests)
        if (*name != '\0' && news->event->gate_run->n_tests < NAMES_IN_EVENTS)
            pb_append(news->event->gate_run, tests, text_one_line(name, NAME_WIDTH));
    return news;
}

void
news_of_finding(Keeper *keeper, const Finding *finding)
{
    News *news = finding->cause != GATE_RUN__CAUSE__NONE ? add_red(keeper, finding) : add(keeper);
    /* A failure has the output already, and a batch would keep it once for each task. */
    const gboolean has_output = finding->kind == FINDING_NOTE && finding->tasks->len == 1;

    news->ids = g_ptr_array_ref(finding->tasks);
    news->notes = g_strdup_printf("## Gate: %s\n\n%s%s", finding->summary, finding->evidence.runs,
                                  has_output ? finding->evidence.output : "");
    if (finding->cause == GATE_RUN__CAUSE__FLAKY) {
        news->kind = KNOWN_RED__KIND__FLAKY;
        news->reds = flakes_of(finding);
    }
    if (finding->kind != FINDING_NOTE)
        add_verdict(keeper, news, finding);
}

void
news_of_setback(Keeper *keeper, const char *id)
{
    g_autofree char *summary = g_strconcat("the gate could not work on it: ", keeper->fault, NULL);

    add_failure(keeper, add(keeper), id, FAILURE__CAUSE__HARNESS, summary, keeper->fault);
}

void
news_of_refusals(Keeper *keeper, const Chain *chain)
{
    add(keeper)->refusals = pb_copy(chain);
}

void
news_of_landing(Keeper *keeper, const GPtrArray *ids, const char *notes)
{
    News *news = add(keeper);

    news->ids = g_ptr_array_ref((GPtrArray *)ids);
    news->notes = g_strdup(notes);
    news->landed = ids->len;
}

void
news_of_trouble(Keeper *keeper, const char *check, const char *what, const char *why)
{
    GateRun run = GATE_RUN__INIT;

    run.cause = GATE_RUN__CAUSE__BROKEN_CHECK;
    run.check = (char *)check;

    Event *event = add_event(keeper, EVENT_GATE_RED, run)->event;

    event->notable = TRUE;
    pb_setf(&event->message, "check %s %s: %s", check, what, why);
}

void
news_of_duty(Keeper *keeper, CheckRecord *proof)
{
    add(keeper)->proof = proof;
}

void
news_of_reds(Keeper *keeper, KnownRed__Kind kind, const CheckResult *result)
{
    News *news = add(keeper);

    news->kind = kind;
    news->reds = pb_copy(result);
}

gboolean
news_has_verdict(const Keeper *keeper)
{
    FOR_EACH (News, news, keeper->news)
        if (news->input != NULL || news->refusals != NULL || news->proof != NULL)
            return TRUE;
    return FALSE;
}

/* A verdict is about one stay of one attempt at the gate. */
static gboolean
is_still_as_tested(Txn *txn, const Task *tested)
{
    const Task *task = tested != NULL ? txn_get(txn, task, tested->id) : NULL;

    return task != NULL && task->state == TASK__STATE__GATING && task->repeats == tested->repeats &&
           task->moved_at == tested->moved_at && pb_equal(task->attempt, tested->attempt);
}

static void
write_event(const Keeper *keeper, Txn *txn, const Event *told, RepoState *line)
{
    Event *event = txn_emit(txn, event_is(told, EVENT_GATE_RUN) ? EVENT_GATE_RUN : EVENT_GATE_RED,
                            keeper->name, "%s", told->message);

    event->notable = told->notable;
    event->gate_run = pb_copy(told->gate_run);
    line->checks_done += told->gate_run->cause == GATE_RUN__CAUSE__NONE;
}

static void
write_one(Keeper *keeper, Txn *txn, const News *news, RepoState *line)
{
    if (news->input != NULL && !is_still_as_tested(txn, news->task))
        return;
    if (news->event != NULL)
        write_event(keeper, txn, news->event, line);
    for (guint i = 0; news->ids != NULL && i < news->ids->len; i++)
        tasks_note(txn, news->ids->pdata[i], news->notes);
    if (news->input != NULL)
        line->verdicts += tasks_apply(txn, service_config(keeper->service), news->task->id,
                                      news->input, NULL) != NULL;
    if (news->refusals != NULL)
        line->verdicts += target_apply_rejections(keeper->target, txn, news->refusals);
    if (news->reds != NULL)
        known_red_write(txn, keeper->name, news->kind, news->reds);
    if (news->proof != NULL) {
        g_autofree char *id = g_strconcat(keeper->name, "/", news->proof->check, NULL);

        txn_put(txn, id, news->proof);
    }
    keeper->fix_tasks_due |= news->reds != NULL && !news->reds->green;
    line->verdicts += news->landed;
}

void
news_write(Keeper *keeper, Txn *txn, RepoState *line)
{
    FOR_EACH (News, news, keeper->news)
        write_one(keeper, txn, news, line);
}
