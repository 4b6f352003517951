#include "action.h"

#include "task/task.h"

static gboolean
all_tasks(const TrackedIssue *tracked, gboolean (*test)(const Task *task))
{
    for (gsize i = 0; i < tracked->n_tasks; i++)
        if (!test(tracked->tasks[i]))
            return FALSE;
    return TRUE;
}

gboolean
action_is_possible(const TrackedIssue *tracked)
{
    const Ticket *ticket = tracked->ticket;

    return !ticket->answered && tracked->n_tasks > 0 &&
           (!ticket->withdrawn || !all_tasks(tracked, task_is_final) ||
            all_tasks(tracked, task_is_done));
}

IssueAction
action_for(const TrackedIssue *tracked, const Issue *issue)
{
    gboolean wanted = issue->open && issue->labelled;

    if (tracked->n_tasks == 0 && !tracked->ticket->answered)
        return wanted ? ACTION_TAKE_IN : ACTION_NONE;

    const Ticket *ticket = tracked->ticket;

    /* Finished work is never done again unasked, even if the issue is reopened. */
    if (ticket->answered)
        return ACTION_NONE;
    if (all_tasks(tracked, task_is_done))
        return ACTION_ANSWER;
    if (!wanted)
        return action_is_possible(tracked) ? ACTION_WITHDRAW : ACTION_NONE;
    if (all_tasks(tracked, task_is_final))
        return ticket->withdrawn ? ACTION_TAKE_IN : ACTION_NONE;
    if (g_str_equal(tracked->tasks[0]->id, ticket->task) && !tracked->tasks[0]->started &&
        issue->updated_at != ticket->updated_at)
        return ACTION_REREAD;
    return ACTION_FOLLOW;
}
