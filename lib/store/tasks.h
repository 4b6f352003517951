/* Tasks in the store. Every change goes through the life cycle, and writes all that follows. */
#pragma once

#include "command.pb-c.h"
#include "repo_state.pb-c.h"
#include "store/txn.h"
#include "task/task.h"

/*
 * Steps task `id` by `input`, and with it its index, its run, its baton and the event stream.
 * Returns NULL with ERROR_INVALID, and writes nothing, if the life cycle refuses.
 *
 *     Input input = INPUT__INIT;
 *     input.kind = INPUT__KIND__HOLD; ...
 */
Task *tasks_apply(Txn *txn, const Config *config, const char *id, const Input *input,
                  GError **error);

/* Lends task `id`, or NULL; `txn` may be NULL. It is a TaskLookup. */
const Task *tasks_lookup(gpointer txn, const char *id);

/* Lends the brief of task `id`, or NULL. It is an OrderLookup. */
const Brief *tasks_brief(gpointer txn, const char *id);

/*
 * Refuses (ERROR_INVALID) the command's briefs if order_check() does, or if one would overwrite an
 * unstarted task from another file. It writes nothing, so a dry run can ask too.
 */
gboolean tasks_check_briefs(Txn *txn, const Command *command, GError **error);

/* Adds a part of a task that is being split. `parent` and its parts share one count of failures. */
Task *tasks_add_part(Txn *txn, const Config *config, const Task *parent, const Brief *brief,
                     GError **error);

/* Says why a task waits where it is, or with WAIT__NOTHING that it no longer does. Idempotent. */
void tasks_hold(Txn *txn, const Config *config, const Task *task, Wait wait, const char *reason);

/* Adds a section of Markdown to the task's baton. */
void tasks_note(Txn *txn, const char *id, const char *notes);

/* Lends all of its notes; "" if it has none. */
const char *tasks_baton(Txn *txn, const char *id);

/* In the order that they were added; a `limit` of 0 means all. */
GPtrArray *tasks_in(Txn *txn, Task__State state, guint limit);
GPtrArray *tasks_latest_in(Txn *txn, Task__State state, guint limit);
GPtrArray *tasks_all(Txn *txn);
/* Whether the brief names that failing test, or as "check `NAME`" a check that fails as a whole. */
gboolean tasks_brief_names_red(const Brief *brief, const KnownRed *red);

guint tasks_count(Txn *txn, Task__State state);

/* In a set of states, later states first. The caller frees the array; the tasks are lent. */
GPtrArray *tasks_in_any(Txn *txn, guint states);

/* Lends its run while a live runner has that; otherwise NULL. */
const Run *tasks_live_run(Txn *txn, const Task *task);

/* The id of the run that the task's state calls for, or NULL. */
char *tasks_run_id(const Task *task);
