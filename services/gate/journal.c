#include "journal.h"

#include "base/text.h"
#include "known_red.h"
#include "queue.h"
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
    Chain *rejections;
    CheckRecord *record;
    CheckResult *reds;
    KnownRed__Kind kind;
} JournalEntry;

void
journal_free_entry(gpointer data)
{
    JournalEntry *entry = data;

    pb_free(entry->event);
    g_clear_pointer(&entry->ids, g_ptr_array_unref);
    g_free(entry->notes);
    pb_free(entry->task);
    pb_free(entry->input);
    pb_free(entry->rejections);
    pb_free(entry->record);
    pb_free(entry->reds);
    g_free(entry);
}

static JournalEntry *
add(RepoGate *gate)
{
    JournalEntry *entry = g_new0(JournalEntry, 1);

    g_ptr_array_add(gate->journal.entries, entry);
    return entry;
}

static JournalEntry *
add_event(RepoGate *gate, EventKind kind, GateRun run)
{
    JournalEntry *entry = add(gate);

    run.repo = gate->name;
    run.n_tasks = MIN(run.n_tasks, NAMES_IN_EVENTS);
    entry->event = pb_new(event);
    entry->event->gate_run = pb_copy(&run);
    pb_set(&entry->event->kind, event_kind_name(kind));
    return entry;
}

void
journal_add_run(RepoGate *gate, GateRun run, const char *summary)
{
    pb_setf(&add_event(gate, EVENT_GATE_RUN, run)->event->message, "%s (%s): %s", run.check,
            run.purpose, summary);
}

static Input *
add_input(JournalEntry *entry, const Task *task, Input__Kind kind)
{
    entry->task = pb_copy(task);
    entry->input = pb_new(input);
    entry->input->kind = kind;
    return entry->input;
}

static void
add_failure(RepoGate *gate, JournalEntry *entry, const char *id, Failure__Cause cause,
            const char *summary, const char *evidence)
{
    const Task *task = g_hash_table_lookup(gate->queue.tasks, id);
    Failure *failure = add_input(entry, task, INPUT__KIND__FAIL)->failure = pb_new(failure);

    failure->cause = cause;
    pb_set(&failure->summary, summary);
    pb_set(&failure->evidence, evidence);
    queue_remove(gate, id);
}

void
journal_add_red_task(RepoGate *gate, const char *id, const char *summary, const char *evidence)
{
    add_failure(gate, add(gate), id, FAILURE__CAUSE__RED, summary, evidence);
}

void
journal_add_proof(RepoGate *gate, const Task *task, const Proof *proof)
{
    Input *input = add_input(add(gate), task, INPUT__KIND__PROVED);

    input->proof = pb_copy(proof);
    pb_setf(&input->reason, "it passed its checks, and its grade is %s",
            pb_enum_name(proof__grade, proof->grade));
}

static Failure__Cause
cause_of(const Finding *finding)
{
    if (finding->evidence.no_service) /* A slow machine can do that, so it costs no attempt. */
        return FAILURE__CAUSE__HARNESS;
    if (finding->kind == FINDING_NO_GREEN)
        return FAILURE__CAUSE__FLAKY;
    return finding->cause == GATE_RUN__CAUSE__TOGETHER ? FAILURE__CAUSE__RED_TOGETHER
                                                       : FAILURE__CAUSE__RED;
}

static void
add_verdict(RepoGate *gate, JournalEntry *entry, const Finding *finding)
{
    g_autofree char *evidence = g_strconcat(finding->evidence.runs, finding->evidence.output, NULL);

    add_failure(gate, entry, finding->tasks->pdata[0], cause_of(finding), finding->summary,
                evidence);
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

static JournalEntry *
add_red(RepoGate *gate, const Finding *finding)
{
    GateRun run = GATE_RUN__INIT;

    run.cause = finding->cause;
    run.check = (char *)finding->check;
    run.tasks = (char **)finding->tasks->pdata;
    run.n_tasks = finding->tasks->len;

    JournalEntry *entry = add_event(gate, EVENT_GATE_RED, run);

    pb_set(&entry->event->message, finding->summary);
    entry->event->notable = finding->kind == FINDING_NOTE;
    FOR_EACH (char, name, finding->tests)
        if (*name != '\0' && entry->event->gate_run->n_tests < NAMES_IN_EVENTS)
            pb_append(entry->event->gate_run, tests, text_one_line(name, NAME_WIDTH));
    return entry;
}

void
journal_add_finding(RepoGate *gate, const Finding *finding)
{
    JournalEntry *entry =
        finding->cause != GATE_RUN__CAUSE__NONE ? add_red(gate, finding) : add(gate);
    /* A failure has the output already, and a batch would store it once for each task. */
    const gboolean has_output = finding->kind == FINDING_NOTE && finding->tasks->len == 1;

    entry->ids = g_ptr_array_ref(finding->tasks);
    entry->notes = g_strdup_printf("## Gate: %s\n\n%s%s", finding->summary, finding->evidence.runs,
                                   has_output ? finding->evidence.output : "");
    if (finding->cause == GATE_RUN__CAUSE__FLAKY) {
        entry->kind = KNOWN_RED__KIND__FLAKY;
        entry->reds = flakes_of(finding);
    }
    if (finding->kind == FINDING_BLAMED || finding->kind == FINDING_NO_GREEN)
        add_verdict(gate, entry, finding);
}

void
journal_add_fault(RepoGate *gate, const char *id)
{
    g_autofree char *summary =
        g_strconcat("the gate could not work on it: ", gate->fault.reason, NULL);

    add_failure(gate, add(gate), id, FAILURE__CAUSE__HARNESS, summary, gate->fault.reason);
}

void
journal_add_rejections(RepoGate *gate, const Chain *chain)
{
    add(gate)->rejections = pb_copy(chain);
}

void
journal_add_landing(RepoGate *gate, const GPtrArray *ids, const char *notes)
{
    JournalEntry *entry = add(gate);

    entry->ids = g_ptr_array_ref((GPtrArray *)ids);
    entry->notes = g_strdup(notes);
    entry->landed = ids->len;
}

void
journal_add_warning(RepoGate *gate, const char *check, const char *what, const char *why)
{
    GateRun run = GATE_RUN__INIT;

    run.cause = GATE_RUN__CAUSE__BROKEN_CHECK;
    run.check = (char *)check;

    Event *event = add_event(gate, EVENT_GATE_RED, run)->event;

    event->notable = TRUE;
    pb_setf(&event->message, "check %s %s: %s", check, what, why);
}

void
journal_add_check_record(RepoGate *gate, CheckRecord *record)
{
    add(gate)->record = record;
}

void
journal_add_reds(RepoGate *gate, KnownRed__Kind kind, const CheckResult *result)
{
    JournalEntry *entry = add(gate);

    entry->kind = kind;
    entry->reds = pb_copy(result);
}

gboolean
journal_has_verdict(const RepoGate *gate)
{
    FOR_EACH (JournalEntry, entry, gate->journal.entries)
        if (entry->input != NULL || entry->rejections != NULL || entry->record != NULL)
            return TRUE;
    return FALSE;
}

/* A verdict is dropped if the task has left the gate or has changed since it was tested. */
static gboolean
is_still_as_tested(Txn *txn, const Task *tested)
{
    const Task *task = tested != NULL ? txn_get(txn, task, tested->id) : NULL;

    return task != NULL && task->state == TASK__STATE__GATING && task->repeats == tested->repeats &&
           task->moved_at == tested->moved_at && pb_equal(task->attempt, tested->attempt);
}

static void
write_event(const RepoGate *gate, Txn *txn, const Event *planned, RepoState *state)
{
    Event *event =
        txn_emit(txn, event_is(planned, EVENT_GATE_RUN) ? EVENT_GATE_RUN : EVENT_GATE_RED,
                 gate->name, "%s", planned->message);

    event->notable = planned->notable;
    event->gate_run = pb_copy(planned->gate_run);
    state->checks_done += planned->gate_run->cause == GATE_RUN__CAUSE__NONE;
}

static void
write_one(RepoGate *gate, Txn *txn, const JournalEntry *entry, RepoState *state)
{
    if (entry->input != NULL && !is_still_as_tested(txn, entry->task))
        return;
    if (entry->event != NULL)
        write_event(gate, txn, entry->event, state);
    for (guint i = 0; entry->ids != NULL && i < entry->ids->len; i++)
        tasks_note(txn, entry->ids->pdata[i], entry->notes);
    if (entry->input != NULL)
        state->verdicts += tasks_apply(txn, service_config(gate->service), entry->task->id,
                                       entry->input, NULL) != NULL;
    if (entry->rejections != NULL)
        state->verdicts += target_apply_rejections(gate->target, txn, entry->rejections);
    if (entry->reds != NULL)
        known_red_write(txn, gate->name, entry->kind, entry->reds);
    if (entry->record != NULL) {
        g_autofree char *id = g_strconcat(gate->name, "/", entry->record->check, NULL);

        txn_put(txn, id, entry->record);
    }
    gate->journal.fix_tasks_due |= entry->reds != NULL && !entry->reds->green;
    state->verdicts += entry->landed;
}

void
journal_write(RepoGate *gate, Txn *txn, RepoState *state)
{
    FOR_EACH (JournalEntry, entry, gate->journal.entries)
        write_one(gate, txn, entry, state);
}

void
journal_add_debt(RepoGate *gate)
{
    for (guint i = 0; i < search_count_checks(gate->search); i++) {
        const SearchRun *run = search_target_run(gate->search, i);

        if (run == NULL || run->id == gate->journal.listed[i])
            continue;
        gate->journal.listed[i] = run->id;
        journal_add_reds(gate, KNOWN_RED__KIND__DEBT, run->result);
    }
}

void
journal_note_tasks_changed(RepoGate *gate)
{
    gate->journal.fix_tasks_due = TRUE;
}

void
journal_begin_round(RepoGate *gate)
{
    g_free(gate->journal.listed);
    gate->journal.listed = g_new0(guint, search_count_checks(gate->search));
    gate->journal.fix_tasks_due = TRUE;
}

void
journal_clear(RepoGate *gate)
{
    g_ptr_array_set_size(gate->journal.entries, 0);
}

void
journal_written(RepoGate *gate)
{
    journal_clear(gate);
    if (gate->journal.fix_tasks_due)
        gate->journal.fix_tasks_due = !service_transact(gate->service, known_red_tidy, gate);
}
