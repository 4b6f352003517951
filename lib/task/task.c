#include "task/task.h"

#include "base/pb.h"
#include "base/text.h"

TaskRules
task_rules(const Config *config)
{
    return (TaskRules){
        .attempts = config->attempts,
        .repeats = config->repeats,
        .research = config->roles->research != NULL,
        .review = config->roles->review != NULL,
    };
}

const char *
task_state_name(Task__State state)
{
    return pb_enum_name(task__state, state);
}

gboolean
task_is_final(const Task *task)
{
    return state_is_in(task->state, STATES_FINAL);
}

gboolean
task_is_done(const Task *task)
{
    return task->state == TASK__STATE__LANDED || task->state == TASK__STATE__DELIVERED;
}

const char *
task_owner(const Task *task)
{
    switch (task->state) {
    case TASK__STATE__RESERVE:
    case TASK__STATE__WAITING:
    case TASK__STATE__BOARD:
        return "board";
    case TASK__STATE__QUEUED:
    case TASK__STATE__WORKING:
    case TASK__STATE__REVIEWING:
        return "agent";
    case TASK__STATE__GATING:
        return "gate";
    case TASK__STATE__NEEDS_YOU:
        return "user";
    default:
        return "";
    }
}

gboolean
task_needs_no_agent(const Task *task)
{
    return !text_is_empty(task->brief->commit) || !text_is_empty(task->brief->reverts);
}

gboolean
task_is_approved(const Task *task)
{
    return g_str_equal(task->approved, task->attempt->commit);
}

gboolean
task_was_given_up(const Task *task)
{
    return task->state == TASK__STATE__BOARD && task->failure != NULL &&
           !failure_is_charged(task->failure) && task->failure->cause != FAILURE__CAUSE__CONFLICT;
}

Run__Role
task_role(const Task *task, const TaskRules *rules)
{
    if (task->state == TASK__STATE__REVIEWING)
        return RUN__ROLE__REVIEW;
    if (task->state == TASK__STATE__WORKING) /* Settled at its start, whatever the rules are now. */
        return task->charged ? RUN__ROLE__WORK : RUN__ROLE__RESEARCH;
    if (task->brief->mode == MODE__RESEARCH || (rules->research && !task->researched))
        return RUN__ROLE__RESEARCH;
    return RUN__ROLE__WORK;
}

gboolean
task_has_attempts_left(const Task *task, const TaskRules *rules)
{
    return task->attempts - task->forgiven < rules->attempts;
}

gboolean
failure_is_red(const Failure *failure)
{
    return failure != NULL && (failure->cause == FAILURE__CAUSE__RED ||
                               failure->cause == FAILURE__CAUSE__RED_TOGETHER);
}

gboolean
failure_is_charged(const Failure *failure)
{
    switch (failure->cause) {
    case FAILURE__CAUSE__HARNESS:
    case FAILURE__CAUSE__CONFLICT:
    case FAILURE__CAUSE__NO_VERDICT:
    case FAILURE__CAUSE__FLAKY:
    case FAILURE__CAUSE__UNTESTED:
        return FALSE;
    default:
        return TRUE;
    }
}

typedef enum { ENDS_BY_ITSELF, ENDS_WHEN_MENDED, ENDS_WITH_AN_ANSWER } WaitEnd;

static WaitEnd
wait_end(Wait wait)
{
    switch (wait) {
    case WAIT__LOGIN:
    case WAIT__BUDGET_STOP:
    case WAIT__RED_TARGET:
    case WAIT__BROKEN_CHECK:
    case WAIT__TARGET_REFUSES:
        return ENDS_WHEN_MENDED;
    case WAIT__QUESTION:
    case WAIT__APPROVAL:
    case WAIT__OUT_OF_ATTEMPTS:
    case WAIT__OUT_OF_REPEATS:
    case WAIT__DEPENDENCY_GONE:
    case WAIT__COLLISION:
    case WAIT__REFUSED:
    case WAIT__ESCALATED:
    case WAIT__DECISION:
    case WAIT__DOUBTED_BRIEF:
        return ENDS_WITH_AN_ANSWER;
    default:
        return ENDS_BY_ITSELF;
    }
}

gboolean
wait_needs_person(Wait wait)
{
    return wait_end(wait) != ENDS_BY_ITSELF;
}

gboolean
wait_is_users(Wait wait)
{
    return wait_end(wait) == ENDS_WITH_AN_ANSWER;
}

/* A brief cannot publish further than its repository does, and only one mode moves the target. */
gboolean
mode_is_allowed(Mode wanted, Mode repos)
{
    if (wanted == MODE__BRANCH)
        return repos != MODE__RESEARCH && repos != MODE__DIFF;
    return wanted == repos || (wanted != MODE__MERGE && wanted != MODE__PUSH);
}

const RepoConfig *
config_repo(const Config *config, const char *name)
{
    for (gsize i = 0; i < config->n_repos; i++)
        if (g_strcmp0(config->repos[i]->name, name) == 0)
            return config->repos[i];
    return NULL;
}

const AgentConfig *
config_agent(const Config *config, const char *name)
{
    for (gsize i = 0; i < config->n_agents; i++)
        if (g_strcmp0(config->agents[i]->name, name) == 0)
            return config->agents[i];
    return NULL;
}

static gboolean
repo_is_whole(const RepoConfig *repo)
{
    for (gsize i = 0; i < repo->n_checks; i++)
        if (repo->checks[i]->name == NULL)
            return FALSE;
    return repo->name != NULL;
}

gboolean
config_is_whole(const Config *config)
{
    for (gsize i = 0; i < config->n_repos; i++)
        if (!repo_is_whole(config->repos[i]))
            return FALSE;
    for (gsize i = 0; i < config->n_agents; i++)
        if (config->agents[i]->name == NULL)
            return FALSE;
    return config->n_repos > 0 && config->roles != NULL && config->budget != NULL &&
           config->gate != NULL && config->board != NULL && config->heartbeat != NULL &&
           config->sandbox != NULL && config->retention != NULL;
}

char *
brief_file(const Brief *brief, gboolean *out_is_item)
{
    static GRegex *form;

    if (form == NULL)
        form = g_regex_new("^(/.*?)(:[0-9]+| \\(story [0-9]+\\))?$", G_REGEX_RAW | G_REGEX_DOTALL,
                           0, NULL);

    g_autoptr(GMatchInfo) match = NULL;
    char *file =
        g_regex_match(form, brief->source, 0, &match) ? g_match_info_fetch(match, 1) : NULL;

    if (out_is_item != NULL)
        *out_is_item = file != NULL && brief->source[strlen(file)] == ':';
    return file;
}
