#include "task_view.h"

#include "base/list.h"
#include "base/text.h"
#include "decision.pb-c.h"
#include "markdown.h"
#include "store/tasks.h"
#include "task/advice.h"
#include "task/describe.h"
#include "task/evidence.h"
#include "task/grade.h"
#include "task/lifecycle.h"
#include "web.pb-c.h"

#include <string.h>

#define EXCERPT_SIZE 900

/* Asks the life cycle, so that the page offers just what would be accepted. */
static json_t *
actions_of(const Task *task, const Config *config)
{
    static const Input__Kind kinds[] = { INPUT__KIND__ANSWER, INPUT__KIND__APPROVE,
                                         INPUT__KIND__RETRY, INPUT__KIND__CANCEL };
    const TaskRules rules = task_rules(config);
    json_t *actions = json_array();

    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        pb_autofree Task *copy = pb_copy(task);
        Input input = INPUT__INIT;

        input.kind = kinds[i];
        if (lifecycle_step(copy, &input, &rules, 0, NULL) ||
            (input.kind == INPUT__KIND__APPROVE && task->wait == WAIT__DECISION))
            json_array_append_new(actions, json_string(pb_enum_name(input__kind, kinds[i])));
    }
    return actions;
}

static json_t *
html_of(const char *text, MarkdownKind kind)
{
    g_autofree char *html = markdown_to_html(text, kind);

    return json_text(html);
}

/* What the latest worker said of its work, without its section's heading and last line. */
static char *
account_in(const char *baton)
{
    const char *heading = g_strrstr(baton, "## Work by ");
    const char *start = heading != NULL ? strchrnul(heading, '\n') : "";
    const char *end = strstr(start, "\nKept as ");

    return g_strstrip(g_strndup(start, end != NULL ? (gsize)(end - start) : 0));
}

/* The briefs that an approval would put in force. They stay text, since Markdown can hide words. */
static char *
proposal_for(Txn *txn, const Task *task)
{
    const Decision *held = task->wait == WAIT__DECISION ? txn_get(txn, decision, task->id) : NULL;

    return held != NULL ? text_join("\n\n---\n\n", held->briefs, held->n_briefs) : NULL;
}

static json_t *
documents_of(Txn *txn, const Task *task)
{
    const char *baton = tasks_baton(txn, task->id);
    g_autofree char *account = account_in(baton);

    return json_pack("{so so so so so}", "brief", html_of(task->brief->text, MARKDOWN_DOCUMENT),
                     "rebrief", html_of(task->rebrief, MARKDOWN_DOCUMENT), "question",
                     html_of(task->wait == WAIT__QUESTION ? task->reason : "", MARKDOWN_MESSAGE),
                     "account", html_of(text_or(task->no_change, account), MARKDOWN_MESSAGE),
                     "baton", html_of(baton, MARKDOWN_MESSAGE));
}

static json_t *
failure_view(const Failure *failure)
{
    g_autofree char *excerpt = failure != NULL ? failure_excerpt(failure, EXCERPT_SIZE) : NULL;
    json_t *view = failure != NULL ? json_from_message(failure) : json_null();

    json_object_set_new(view, "excerpt", json_text(excerpt));
    return view;
}

static json_t *
setbacks_of(Txn *txn, const Task *task)
{
    const Setbacks *setbacks = txn_get(txn, setbacks, task->id);
    json_t *list = json_array();

    for (gsize i = 0; setbacks != NULL && i < setbacks->n_entries; i++) {
        json_t *entry = json_from_message(setbacks->entries[i]);

        json_object_set_new(entry, "failure", failure_view(setbacks->entries[i]->failure));
        json_array_append_new(list, entry);
    }
    return list;
}

/* The ids of the unfinished tasks that come after it, which a cancel would leave waiting. */
static json_t *
dependants_of(Txn *txn, const Task *task)
{
    g_autoptr(GPtrArray) others = tasks_in_any(
        txn, task_is_final(task) ? 0 : STATE(RESERVE) | STATE(WAITING) | STATE(NEEDS_YOU));
    json_t *ids = json_array();

    FOR_EACH (Task, other, others)
        if (text_among(task->id, other->brief->after, other->brief->n_after) &&
            !text_among(task->id, other->waived, other->n_waived))
            json_array_append_new(ids, json_text(other->id));
    return ids;
}

json_t *
task_view(Txn *txn, const Config *config, const Task *task)
{
    g_autoptr(GPtrArray) open = task_open_objections(task);
    g_autofree char *objections = objections_in_full(open);
    g_autofree char *mark = task_mark(task);
    g_autofree char *advice = advice_choices(task);
    g_autofree char *proposal = proposal_for(txn, task);
    const Run *run = tasks_live_run(txn, task);
    const Activity *activity = run != NULL ? txn_get(txn, activity, run->id) : NULL;
    const gboolean was_cut_off = task->state == TASK__STATE__WORKING && run == NULL;

    return json_pack("{so so so so ss ss ss so so so so so so sb sb}", "task", task_to_json(task),
                     "proposal", json_text(proposal), "advice", json_text(advice), "dependants",
                     dependants_of(txn, task), "mark", mark, "state",
                     was_cut_off ? "cut off" : task_state_words(task), "place",
                     task_place_words(task), "actions", actions_of(task, config), "objections",
                     json_text(objections), "html", documents_of(txn, task), "failure",
                     failure_view(task->failure), "setbacks", setbacks_of(txn, task), "doing",
                     json_text(activity != NULL ? activity->doing : ""), "deserves_look",
                     task_deserves_look(task), "seen", txn_get(txn, seen, task->id) != NULL);
}
