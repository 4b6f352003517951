#include "evidence.h"

#include "base/json.h"
#include "base/text.h"
#include "rules.h"
#include "store/tasks.h"
#include "task/evidence.h"

#define LONGEST_BRIEF 8000
#define LONGEST_EVIDENCE 4000
#define LONGEST_NOTES 3000

static json_t *
tail_of(const char *text, gsize most)
{
    g_autofree char *tail = text_tail(text, most);

    return json_text(tail);
}

static json_t *
head_of(const char *text, gsize most)
{
    g_autofree char *head = g_strndup(text, most);

    return json_text(head);
}

static gboolean
may_merge(const Task *task, const TaskRules *rules)
{
    Decision merge = DECISION__INIT;

    merge.action = DECISION__ACTION__MERGE;

    g_autofree char *objection = rules_objection(&merge, task, rules);

    return objection == NULL;
}

static json_t *
describe_task(const DeciderContext *context, const Task *task)
{
    const TaskRules rules = task_rules(context->config);
    json_t *facts =
        json_pack("{so si si sb sb}", "task", json_text(task->id), "attempts", task->attempts,
                  "attempts_left", (int)(rules.attempts + task->forgiven) - (int)task->attempts,
                  "may_merge", may_merge(task, &rules), "gate_gave_up", task_was_given_up(task));
    json_t *scope = json_array();
    g_autoptr(GPtrArray) open = task_open_objections(task);
    g_autofree char *objections = objections_summary(open, "");

    for (gsize i = 0; i < task->brief->n_scope; i++)
        json_array_append_new(scope, json_text(task->brief->scope[i]));
    json_object_set_new(facts, "title", json_text(task->brief->title));
    json_object_set_new(facts, "brief", head_of(task->brief->text, LONGEST_BRIEF));
    json_object_set_new(facts, "last_rebrief", head_of(task->rebrief, LONGEST_BRIEF));
    json_object_set_new(facts, "scope", scope);
    json_object_set_new(facts, "evidence", tail_of(task->failure->evidence, LONGEST_EVIDENCE));
    json_object_set_new(facts, "objections", json_text(objections));
    json_object_set_new(facts, "no_change", json_text(task->no_change));
    json_object_set_new(facts, "review", json_from_message(task->review));
    json_object_set_new(facts, "notes",
                        tail_of(tasks_baton(context->txn, task->id), LONGEST_NOTES));
    return facts;
}

/* The first task's facts stand in the item itself, and the rest of a group under "others". */
static json_t *
describe_tasks(const DeciderContext *context, const Item *item)
{
    const Task *first = context_task(context, item->members[0]);
    json_t *facts = describe_task(context, first);
    json_t *ids = json_array(), *others = json_array();

    for (gsize i = 0; i < item->n_members; i++) {
        json_array_append_new(ids, json_text(item->members[i]->id));
        if (i > 0) {
            json_t *other = describe_task(context, context_task(context, item->members[i]));

            json_object_del(other, "evidence"); /* It is the same, or they would not be a group. */
            json_array_append_new(others, other);
        }
    }
    json_object_set_new(facts, "cause",
                        json_text(pb_enum_name(failure__cause, first->failure->cause)));
    json_object_set_new(facts, "summary", json_text(first->failure->summary));
    json_object_set_new(facts, "tasks", ids);
    json_object_set_new(facts, "others", others);
    return facts;
}

static json_t *
describe_item(const DeciderContext *context, const Item *item)
{
    const char *returned = context_get_mark(context, item->members[0]->mark)->returned;
    json_t *facts = json_pack("{so}", "item", json_text(item->id));

    if (item->is_alert)
        json_object_set_new(facts, "alert",
                            json_from_message(context_alert(context, item->members[0])));
    else
        json_object_update_new(facts, describe_tasks(context, item));
    if (!text_is_empty(returned))
        json_object_set_new(facts, "returned", json_text(returned));
    return facts;
}

char *
evidence_for(const DeciderContext *context, const Turn *turn)
{
    json_t *items = json_array();
    g_autoptr(json_t) input = json_pack("{so}", "items", items);

    for (gsize i = 0; i < turn->n_items; i++)
        json_array_append_new(items, describe_item(context, turn->items[i]));
    return json_line(input);
}
