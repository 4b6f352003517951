#include "task/describe.h"

#include "base/excerpt.h"
#include "base/json.h"
#include "base/list.h"
#include "base/pb.h"
#include "base/text.h"
#include "task/evidence.h"
#include "task/grade.h"

#include <string.h>

#define CAUTION_WIDTH 600

const char *
task_state_words(const Task *task)
{
    return task_needed_no_change(task) ? "no change" : task_state_name(task->state);
}

const char *
task_place_words(const Task *task)
{
    static const char *const places[] = {
        [TASK__STATE__NEW] = "is new",
        [TASK__STATE__RESERVE] = "is in the reserve",
        [TASK__STATE__WAITING] = "waits for its turn",
        [TASK__STATE__QUEUED] = "is in line for an agent",
        [TASK__STATE__WORKING] = "is with an agent",
        [TASK__STATE__REVIEWING] = "is in review",
        [TASK__STATE__GATING] = "is at the gate",
        [TASK__STATE__BOARD] = "is with the board",
        [TASK__STATE__NEEDS_YOU] = "needs you",
        [TASK__STATE__LANDED] = "has landed",
        [TASK__STATE__DELIVERED] = "is delivered",
        [TASK__STATE__CANCELLED] = "is cancelled",
    };

    return task_needed_no_change(task) ? "needed no change" : places[task->state];
}

char *
task_mark(const Task *task)
{
    g_autoptr(GPtrArray) open = task_open_objections(task);
    g_autofree char *objections = objections_in_full(open);
    Task basis = TASK__INIT;

    basis.brief = task->brief;
    basis.attempt = task->attempt;
    basis.commit = task->commit;
    basis.no_change = task->no_change;
    basis.overruled = &objections;
    basis.n_overruled = 1;
    if (task->state == TASK__STATE__NEEDS_YOU) {
        basis.wait = task->wait;
        basis.reason = task->reason;
        basis.moved_at = task->moved_at;
    }
    return pb_digest(&basis);
}

gboolean
task_has_receipt(const Task *task)
{
    return task_is_done(task) && !text_is_empty(task->commit);
}

char *
task_news(const Task *task)
{
    if (!task_has_receipt(task))
        return g_strdup(task->reason);

    /*
     * The reason may end with "; take it with: COMMAND", and a command must stay last on its line.
     */
    const int result = (int)strcspn(task->reason, ";");
    g_autoptr(GPtrArray) cautions = task_cautions(task);
    GString *news = g_string_new(NULL);

    g_string_printf(news, "%.*s, proof: %s%s", result, task->reason,
                    pb_enum_name(proof__grade, task_grade(task)), task->reason + result);
    FOR_EACH (char, caution, cautions) {
        g_autofree char *line = text_one_line(caution, CAUTION_WIDTH);

        g_string_append_printf(news, "\nCaution: %s", line);
    }
    return g_string_free(news, FALSE);
}

char *
failure_excerpt(const Failure *failure, gsize most)
{
    const char *lead = strstr(failure->evidence, FAILURE_OUTPUT_LEAD);

    if (lead == NULL)
        return excerpt_at_error(failure->evidence, most);

    g_autoptr(GString) output = g_string_new(lead + strlen(FAILURE_OUTPUT_LEAD) - 1);

    g_string_replace(output, "\n    ", "\n", 0);
    return excerpt_at_error(output->str + 1, most);
}

GPtrArray *
task_approvals(const Task *task)
{
    const Proof *proof = task_proof(task);
    g_autoptr(GPtrArray) open = task_open_objections(task);
    GPtrArray *approvals = g_ptr_array_new_with_free_func(g_free);

    /* The open ones are in the proof's order. */
    for (gsize i = 0, next_open = 0; proof != NULL && i < proof->n_objections; i++) {
        g_autoptr(GPtrArray) one = g_ptr_array_new();

        g_ptr_array_add(one, proof->objections[i]);
        if (next_open < open->len && open->pdata[next_open] == proof->objections[i])
            next_open++;
        else
            g_ptr_array_add(approvals, objections_summary(one, ""));
    }
    return approvals;
}

static json_t *
sentences_to_json(const GPtrArray *sentences)
{
    json_t *list = json_array();

    FOR_EACH (char, sentence, sentences)
        json_array_append_new(list, json_text(sentence));
    return list;
}

json_t *
task_to_json(const Task *task)
{
    g_autoptr(GPtrArray) cautions = task_cautions(task);
    g_autoptr(GPtrArray) open = task_open_objections(task);
    g_autoptr(GPtrArray) approvals = task_approvals(task);
    json_t *whole = json_from_message(task);

    if (task_proof(task) == NULL)
        json_object_del(whole, "proof");
    json_object_set_new(whole, "cautions", sentences_to_json(cautions));
    json_object_set_new(whole, "objections", json_from_messages(open));
    json_object_set_new(whole, "approvals", sentences_to_json(approvals));
    return whole;
}
