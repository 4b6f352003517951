/*
 * Tasks and config enter the store only here, inside the transaction of the command that brings
 * them. A refusal discards that transaction, so a command is taken whole or not at all.
 *
 * Adding is idempotent. A brief whose id is new becomes a task, unless git shows that it has landed
 * already. A brief with a known id replaces its task's brief only if the task has not started.
 */
#include "intake.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "dependencies.h"
#include "notify/secrets.h"
#include "reword.h"
#include "store/alerts.h"
#include "store/tasks.h"
#include "task/lifecycle.h"

void
intake_mark_stale(Txn *txn, const char *repo)
{
    RepoState *repo_state = txn_get(txn, repo_state, repo);

    if (repo_state == NULL || repo_state->stale)
        return;
    repo_state->stale = TRUE;
    txn_put(txn, repo, repo_state);
    txn_emit(txn, EVENT_REPO_STATE, repo, "new work is coming");
}

/* What a brief asks for, without where it was read or what was filled in. */
static Brief
comparable(const Brief *brief)
{
    Brief asked = *brief;

    asked.source = asked.follows = "";
    asked.mode = brief->mode_inherited ? MODE__INHERIT : brief->mode;
    asked.mode_inherited = FALSE;
    return asked;
}

static gboolean
put_task(Txn *txn, const Config *config, const Brief *given, gboolean reserve, GError **error)
{
    const RepoConfig *repo = config_repo(config, given->repo);
    Brief brief = *given;
    Input input = INPUT__INIT;

    if (repo == NULL)
        return fail(error, ERROR_INVALID, "%s: there is no repository '%s'", given->id,
                    given->repo);
    if (brief.mode == MODE__INHERIT || brief.mode_inherited) {
        brief.mode = repo->mode;
        brief.mode_inherited = TRUE;
    }
    input.kind = INPUT__KIND__ADD;
    input.brief = &brief;
    input.reserve = reserve;
    intake_mark_stale(txn, repo->name);
    return tasks_apply(txn, config, brief.id, &input, error) != NULL;
}

static gboolean
asks_the_same(const Task *task, const Brief *brief)
{
    const Brief had = comparable(task->brief), wants = comparable(brief);

    return pb_equal(&had, &wants);
}

/* A submitted branch must not replace a task from a brief that happens to have the same name. */
static gboolean
check_name(const Task *task, const Brief *brief, GError **error)
{
    if (task == NULL || text_is_empty(brief->commit) || task_needs_no_agent(task))
        return TRUE;
    return fail(error, ERROR_INVALID,
                "there is already a task '%s', from a brief; submit the branch under another name",
                task->id);
}

static Reply__Added__Outcome
outcome_of(const Task *task, const Brief *brief)
{
    if (task == NULL)
        return REPLY__ADDED__OUTCOME__NEW;

    gboolean same = asks_the_same(task, brief);

    if (!same && lifecycle_can_replace(task, brief))
        return REPLY__ADDED__OUTCOME__CHANGED;
    if (task_is_done(task))
        return REPLY__ADDED__OUTCOME__DONE;
    return same ? REPLY__ADDED__OUTCOME__SAME : REPLY__ADDED__OUTCOME__STARTED;
}

static Reply__Added *
reply_add(Reply *reply, const char *id, Reply__Added__Outcome outcome)
{
    Reply__Added *added = pb_new(reply__added);

    pb_append(reply, added, added);
    pb_set(&added->task, id);
    added->outcome = outcome;
    return added;
}

/* A reworded checklist item has a new id, and takes the place of its old task. */
static void
cancel_reworded(Txn *txn, const Config *config, const Command *command, Reply *reply)
{
    gboolean any_known_item = FALSE;

    for (gsize i = 0; i < command->n_briefs && !any_known_item; i++)
        any_known_item =
            reword_is_item(command->briefs[i]) && tasks_brief(txn, command->briefs[i]->id) != NULL;
    if (!any_known_item)
        return;

    g_autoptr(GPtrArray) unfinished = tasks_in_any(txn, STATES_UNFINISHED);
    g_autoptr(GHashTable) matches =
        reword_match(command->briefs, command->n_briefs, unfinished, tasks_brief, txn);

    FOR_EACH (Task, task, unfinished) {
        const char *successor = g_hash_table_lookup(matches, task->id);

        if (successor == NULL)
            continue;

        g_autofree char *reason =
            g_strconcat("its item was reworded, and is now ", successor, NULL);
        const Reply__Added *added = reply_add(reply, task->id, REPLY__ADDED__OUTCOME__CHANGED);
        Input input = INPUT__INIT;

        input.kind = INPUT__KIND__CANCEL;
        input.reason = reason;
        tasks_apply(txn, config, added->task, &input, NULL);
    }
}

/* If a new item was inserted above an unchanged one, the unchanged one must now follow it. */
static gboolean
follows_another_task(const Task *task, const Brief *brief)
{
    return !task_is_final(task) && lifecycle_can_replace(task, brief) &&
           !text_is_empty(brief->follows) && !g_str_equal(brief->follows, task->brief->follows);
}

static gboolean
add_briefs(Txn *txn, const Config *config, const Command *command, Reply *reply, GError **error)
{
    if (!tasks_check_briefs(txn, command, error))
        return FALSE;
    cancel_reworded(txn, config, command, reply);
    for (gsize i = 0; i < command->n_briefs; i++) {
        const Brief *brief = command->briefs[i];
        const Task *task = txn_get(txn, task, brief->id);

        if (!check_name(task, brief, error))
            return FALSE;

        Reply__Added *added = reply_add(reply, brief->id, outcome_of(task, brief));
        gboolean accepted = added->outcome == REPLY__ADDED__OUTCOME__NEW ||
                            added->outcome == REPLY__ADDED__OUTCOME__CHANGED;

        added->differs = !accepted && !asks_the_same(task, brief);
        if ((accepted || follows_another_task(task, brief)) &&
            !put_task(txn, config, brief, command->reserve, error))
            return FALSE;
    }
    for (gsize i = 0; i < reply->n_added; i++) {
        const Task *task = txn_get(txn, task, reply->added[i]->task);

        dependencies_release(txn, config, task);
        reply->added[i]->state = task->state;
    }
    return TRUE;
}

/* Removes the briefs whose ids are in `landed`, and makes the others stop waiting for them. */
static void
drop_landed(Command *command, GHashTable *landed)
{
    gsize count = command->n_briefs;

    command->n_briefs = 0;
    for (gsize i = 0; i < count; i++) {
        Brief *brief = command->briefs[i];
        gsize kept = 0;

        for (gsize j = 0; j < brief->n_after; j++) {
            if (g_hash_table_contains(landed, brief->after[j]))
                g_free(brief->after[j]);
            else
                brief->after[kept++] = brief->after[j];
        }
        brief->n_after = kept;
        if (g_hash_table_contains(landed, brief->follows))
            pb_set(&brief->follows, "");
        if (g_hash_table_contains(landed, brief->id))
            pb_free(brief);
        else
            command->briefs[command->n_briefs++] = brief;
    }
}

gboolean
intake_add(Txn *txn, const Config *config, const Command *command, Reply *reply, GError **error)
{
    g_autoptr(GHashTable) landed = g_hash_table_new(g_str_hash, g_str_equal);
    pb_autofree Command *rest = pb_copy(command);

    /*
     * If the store was lost, only git knows what landed. A task that the store has takes priority.
     */
    for (gsize i = 0; i < command->n_in_history; i++)
        if (txn_get(txn, task, command->in_history[i]) == NULL)
            g_hash_table_add(landed, command->in_history[i]);
    drop_landed(rest, landed);
    if (!add_briefs(txn, config, rest, reply, error))
        return FALSE;
    for (gsize i = 0; i < command->n_briefs; i++)
        if (g_hash_table_contains(landed, command->briefs[i]->id))
            reply_add(reply, command->briefs[i]->id, REPLY__ADDED__OUTCOME__DONE)->state =
                TASK__STATE__LANDED;
    return TRUE;
}

static gboolean
adapt_to_config(Txn *txn, const Config *config, const Task *task, GError **error)
{
    const RepoConfig *repo = config_repo(config, task->brief->repo);

    if (repo == NULL)
        return fail(error, ERROR_INVALID,
                    "the config no longer has the repository '%s', and its task %s is unfinished; "
                    "put the repository back, or cancel the task",
                    task->brief->repo, task->id);
    if (task->started || !task->brief->mode_inherited || task->brief->mode == repo->mode ||
        !lifecycle_can_replace(task, task->brief))
        return TRUE;

    pb_autofree Brief *brief = pb_copy(task->brief);

    return put_task(txn, config, brief, task->state == TASK__STATE__RESERVE, error);
}

gboolean
intake_configure(Txn *txn, const Config *offered, GError **error)
{
    pb_autofree Config *config = pb_copy(offered);

    if (!config_is_whole(config))
        return fail(error, ERROR_INVALID,
                    "the config that was sent is incomplete; use the same version of Nightshift "
                    "for the command and the services");
    if (!secrets_conceal(config, error))
        return FALSE;
    alerts_clear(txn, "config", "nightshift.yml");
    if (pb_equal(txn_get(txn, config, STORE_CURRENT), config))
        return TRUE;
    txn_put(txn, STORE_CURRENT, config);
    txn_emit(txn, EVENT_CONFIG, "", "a new config is in force");

    g_autoptr(GPtrArray) unfinished = tasks_in_any(txn, STATES_UNFINISHED);

    FOR_EACH (Task, task, unfinished)
        if (!adapt_to_config(txn, config, task, error))
            return FALSE;
    return TRUE;
}
