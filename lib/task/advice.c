#include "task/advice.h"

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
