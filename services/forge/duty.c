#include "duty.h"

#include "task/task.h"

static gboolean
all_tasks(const Matter *matter, gboolean (*holds)(const Task *task))
{
    for (gsize i = 0; i < matter->n_tasks; i++)
        if (!holds(matter->tasks[i]))
            return FALSE;
    return TRUE;
}

gboolean
duty_is_possible(const Matter *matter)
{
    const Ticket *ticket = matter->ticket;

    return !ticket->answered && matter->n_tasks > 0 &&
           (!ticket->withdrawn || !all_tasks(matter, task_is_final) ||
            all_tasks(matter, task_is_done));
}

Duty
duty_for(const Matter *matter, const Issue *issue)
{
    gboolean wanted = issue->open && issue->labelled;

    if (matter->n_tasks == 0 && !matter->ticket->answered)
        return wanted ? DUTY_TAKE_IN : DUTY_NONE;

    const Ticket *ticket = matter->ticket;

    /* Finished work is never done again unasked, even if the issue is reopened. */
    if (ticket->answered)
        return DUTY_NONE;
    if (all_tasks(matter, task_is_done))
        return DUTY_ANSWER;
    if (!wanted)
        return duty_is_possible(matter) ? DUTY_WITHDRAW : DUTY_NONE;
    if (all_tasks(matter, task_is_final))
        return ticket->withdrawn ? DUTY_TAKE_IN : DUTY_NONE;
    if (g_str_equal(matter->tasks[0]->id, ticket->task) && !matter->tasks[0]->started &&
        issue->updated_at != ticket->updated_at)
        return DUTY_REREAD;
    return DUTY_FOLLOW;
}
