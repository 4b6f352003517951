/*
 * An attempt is charged when work starts and given back if it ends through no fault of the task's,
 * so no crash can buy one past the cap. Every way into `queued` goes through queue(), which is
 * where that cap is kept.
 *
 * Finished work goes to the gate first. When the gate has its evidence, on_proved() sends it on:
 * back to the worker, to the reviewer, or to the user. If to none of them, it stays at the gate and
 * lands.
 */
#include "task/lifecycle.h"

#include "base/error.h"
#include "base/list.h"
#include "base/pb.h"
#include "base/text.h"
#include "task/evidence.h"

typedef struct {
    Task *task;
    const Input *input;
    const TaskRules *rules;
} Step;

static void
move(Task *task, Task__State state, const char *reason)
{
    task->state = state;
    task->wait = WAIT__NOTHING;
    pb_set(&task->reason, reason);
}

static void
hand_to_user(Task *task, Wait why, Task__State resume, const char *reason)
{
    move(task, TASK__STATE__NEEDS_YOU, reason);
    task->wait = why;
    task->resume = resume;
}

static void
give_attempt_back(Task *task)
{
    task->attempts -= task->charged;
    task->forgiven = MIN(task->forgiven, task->attempts);
    task->charged = FALSE;
}

static void
run_out_of_attempts(Task *task)
{
    g_autofree char *reason = g_strdup_printf(
        "%u attempt%s failed; the last: %s", task->attempts, text_plural(task->attempts),
        task->failure != NULL ? task->failure->summary : "no record");

    hand_to_user(task, WAIT__OUT_OF_ATTEMPTS, TASK__STATE__QUEUED, reason);
}

static void
queue(const Step *step, const char *reason)
{
    step->task->charged = FALSE;
    if (!task_has_attempts_left(step->task, step->rules)) {
        run_out_of_attempts(step->task);
        return;
    }
    move(step->task, TASK__STATE__QUEUED, reason);
    step->task->runs++;
}

/* The worker says that the brief needs no edit, and nobody has agreed yet. */
static gboolean
claims_no_change(const Task *task)
{
    return task->attempt == NULL && !text_is_empty(task->no_change);
}

/* Every open objection is given at once, after `other`, which may be NULL. */
static void
ask_for_approval(Task *task, Task__State resume, const char *other)
{
    g_autoptr(GPtrArray) open = task_open_objections(task);
    g_autofree char *summary = objections_summary(open, ", and needs your approval");
    g_autofree char *reason = g_strconcat(
        text_or(other, ""), other != NULL && open->len > 0 ? "; also, " : "", summary, NULL);

    hand_to_user(task, WAIT__APPROVAL, resume, reason);
}

static void
send_to_review(const Step *step, const char *reason)
{
    Task *task = step->task;

    if (step->rules->review) {
        move(task, TASK__STATE__REVIEWING, reason);
        task->runs++;
    } else if (claims_no_change(task)) {
        g_autofree char *claim =
            g_strconcat("its worker says that nothing needs to change: ", task->no_change, NULL);

        ask_for_approval(task, TASK__STATE__QUEUED, claim);
    } else {
        move(task, TASK__STATE__GATING, reason);
    }
}

static void
resume_at(const Step *step, Task__State state, const char *reason)
{
    if (state == TASK__STATE__QUEUED)
        queue(step, reason);
    else if (state == TASK__STATE__REVIEWING)
        send_to_review(step, reason);
    else
        move(step->task, state, reason);
}

/* Where the task goes on from if what it is doing now is broken off. */
static Task__State
restart_point(const Task *task)
{
    gboolean needs_work = task->state == TASK__STATE__WORKING || task->state == TASK__STATE__BOARD;

    if (task_was_given_up(task))
        return TASK__STATE__GATING;
    return needs_work ? TASK__STATE__QUEUED : task->state;
}

static void
keep_attempt(const Step *step)
{
    if (step->input->attempt == NULL)
        return;
    pb_set_message(&step->task->attempt, step->input->attempt);
    pb_clear(&step->task->review);
    pb_set(&step->task->no_change, "");
    step->task->test_wanted = FALSE;
}

/* Interrupted work gets its attempt back. An interrupted review leaves the charge as it is. */
static void
break_off(const Step *step)
{
    keep_attempt(step);
    if (step->task->state == TASK__STATE__WORKING)
        give_attempt_back(step->task);
}

static void
repeat_uncharged(const Step *step, const Failure *failure)
{
    Task *task = step->task;
    gboolean conflict = failure->cause == FAILURE__CAUSE__CONFLICT;
    gboolean for_board =
        conflict || (task->state == TASK__STATE__GATING && !task_needs_no_agent(task));
    Task__State again = conflict ? TASK__STATE__QUEUED : restart_point(task);

    if (again == TASK__STATE__QUEUED)
        give_attempt_back(task);
    if (++task->repeats >= step->rules->repeats) {
        g_autofree char *reason =
            g_strdup_printf("set back %u times through no fault of its own; the last: %s",
                            task->repeats, failure->summary);

        hand_to_user(task, WAIT__OUT_OF_REPEATS, again, reason);
    } else {
        resume_at(step, for_board ? TASK__STATE__BOARD : again, failure->summary);
    }
}

/* Research costs no attempt, so it gets a limit of its own: as many failures as `attempts`. */
static void
fail_research(const Step *step, const Failure *failure)
{
    if (++step->task->repeats < step->rules->attempts) {
        queue(step, failure->summary);
        return;
    }

    g_autofree char *reason = g_strconcat("its research keeps failing: ", failure->summary, NULL);

    hand_to_user(step->task, WAIT__OUT_OF_ATTEMPTS, TASK__STATE__QUEUED, reason);
}

static void
set_failure(Task *task, const Failure *failure)
{
    pb_set_message(&task->failure, failure);
    task->failures++;
}

static void
record_failure(const Step *step, const Failure *failure)
{
    Task *task = step->task;
    gboolean researching = task->state == TASK__STATE__WORKING && !task->charged;
    gboolean its_own = failure_is_charged(failure);

    set_failure(task, failure);
    if (task_needs_no_agent(task) && (its_own || failure->cause == FAILURE__CAUSE__CONFLICT)) {
        hand_to_user(task, WAIT__REFUSED, TASK__STATE__GATING, failure->summary);
    } else if (!its_own) {
        repeat_uncharged(step, failure);
    } else if (researching) {
        fail_research(step, failure);
    } else {
        task->charged = FALSE; /* Spent: nothing later gives this one back. */
        if (task_has_attempts_left(task, step->rules))
            move(task, TASK__STATE__BOARD, failure->summary);
        else
            run_out_of_attempts(task);
    }
}

static void
on_add(const Step *step)
{
    Task *task = step->task;
    const Brief *brief = step->input->brief;
    const Task *parent = step->input->earlier;

    pb_set(&task->id, brief->id);
    pb_set_message(&task->brief, brief);
    pb_clear(&task->attempt);
    pb_clear(&task->failure);
    pb_clear(&task->proof);
    pb_set(&task->commit, "");
    task->repeats = 0;
    if (parent != NULL) {
        pb_set(&task->parent, parent->id);
        task->attempts = parent->attempts;
        task->forgiven = parent->forgiven;
    }
    if (!text_is_empty(brief->doubt))
        hand_to_user(task, WAIT__DOUBTED_BRIEF, TASK__STATE__WAITING, brief->doubt);
    else
        move(task, step->input->reserve ? TASK__STATE__RESERVE : TASK__STATE__WAITING,
             step->input->reason);
}

static void
on_refill(const Step *step)
{
    move(step->task, TASK__STATE__WAITING, step->input->reason);
}

/*
 * The parts of a split task share its attempts. Each goes on from the count of the part before it,
 * less the attempt that got that one done.
 */
static void
on_ready(const Step *step)
{
    const Task *earlier = step->input->earlier;

    if (earlier != NULL && task_is_done(earlier) && earlier->attempts > 0) {
        step->task->attempts = earlier->attempts - 1;
        step->task->forgiven = MIN(earlier->forgiven, step->task->attempts);
    }
    resume_at(step, task_needs_no_agent(step->task) ? TASK__STATE__GATING : TASK__STATE__QUEUED,
              step->input->reason);
}

static void
on_rework(const Step *step)
{
    Task *task = step->task;
    Task__State again = task->state == TASK__STATE__NEEDS_YOU ? task->resume : restart_point(task);

    if (!text_is_empty(step->input->rebrief)) {
        pb_set(&task->rebrief, step->input->rebrief);
        again = TASK__STATE__QUEUED;
    }
    resume_at(step, again, step->input->reason);
}

static void
on_split(const Step *step)
{
    for (gsize i = 0; i < step->input->n_parts; i++)
        pb_append(step->task, parts, g_strdup(step->input->parts[i]));
    move(step->task, TASK__STATE__CANCELLED, step->input->reason);
}

static void
on_merge(const Step *step)
{
    step->task->review_due = FALSE;
    move(step->task, TASK__STATE__GATING, step->input->reason);
}

static void
on_start(const Step *step)
{
    Task *task = step->task;

    if (task->state == TASK__STATE__REVIEWING) {
        move(task, TASK__STATE__REVIEWING, step->input->reason);
        return;
    }
    task->charged = task_role(task, step->rules) == RUN__ROLE__WORK;
    task->attempts += task->charged;
    task->started = TRUE;
    task->has_message = FALSE;
    move(task, TASK__STATE__WORKING, step->input->reason);
}

static void
on_researched(const Step *step)
{
    step->task->researched = TRUE;
    if (step->task->brief->mode == MODE__RESEARCH)
        move(step->task, TASK__STATE__DELIVERED, step->input->reason);
    else
        queue(step, step->input->reason);
}

static void
on_worked(const Step *step)
{
    keep_attempt(step);
    step->task->review_due = step->rules->review;
    move(step->task, TASK__STATE__GATING, step->input->reason);
}

static void
fail_with(const Step *step, Failure__Cause cause, const char *summary, const char *evidence)
{
    Failure failure = FAILURE__INIT;

    failure.cause = cause;
    failure.summary = (char *)summary;
    failure.evidence = (char *)evidence;
    record_failure(step, &failure);
}

/* If a worker that was asked for a test leaves nothing new, the earlier change stands. */
static gboolean
keep_untested_change(const Step *step)
{
    if (step->task->state != TASK__STATE__WORKING || !step->task->test_wanted)
        return FALSE;
    step->task->test_wanted = FALSE;
    move(step->task, TASK__STATE__GATING, "the worker added no test, so its earlier change stands");
    return TRUE;
}

static gboolean
refuse_no_change(const Step *step)
{
    if (text_is_empty(step->input->failing_test))
        return FALSE;

    g_autofree char *summary = g_strconcat(
        "the worker says that nothing needs to change, but the brief names what still fails: ",
        step->input->failing_test, NULL);

    fail_with(step, FAILURE__CAUSE__EMPTY, summary, step->task->no_change);
    return TRUE;
}

static void
finish_unchanged(Task *task)
{
    if (text_is_empty(task->no_change))
        pb_set(&task->no_change, "you said so");

    g_autofree char *reason = g_strconcat("nothing needed to change: ", task->no_change, NULL);

    move(task, TASK__STATE__DELIVERED, reason);
}

static void
on_unchanged(const Step *step)
{
    if (keep_untested_change(step))
        return;
    pb_clear(&step->task->attempt);
    pb_clear(&step->task->review);
    pb_set(&step->task->no_change, text_or(step->input->reason, "no reason given"));
    if (!refuse_no_change(step))
        send_to_review(step, "the worker says that nothing needs to change");
}

static void
ask_for_tests(const Step *step)
{
    const Proof *proof = step->task->proof;
    g_autofree char *lines = proof_unnoticed_lines(proof);
    Failure failure = FAILURE__INIT;

    failure.cause = FAILURE__CAUSE__UNTESTED;
    failure.summary = proof->reason;
    failure.evidence = lines;
    set_failure(step->task, &failure);
    step->task->asked_for_tests = step->task->test_wanted = TRUE;
    give_attempt_back(step->task);
    queue(step, failure.summary);
}

/* A change that has its evidence and needs no more review either lands or waits for the user. */
static void
clear_for_landing(Task *task, const char *reason)
{
    task->review_due = FALSE;
    if (task_proof(task) == NULL || task_may_land(task))
        move(task, TASK__STATE__GATING, reason);
    else
        ask_for_approval(task, TASK__STATE__GATING, NULL);
}

static void
on_proved(const Step *step)
{
    Task *task = step->task;
    gboolean is_unfit = FALSE;

    pb_set_message(&task->proof, step->input->proof);

    g_autoptr(GPtrArray) open = task_open_objections(task);
    g_autofree char *summary = objections_summary(open, "");
    g_autofree char *evidence = objections_in_full(open);

    FOR_EACH (Objection, objection, open)
        is_unfit |= objection_is_for_worker(objection);
    /* `charged` is off for a submitted branch, and for work that has already been found wanting. */
    if (is_unfit)
        fail_with(step, FAILURE__CAUSE__UNFIT, summary, evidence);
    else if (task->proof->grade == PROOF__GRADE__UNTESTED && !task->asked_for_tests &&
             task->charged && !task_is_approved(task))
        ask_for_tests(step);
    else if (task->review_due && step->rules->review)
        send_to_review(step, step->input->reason);
    else
        clear_for_landing(task, step->input->reason);
}

static void
on_reviewed(const Step *step)
{
    const Review *review = step->input->review;
    g_autofree char *reason = text_one_line(text_or(review->reason, "no reason given"), 300);
    g_autofree char *summary = NULL;
    Failure__Cause cause;

    pb_set_message(&step->task->review, review);
    switch (review->verdict) {
    case REVIEW__VERDICT__PASS:
        if (!claims_no_change(step->task))
            clear_for_landing(step->task, "the review passed");
        else if (!refuse_no_change(step))
            finish_unchanged(step->task);
        return;
    case REVIEW__VERDICT__PARTIAL:
        cause = FAILURE__CAUSE__PARTIAL;
        summary = g_strconcat("the review found it partly done: ", reason, NULL);
        break;
    case REVIEW__VERDICT__REJECT:
        cause = FAILURE__CAUSE__REJECTED;
        summary = g_strconcat("the review rejected it: ", reason, NULL);
        break;
    default:
        cause = FAILURE__CAUSE__NO_VERDICT;
        summary = g_strconcat("the review gave no verdict: ", reason, NULL);
    }
    fail_with(step, cause, summary, "");
}

static void
on_hold(const Step *step)
{
    step->task->wait = step->input->wait;
    pb_set(&step->task->reason, step->input->reason);
}

static void
on_interrupt(const Step *step)
{
    break_off(step);
    resume_at(step, restart_point(step->task), step->input->reason);
    if (step->task->state != TASK__STATE__NEEDS_YOU)
        on_hold(step);
}

static void
on_commit(const Step *step)
{
    step->task->landing = step->input->kind == INPUT__KIND__COMMIT;
    move(step->task, TASK__STATE__GATING, step->input->reason);
}

static void
on_land(const Step *step)
{
    const Input *input = step->input;
    const gboolean landed = input->kind == INPUT__KIND__FOUND ? !text_is_empty(input->target)
                                                              : input->kind == INPUT__KIND__LAND;

    step->task->landing = FALSE;
    pb_set(&step->task->commit, step->input->commit);
    pb_set(&step->task->target, step->input->target);
    move(step->task, landed ? TASK__STATE__LANDED : TASK__STATE__DELIVERED, step->input->reason);
}

static void
on_fail(const Step *step)
{
    keep_attempt(step);
    if (!failure_is_charged(step->input->failure) || !keep_untested_change(step))
        record_failure(step, step->input->failure);
}

static void
on_ask(const Step *step)
{
    gboolean dependency = step->input->wait == WAIT__DEPENDENCY_GONE;

    break_off(step);
    if (dependency)
        pb_set(&step->task->blocker, step->input->blocker);
    if (step->input->wait == WAIT__APPROVAL)
        ask_for_approval(step->task, restart_point(step->task), step->input->reason);
    else
        hand_to_user(step->task, step->input->wait,
                     dependency ? TASK__STATE__WAITING : restart_point(step->task),
                     step->input->reason);
}

/* An approval overrules the objections that the user was being asked about, and no others. */
static void
overrule_what_was_shown(Task *task)
{
    g_autoptr(GPtrArray) open = task_open_objections(task);
    const gboolean was_shown = task->wait == WAIT__APPROVAL ||
                               (task->state != TASK__STATE__REVIEWING && task->failure != NULL &&
                                task->failure->cause == FAILURE__CAUSE__UNFIT);

    if (!task_is_approved(task)) {
        while (task->n_overruled > 0)
            g_free(task->overruled[--task->n_overruled]);
        pb_set(&task->approved_reason,
               task->wait == WAIT__APPROVAL && task->proof == NULL ? task->reason : "");
    }
    FOR_EACH (Objection, objection, open)
        if (was_shown)
            pb_append(task, overruled, objection_key(objection));
}

static void
on_approve(const Step *step)
{
    Task *task = step->task;

    if (task->wait == WAIT__DOUBTED_BRIEF) {
        move(task, TASK__STATE__WAITING, "you approved its brief");
        return;
    }
    if (task->attempt == NULL) {
        finish_unchanged(task);
        return;
    }
    overrule_what_was_shown(task);
    pb_set(&task->approved, task->attempt->commit);
    task->repeats = 0;
    clear_for_landing(task, "you approved it");
}

static void
on_retry(const Step *step)
{
    Task *task = step->task;
    /* Not approving a change asks for another one. */
    gboolean redo = task->wait == WAIT__APPROVAL && !task_needs_no_agent(task);

    if (task->wait == WAIT__DEPENDENCY_GONE)
        pb_append(task, waived, g_strdup(task->blocker));
    task->forgiven = task->attempts;
    task->repeats = 0;
    resume_at(step, redo ? TASK__STATE__QUEUED : task->resume, step->input->reason);
}

/* A task that asked nothing stays where it is, and its next run reads the message in the baton. */
static void
on_answer(const Step *step)
{
    if (step->task->state != TASK__STATE__NEEDS_YOU)
        step->task->has_message = step->task->state == TASK__STATE__WORKING;
    else if (step->task->wait == WAIT__QUESTION)
        resume_at(step, step->task->resume, step->input->reason);
    else
        on_retry(step);
}

static void
on_cancel(const Step *step)
{
    move(step->task, TASK__STATE__CANCELLED, step->input->reason);
}

static const struct {
    guint states; /* in which the input is allowed */
    void (*apply)(const Step *step);
} steps[] = {
    [INPUT__KIND__ADD] = { ~0U, on_add },
    [INPUT__KIND__REFILL] = { STATE(RESERVE), on_refill },
    [INPUT__KIND__READY] = { STATE(WAITING), on_ready },
    [INPUT__KIND__REWORK] = { STATE(BOARD) | STATE(NEEDS_YOU), on_rework },
    [INPUT__KIND__SPLIT] = { STATE(BOARD) | STATE(NEEDS_YOU), on_split },
    [INPUT__KIND__MERGE] = { STATE(BOARD) | STATE(NEEDS_YOU), on_merge },
    [INPUT__KIND__START] = { STATE(QUEUED) | STATE(REVIEWING), on_start },
    [INPUT__KIND__RESEARCHED] = { STATE(WORKING), on_researched },
    [INPUT__KIND__WORKED] = { STATE(WORKING), on_worked },
    [INPUT__KIND__REVIEWED] = { STATE(REVIEWING), on_reviewed },
    [INPUT__KIND__INTERRUPT] = { STATES_IN_A_LANE, on_interrupt },
    [INPUT__KIND__UNCHANGED] = { STATE(WORKING), on_unchanged },
    [INPUT__KIND__PROVED] = { STATE(GATING), on_proved },
    [INPUT__KIND__PREPARED] = { STATE(GATING), keep_attempt },
    [INPUT__KIND__COMMIT] = { STATE(GATING), on_commit },
    [INPUT__KIND__ABORT] = { STATE(GATING), on_commit },
    [INPUT__KIND__LAND] = { STATE(GATING), on_land },
    [INPUT__KIND__DELIVER] = { STATE(GATING), on_land },
    [INPUT__KIND__FOUND] = { STATES_UNFINISHED, on_land },
    [INPUT__KIND__FAIL] = { STATES_IN_A_LANE | STATE(GATING), on_fail },
    [INPUT__KIND__HOLD] = { STATES_WITH_A_SERVICE, on_hold },
    [INPUT__KIND__ASK] = { STATES_WITH_A_SERVICE, on_ask },
    [INPUT__KIND__APPROVE] = { STATE(NEEDS_YOU) | STATE(REVIEWING) | STATE(BOARD), on_approve },
    [INPUT__KIND__RETRY] = { STATE(NEEDS_YOU), on_retry },
    [INPUT__KIND__ANSWER] = { STATE(NEEDS_YOU) | STATES_BEFORE_THE_GATE, on_answer },
    [INPUT__KIND__CANCEL] = { STATES_UNFINISHED, on_cancel },
};

gboolean
lifecycle_can_replace(const Task *task, const Brief *brief)
{
    if (task->state == TASK__STATE__NEW)
        return TRUE;
    if (task_needs_no_agent(task)) /* A branch that has moved on is submitted under its old name. */
        return !task->landing && !(text_is_empty(brief->commit) && text_is_empty(brief->reverts));
    return !task->started && !task_is_done(task);
}

static const char *
why_board_may_not(const Task *task, const Input *input, const TaskRules *rules)
{
    const Review *review = task->review;
    gboolean rebriefs = input->kind == INPUT__KIND__SPLIT || !text_is_empty(input->rebrief);

    if (task->state == TASK__STATE__NEEDS_YOU && task->wait != WAIT__DECISION)
        return "it is waiting for the user";
    if (input->kind == INPUT__KIND__SPLIT && !text_is_empty(task->parent))
        return "it is already a part of a split task";
    if (rebriefs && !task_has_attempts_left(task, rules))
        return "it has no attempts left";
    if (input->kind == INPUT__KIND__MERGE &&
        (review == NULL || !review->test_only || review->verdict == REVIEW__VERDICT__REJECT ||
         review->verdict == REVIEW__VERDICT__NONE))
        return "the reviewer did not pass it as test-only";
    return NULL;
}

static const char *
why_not_approve(const Task *task, const Input *input)
{
    const gboolean came_back_empty =
        task->state == TASK__STATE__NEEDS_YOU && task->failure != NULL &&
        task->failure->cause == FAILURE__CAUSE__EMPTY && task->wait != WAIT__QUESTION;

    if (task->attempt != NULL || task->wait == WAIT__DOUBTED_BRIEF)
        return NULL;
    if (!claims_no_change(task) && !came_back_empty)
        return "it has no change to approve";
    return text_is_empty(input->failing_test)
               ? NULL
               : "it changes nothing, and a test that its brief names still fails";
}

/* Why an input that suits the state is refused all the same, or NULL. */
static const char *
why_refused(const Task *task, const Input *input, const TaskRules *rules)
{
    gboolean ends_landing = input->kind == INPUT__KIND__LAND || input->kind == INPUT__KIND__ABORT ||
                            input->kind == INPUT__KIND__DELIVER;

    if (task->landing && !ends_landing && input->kind != INPUT__KIND__HOLD)
        return "it is landing right now";
    if (ends_landing && !task->landing)
        return "the gate has not committed to landing it";

    switch (input->kind) {
    case INPUT__KIND__ADD:
        return lifecycle_can_replace(task, input->brief) ? NULL : "it has already started";
    case INPUT__KIND__REWORK:
    case INPUT__KIND__SPLIT:
    case INPUT__KIND__MERGE:
        return why_board_may_not(task, input, rules);
    case INPUT__KIND__RESEARCHED:
        return task->charged ? "it was started for work" : NULL;
    case INPUT__KIND__WORKED:
    case INPUT__KIND__UNCHANGED:
        return task->charged ? NULL : "it was started for research";
    case INPUT__KIND__PROVED:
        return task->attempt != NULL && g_str_equal(input->proof->attempt, task->attempt->commit)
                   ? NULL
                   : "that proof is of another attempt";
    case INPUT__KIND__HOLD:
    case INPUT__KIND__INTERRUPT:
        return wait_is_users(input->wait) ? "only the user can end that wait" : NULL;
    case INPUT__KIND__ASK:
        return wait_is_users(input->wait) ? NULL : "that is no reason to ask the user";
    case INPUT__KIND__APPROVE:
        return why_not_approve(task, input);
    case INPUT__KIND__RETRY:
    case INPUT__KIND__ANSWER:
        if (task->state != TASK__STATE__NEEDS_YOU && task_needs_no_agent(task))
            return "no agent works on it";
        return task->wait == WAIT__DOUBTED_BRIEF ? "its brief needs your approval first" : NULL;
    default:
        return NULL;
    }
}

/*
 * The agent has not read the user's message, so even a run that ended before it could be stopped
 * counts as interrupted. A question or a wait stands, since the next run comes after it anyway.
 */
static gboolean
ends_before_message(const Task *task, const Input *input)
{
    return task->state == TASK__STATE__WORKING && task->has_message &&
           (input->kind == INPUT__KIND__WORKED || input->kind == INPUT__KIND__UNCHANGED ||
            input->kind == INPUT__KIND__RESEARCHED || input->kind == INPUT__KIND__FAIL ||
            (input->kind == INPUT__KIND__INTERRUPT && input->wait == WAIT__NOTHING));
}

static void
restart_with_message(const Step *step)
{
    break_off(step);
    queue(step, "it starts again with your message");
}

gboolean
lifecycle_step(Task *task, const Input *input, const TaskRules *rules, gint64 now, GError **error)
{
    const char *verb = pb_enum_name(input__kind, input->kind);
    Task__State before = task->state;

    if (input->kind >= G_N_ELEMENTS(steps) || !state_is_in(before, steps[input->kind].states))
        return fail(error, ERROR_INVALID, "cannot %s %s: its state is %s", verb, task->id,
                    task_state_name(before));

    const char *why_not = why_refused(task, input, rules);

    if (why_not != NULL)
        return fail(error, ERROR_INVALID, "cannot %s %s: %s", verb, task->id, why_not);

    if (ends_before_message(task, input))
        restart_with_message(&(Step){ task, input, rules });
    else
        steps[input->kind].apply(&(Step){ task, input, rules });
    if (input->kind == INPUT__KIND__ADD)
        task->added_at = now;
    if (task->state != before)
        task->moved_at = now;
    return TRUE;
}
