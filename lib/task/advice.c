#include "task/advice.h"

#include "base/list.h"
#include "base/text.h"
#include "task/evidence.h"

#include <string.h>

char *
advice_quote(const char *id)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-/";

    return *id != '\0' && id[strspn(id, plain)] == '\0' ? g_strdup(id) : g_shell_quote(id);
}

char *
advice_command(const Task *task)
{
    g_autofree char *id = advice_quote(task->id);

    if (task->state != TASK__STATE__NEEDS_YOU)
        return NULL;
    switch (task->wait) {
    case WAIT__QUESTION:
        return g_strdup_printf("nightshift answer %s \"YOUR ANSWER\"", id);
    case WAIT__APPROVAL:
    case WAIT__DECISION:
    case WAIT__DOUBTED_BRIEF:
        return g_strdup_printf("nightshift approve %s", id);
    case WAIT__REFUSED:
        if (*task->brief->commit != '\0')
            return g_strdup_printf("nightshift submit %s", id);
        G_GNUC_FALLTHROUGH;
    default:
        return g_strdup_printf("nightshift retry %s", id);
    }
}

/* Lends the key that would have let these objections' tests change, or NULL. */
static const char *
key_that_allows(const GPtrArray *objections)
{
    const char *key = NULL;

    FOR_EACH (Objection, objection, objections) {
        if (objection->kind == OBJECTION__KIND__LOST_TEST)
            return "may_remove_tests";
        if (objection->kind == OBJECTION__KIND__OLD_TEST)
            key = "may_change_tests";
    }
    return key;
}

static char *
choices_for_objections(const Task *task, const char *id)
{
    g_autoptr(GPtrArray) open = task_open_objections(task);
    const char *key = key_that_allows(open);
    GString *choices = g_string_new("Approve to accept this change as it is");

    g_string_append_printf(choices,
                           task_needs_no_agent(task)
                               ? ", or drop it with `nightshift cancel %s`."
                               : ", or ask for another with `nightshift retry %s`.",
                           id);
    if (key != NULL && !task_needs_no_agent(task))
        g_string_append_printf(choices, " A brief with `%s: true` is not held for such tests.",
                               key);
    return g_string_free(choices, FALSE);
}

char *
advice_choices(const Task *task)
{
    g_autofree char *id = advice_quote(task->id);
    const gboolean is_set_back = task->failure != NULL && (task->wait == WAIT__OUT_OF_ATTEMPTS ||
                                                           task->wait == WAIT__REFUSED);

    if (task->wait == WAIT__APPROVAL && task->attempt == NULL)
        return g_strdup_printf(
            "Approve if you agree, or ask for a change with `nightshift retry %s`.", id);
    if (task->wait == WAIT__APPROVAL)
        return choices_for_objections(task, id);
    if (is_set_back && task->failure->cause == FAILURE__CAUSE__UNFIT)
        return g_strdup_printf("If this is a false alarm, `nightshift approve %s` accepts it.", id);
    if (is_set_back && task->failure->cause == FAILURE__CAUSE__EMPTY && task->attempt == NULL &&
        text_is_empty(task->no_change))
        return g_strdup_printf("If nothing needs to change, `nightshift approve %s` settles it.",
                               id);
    return NULL;
}
