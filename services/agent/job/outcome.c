/*
 * Turns a finished Call into an Input for the task's life cycle, and writes that run's section of
 * the baton (the notes passed from run to run). decide() gives the order: a question for the user,
 * then an interruption, then a fault of ours, and only then the result of the role.
 */
#include "job/outcome.h"

#include "base/pb.h"
#include "base/text.h"
#include "job/answer.h"
#include "task/task.h"

#define LONGEST_REASON 500
#define LONGEST_EXPLANATION 300
#define LONGEST_WAIT 2000
#define MOST_QUESTION 64000
#define MOST_WORK_NOTES 8000
#define MOST_RESEARCH_NOTES 200000

void
saved_work_clear(SavedWork *work)
{
    pb_free(work->attempt);
    g_free(work->refusal);
    g_free(work->out_of_scope);
    g_free(work->left_out);
}

static Input *
input_new(Input__Kind kind, const char *reason, gsize most)
{
    g_autofree char *line = text_one_line(reason, most);
    Input *input = pb_new(input);

    input->kind = kind;
    pb_set(&input->reason, line);
    return input;
}

Input *
outcome_failure(Failure__Cause cause, const char *summary, const char *evidence)
{
    Input *input = input_new(INPUT__KIND__FAIL, summary, LONGEST_REASON);

    input->failure = pb_new(failure);
    input->failure->cause = cause;
    pb_set(&input->failure->summary, input->reason);
    pb_set(&input->failure->evidence, evidence);
    return input;
}

Input *
outcome_wait(Input__Kind kind, Wait wait, const char *reason)
{
    Input *input = input_new(kind, reason, LONGEST_WAIT);
    g_autofree char *question = wait == WAIT__QUESTION ? text_tail(reason, MOST_QUESTION) : NULL;

    /* A question keeps its lines, and its end, which is where its point is. */
    if (question != NULL)
        pb_set(&input->reason, g_strstrip(question));
    input->wait = wait;
    return input;
}

/* Only a plain claim that nothing needs to change counts. Anything else is a failed attempt. */
static Input *
outcome_of_no_edit(const Call *call, const char *no_change, const char *notes)
{
    if (*no_change != '\0')
        return input_new(INPUT__KIND__UNCHANGED, no_change, LONGEST_REASON);

    g_autofree char *said = text_one_line(notes, LONGEST_EXPLANATION);
    g_autofree char *summary =
        g_strconcat("the agent changed nothing", *said != '\0' ? ", and said: " : "", said, NULL);

    return outcome_failure(FAILURE__CAUSE__EMPTY, summary, call->output);
}

static Input *
outcome_of_work(const Call *call, const SavedWork *work, const char *no_change, const char *notes)
{
    if (call->end != CALL__END__FINISHED)
        return outcome_failure(FAILURE__CAUSE__AGENT, call->reason, call->output);
    if (work->refusal != NULL)
        return outcome_failure(FAILURE__CAUSE__AGENT, work->refusal, work->refusal);
    if (work->attempt == NULL)
        return outcome_of_no_edit(call, no_change, notes);
    if (work->out_of_scope != NULL)
        return outcome_failure(FAILURE__CAUSE__OUT_OF_SCOPE, work->out_of_scope,
                               work->out_of_scope);
    return input_new(INPUT__KIND__WORKED, "the work is done", LONGEST_REASON);
}

static Input *
outcome_of_research(const LaneOrder *order, const Call *call, const char *notes)
{
    const gboolean delivers = order->task->brief->mode == MODE__RESEARCH;

    if (call->end != CALL__END__FINISHED)
        return outcome_failure(FAILURE__CAUSE__AGENT, call->reason, call->output);
    if (delivers && text_is_empty(notes))
        return outcome_failure(FAILURE__CAUSE__EMPTY, "the research left no notes", call->output);
    return input_new(INPUT__KIND__RESEARCHED, delivers ? "its notes are ready" : "researched",
                     LONGEST_REASON);
}

/* A rejection counts even if the reviewer did not finish. A pass counts only if it did. */
static Input *
outcome_of_review(const LaneOrder *order, const Call *call, const json_t *answer)
{
    if (call->end == CALL__END__TOO_LARGE) {
        g_autofree char *reason = g_strdup_printf(
            "the diff is too large for its reviewer, so it is yours to review: %s", call->reason);

        return outcome_wait(INPUT__KIND__ASK, WAIT__APPROVAL, reason);
    }

    Input *input = input_new(INPUT__KIND__REVIEWED, "", LONGEST_REASON);
    Review *review = input->review = answer_review(answer);

    pb_set(&review->agent, order->run->agent);
    if (call->end != CALL__END__FINISHED && review->verdict == REVIEW__VERDICT__PASS)
        review->verdict = REVIEW__VERDICT__NONE;
    if (review->verdict == REVIEW__VERDICT__NONE)
        pb_set(&review->reason, call->end != CALL__END__FINISHED
                                    ? call->reason
                                    : text_or(call->flaw, "its answer had no `verdict` of pass, "
                                                          "partial or reject"));
    return input;
}

static gboolean
is_script(const LaneOrder *order)
{
    return config_agent(order->config, order->run->agent)->command != NULL;
}

/*
 * A model's question or claim, from the object in its last message. An object with other keys is
 * probably data that the model quoted, and gives "".
 */
static char *
stated_text(const LaneOrder *order, const json_t *answer, const char *key)
{
    static const char *const keys[] = { "notes", "question", "no_change" };
    const gboolean may_quote = !is_script(order) && order->run->role != RUN__ROLE__REVIEW;
    gsize known = 0;

    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        known += json_object_get(answer, keys[i]) != NULL;
    return answer_text(may_quote && json_object_size(answer) > known ? NULL : answer, key);
}

static Input *
decide(const LaneOrder *order, const Call *call, const SavedWork *work, const json_t *answer,
       const char *notes)
{
    g_autofree char *question = stated_text(order, answer, "question");
    g_autofree char *no_change = stated_text(order, answer, "no_change");

    if (order->task != NULL && *question != '\0')
        return outcome_wait(INPUT__KIND__ASK, WAIT__QUESTION, question);
    /*
     * A wait for a person can end the night, and another agent may still be able to take the task.
     * So such a wait is left for waits.c to set.
     */
    if (call->end == CALL__END__UNAVAILABLE || call->end == CALL__END__STOPPED)
        return outcome_wait(INPUT__KIND__INTERRUPT,
                            call->end == CALL__END__STOPPED || wait_needs_person(call->wait)
                                ? WAIT__NOTHING
                                : call->wait,
                            call->reason);
    if (order->task == NULL && call->end == CALL__END__FINISHED)
        return input_new(INPUT__KIND__UNKNOWN, answer != NULL ? "" : call->flaw, LONGEST_REASON);
    if (order->task == NULL || call->end == CALL__END__BROKEN)
        return outcome_failure(FAILURE__CAUSE__HARNESS, call->reason, call->output);
    if (order->run->role == RUN__ROLE__REVIEW)
        return outcome_of_review(order, call, answer);
    return order->run->role == RUN__ROLE__WORK ? outcome_of_work(call, work, no_change, notes)
                                               : outcome_of_research(order, call, notes);
}

/*
 * A model's notes are its last message. A script's output is used as notes only for research, and
 * only if its result file has none.
 */
static char *
notes_of(const LaneOrder *order, const Call *call, const json_t *answer)
{
    const Run__Role role = order->run->role;
    g_autofree char *stated = answer_text(answer, "notes");
    g_autofree char *files = answer_text(answer, "files");
    g_autofree char *prose = NULL;

    if (is_script(order) ? role == RUN__ROLE__RESEARCH && *stated == '\0'
                         : role != RUN__ROLE__REVIEW)
        json_decref(answer_find(call->words, &prose));

    g_autofree char *all = g_strstrip(g_strconcat(
        text_or(prose, ""), "\n\n", stated, *files != '\0' ? "\n\nFiles:\n" : "", files, NULL));

    return text_tail(all, role == RUN__ROLE__RESEARCH ? MOST_RESEARCH_NOTES : MOST_WORK_NOTES);
}

static void
add_paragraph(GString *notes, const char *lead, const char *text)
{
    if (!text_is_empty(text))
        g_string_append_printf(notes, "\n%s%s\n", lead, text);
}

static void
add_review(GString *notes, const Review *review)
{
    g_string_append_printf(notes, "\nVerdict: %s%s.\n",
                           pb_enum_name(review__verdict, review->verdict),
                           review->test_only ? " (test-only)" : "");
    add_paragraph(notes, "", review->reason);
    for (gsize i = 0; i < review->n_findings; i++) {
        const Review__Finding *finding = review->findings[i];

        g_string_append_printf(notes, "%s- %s", i == 0 ? "\n" : "", finding->file);
        if (finding->line > 0)
            g_string_append_printf(notes, ":%u", finding->line);
        g_string_append_printf(notes, "%s%s\n", text_is_empty(finding->file) ? "" : ": ",
                               finding->text);
    }
    add_paragraph(notes, "Try by hand: ", review->try_by_hand);
}

static char *
baton_section(const LaneOrder *order, const Call *call, const SavedWork *work, const json_t *answer,
              const Input *input, const char *notes, const char *remark)
{
    g_autofree char *asked = answer_text(answer, "question");
    g_autofree char *question = text_tail(asked, MOST_WORK_NOTES);
    const char *role = pb_enum_name(run__role, order->run->role);
    GString *section = g_string_new(NULL);

    g_string_printf(section, "## %c%s by %s", g_ascii_toupper(*role), role + 1, order->run->agent);
    if (order->run->role != RUN__ROLE__RESEARCH)
        g_string_append_printf(section, ", attempt %u", order->task->attempts);
    g_string_append_c(section, '\n');
    add_paragraph(section, "", notes);
    add_paragraph(section, "", remark);
    if (input->review != NULL)
        add_review(section, input->review);
    else
        add_paragraph(section, "Passed over: ", call->flaw);
    if (input->failure != NULL || input->kind == INPUT__KIND__INTERRUPT)
        add_paragraph(section, input->failure != NULL ? "Failed: " : "Broken off: ", input->reason);
    if (input->kind == INPUT__KIND__UNCHANGED)
        add_paragraph(section, "Nothing to change: ", input->reason);
    if (input->wait == WAIT__QUESTION)
        add_paragraph(section, "Question: ", question);
    if (input->failure == NULL || !g_str_equal(input->failure->summary, text_or(work->refusal, "")))
        add_paragraph(section, "Refused: ", work->refusal);
    add_paragraph(section, "Left out of the change: ", work->left_out);
    if (input->attempt != NULL)
        add_paragraph(section, "Kept as ", input->attempt->ref);
    return g_string_free(section, FALSE);
}

Input *
outcome_of_call(const LaneOrder *order, const Call *call, const SavedWork *work, const char *remark)
{
    g_autoptr(json_t) answer = json_loads(call->answer, JSON_ALLOW_NUL, NULL);
    g_autofree char *notes = order->task != NULL ? notes_of(order, call, answer) : NULL;
    Input *input = decide(order, call, work, answer, notes);

    input->attempt = pb_copy(work->attempt);
    /* A night of outages must not fill the baton with runs in which nothing happened. */
    if (order->task != NULL && (input->kind != INPUT__KIND__INTERRUPT || input->attempt != NULL ||
                                work->refusal != NULL)) {
        g_autofree char *section = baton_section(order, call, work, answer, input, notes, remark);

        pb_set(&input->notes, section);
    }
    return input;
}
