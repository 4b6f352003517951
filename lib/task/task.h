/* Questions about a task or the config. All pure. */
#pragma once

#include "config/config.pb-c.h"
#include "run.pb-c.h"
#include "task.pb-c.h"

#include <glib.h>

/* What the config means for one task. */
typedef struct {
    guint attempts; /* charged attempts before the user is asked */
    guint repeats;  /* uncharged failures before the user is asked */
    gboolean research;
    gboolean review;
} TaskRules;

TaskRules task_rules(const Config *config);

/* Sets of states, with a bit for each. */
#define STATE(name) (1U << TASK__STATE__##name)
#define STATES_IN_A_LANE (STATE(WORKING) | STATE(REVIEWING))
#define STATES_BEFORE_THE_GATE (STATE(RESERVE) | STATE(WAITING) | STATE(QUEUED) | STATE(WORKING))
#define STATES_UNDER_WAY (STATE(QUEUED) | STATES_IN_A_LANE | STATE(GATING) | STATE(BOARD))
#define STATES_WITH_A_SERVICE (STATE(RESERVE) | STATE(WAITING) | STATES_UNDER_WAY)
#define STATES_UNFINISHED (STATES_WITH_A_SERVICE | STATE(NEEDS_YOU))
#define STATES_FINAL (STATE(LANDED) | STATE(DELIVERED) | STATE(CANCELLED))
#define STATES_AT_REST (STATE(NEEDS_YOU) | STATES_FINAL)

static inline gboolean
state_is_in(Task__State state, guint states)
{
    return (states >> state & 1) != 0;
}

const char *task_state_name(Task__State state);
gboolean task_is_final(const Task *task);

/* Landed or delivered. */
gboolean task_is_done(const Task *task);

/* "board", "agent", "gate" or "user"; "" for a finished task. */
const char *task_owner(const Task *task);

/*
 * The file that a brief was read from, or NULL. The source of such a brief is an absolute path,
 * followed by ":LINE" for a checklist item or by " (story N)" for a story of a prd.json.
 * `out_is_item` may be NULL.
 */
char *brief_file(const Brief *brief, gboolean *out_is_item);

/* A submitted branch or a revert, which goes straight to the gate. */
gboolean task_needs_no_agent(const Task *task);

/* The user has approved the very change that is its attempt, which it must have. */
gboolean task_is_approved(const Task *task);

/* It is on the board because the gate could reach no verdict. Its change is still good to test. */
gboolean task_was_given_up(const Task *task);

/* The role of the run that a queued, working or reviewing task needs. */
Run__Role task_role(const Task *task, const TaskRules *rules);

gboolean task_has_attempts_left(const Task *task, const TaskRules *rules);

/* A check failed with it, alone or beside other work. It accepts NULL. */
gboolean failure_is_red(const Failure *failure);

/* It was the task's own fault, and so costs it the attempt. */
gboolean failure_is_charged(const Failure *failure);

/* It will not end by itself: a person must answer, or remove its cause. */
gboolean wait_needs_person(Wait wait);

/* It is a question for the user, and so puts the task in needs_you. */
gboolean wait_is_users(Wait wait);

/* Whether a brief may ask for `wanted` in a repository whose mode is `repos`. */
gboolean mode_is_allowed(Mode wanted, Mode repos);

/* These lend, and return NULL for an unknown name. */
const RepoConfig *config_repo(const Config *config, const char *name);
const AgentConfig *config_agent(const Config *config, const char *name);

/* Whether it has the sections and names that loading always gives, and that services rely on. */
gboolean config_is_whole(const Config *config);
