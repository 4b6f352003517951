#include "decision/answer.h"

#include "base/json.h"
#include "base/list.h"
#include "base/pb.h"
#include "base/text.h"

#include <string.h>

#define LONGEST_REASON 1000
#define LONGEST_NAME 300

void
turn_answer_free(TurnAnswer *answer)
{
    g_ptr_array_unref(answer->decisions);
    g_free(answer->problem);
    g_free(answer->question);
    g_free(answer);
}

static Decision__Action
read_action(const char *word)
{
    int action = pb_enum_value(decision__action, word);

    return action < 0 || action == DECISION__ACTION__RETRY ? DECISION__ACTION__UNKNOWN : action;
}

static void
add_brief(Decision *decision, const json_t *value)
{
    char *brief = g_strstrip(text_printable(json_string_value(value)));

    pb_append(decision, briefs, brief);
    if (*brief == '\0')
        pb_set(&decision->refused, "a rebrief needs a brief: a text, or a list of texts");
    else if (strlen(brief) > TURN_ANSWER_LONGEST_BRIEF)
        pb_setf(&decision->refused, "a brief may have %d bytes at most", TURN_ANSWER_LONGEST_BRIEF);
}

static void
read_briefs(Decision *decision, const json_t *value)
{
    gsize count = json_array_size(value);

    if (count > TURN_ANSWER_MOST_PARTS)
        pb_setf(&decision->refused, "a task splits into %d parts at most", TURN_ANSWER_MOST_PARTS);
    else if (count == 0)
        add_brief(decision, value);
    else
        for (gsize i = 0; i < count; i++)
            add_brief(decision, json_array_get(value, i));
}

static Decision *
read_row(const Turn *turn, const json_t *row)
{
    Decision *decision = pb_new(decision);
    g_autofree char *item = text_one_line(json_get_text(row, "item"), LONGEST_NAME);
    g_autofree char *action = text_one_line(json_get_text(row, "action"), LONGEST_NAME);
    g_autofree char *reason = text_one_line(json_get_text(row, "reason"), LONGEST_REASON);

    pb_set(&decision->turn, turn->id);
    pb_set(&decision->item, item);
    pb_set(&decision->reason, reason);
    decision->action = read_action(action);
    if (decision->action == DECISION__ACTION__UNKNOWN)
        pb_setf(&decision->refused, "'%s' is not one of the board's actions", action);
    else if (*reason == '\0')
        pb_set(&decision->refused, "it gives no reason");
    else if (decision->action == DECISION__ACTION__REBRIEF)
        read_briefs(decision, json_object_get(row, "brief"));
    return decision;
}

/* The item of that name, or the group that has a task of that name. */
static const Item *
find_item(const Turn *turn, const char *name)
{
    for (gsize i = 0; i < turn->n_items; i++) {
        const Item *item = turn->items[i];

        for (gsize j = 0; j < item->n_members; j++)
            if (g_str_equal(item->id, name) ||
                (!item->is_alert && g_str_equal(item->members[j]->id, name)))
                return item;
    }
    return NULL;
}

static void
take_members(Decision *decision, const Item *item, GHashTable *taken)
{
    gboolean takes_all = g_str_equal(decision->item, item->id);
    gboolean took_any = FALSE;

    for (gsize i = 0; i < item->n_members; i++) {
        Item__Member *member = item->members[i];

        if (!(takes_all || g_str_equal(member->id, decision->item)) ||
            !g_hash_table_add(taken, member))
            continue;
        took_any = TRUE;
        if (!item->is_alert)
            pb_append(decision, tasks, g_strdup(member->id));
    }
    if (!took_any)
        pb_set(&decision->refused, "the item already has a decision in this turn");
}

static void
assign(Decision *decision, const Item *item, GHashTable *taken)
{
    gboolean needs_task = decision->action == DECISION__ACTION__REBRIEF ||
                          decision->action == DECISION__ACTION__MERGE;

    if (item == NULL)
        pb_set(&decision->refused, "it names no item of this turn");
    else if (item->is_alert && needs_task)
        pb_set(&decision->refused, "an alert takes only pass, verdict or escalate");
    else
        take_members(decision, item, taken);
}

/* A decision about one task of a group comes before the group's, which covers the rest. */
static void
assign_all(const Turn *turn, const GPtrArray *decisions)
{
    g_autoptr(GHashTable) taken = g_hash_table_new(NULL, NULL);

    for (gboolean groups = FALSE; groups <= TRUE; groups++) {
        FOR_EACH (Decision, decision, decisions) {
            const Item *item = find_item(turn, decision->item);
            gboolean for_group =
                item != NULL && item->n_members > 1 && g_str_equal(item->id, decision->item);

            if (for_group == groups && text_is_empty(decision->refused))
                assign(decision, item, taken);
        }
    }
}

TurnAnswer *
turn_answer_read(const Turn *turn)
{
    TurnAnswer *answer = g_new0(TurnAnswer, 1);
    g_autoptr(json_t) root = json_loads(turn->answer, 0, NULL);
    const json_t *rows = json_object_get(root, "decisions");

    answer->decisions = g_ptr_array_new_with_free_func(pb_free);
    for (gsize i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);

        if (json_object_get(row, "item") == NULL && json_object_get(row, "action") == NULL)
            answer->noise++;
        else if (answer->decisions->len <= TURN_ANSWER_MOST_DECISIONS)
            g_ptr_array_add(answer->decisions, read_row(turn, row));
    }
    answer->abstains = answer->decisions->len == 0;
    answer->question = text_one_line(json_get_text(root, "question"), LONGEST_REASON);
    if (!json_is_array(rows)) {
        answer->problem = g_strdup("its answer has no list of decisions");
    } else if (answer->decisions->len > TURN_ANSWER_MOST_DECISIONS) {
        answer->problem =
            g_strdup_printf("its answer has over %d decisions", TURN_ANSWER_MOST_DECISIONS);
        g_ptr_array_set_size(answer->decisions, 0);
    }
    assign_all(turn, answer->decisions);
    return answer;
}

char *
decision_describe(const Decision *decision)
{
    const char *action = pb_enum_name(decision__action, decision->action);

    if (!text_is_empty(decision->refused))
        return g_strdup_printf("%s refused, as %s: %s", action, decision->refused,
                               text_or(decision->reason, "(no reason)"));
    return g_strdup_printf("%s%s: %s", action,
                           decision->held       ? " held for your yes"
                           : decision->approved ? " approved"
                                                : "",
                           decision->reason);
}
