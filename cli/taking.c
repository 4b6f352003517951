#include "taking.h"

#include "attempts.h"
#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "briefs/read.h"
#include "git/command.h"
#include "git/mirror.h"
#include "receipt/history.h"
#include "task/task.h"

void
taking_clear(Taking *taking)
{
    g_free(taking->mirror);
    g_free(taking->from);
    g_free(taking->to);
}

static gboolean
found(Taking *taking, const RepoConfig *repo, const char *from, const char *to)
{
    taking->repo = repo;
    taking->mirror = mirror_path(repo->name);
    taking->from = g_strdup(from);
    taking->to = g_strdup(to);
    return TRUE;
}

static gboolean
find_stored(const Config *config, const Task *task, Taking *taking, GError **error)
{
    const RepoConfig *repo = config_repo(config, task->brief->repo);
    g_autofree char *before_merge = g_strconcat(task->commit, "^1", NULL);

    if (repo == NULL)
        return fail(error, ERROR_INVALID, "%s is for the repository %s, which the config lacks",
                    task->id, task->brief->repo);
    if (task_is_done(task) && !text_is_empty(task->commit))
        return found(taking, repo, before_merge, task->commit);
    if (task->attempt != NULL)
        return found(taking, repo, task->attempt->onto, task->attempt->commit);
    return fail(error, ERROR_INVALID, "%s has made no change; `nightshift show` has its notes",
                task->id);
}

/* For a task that the store has lost. */
static gboolean
find_kept(const Config *config, const char *id, Taking *taking)
{
    for (gsize i = 0; i < config->n_repos; i++) {
        g_autoptr(GPtrArray) attempts = attempts_kept(config->repos[i]->name, NULL);

        if (attempts == NULL)
            continue;
        FOR_EACH (KeptAttempt, kept, attempts)
            if (g_str_equal(kept->task, id))
                return found(taking, config->repos[i], kept->attempt->onto, kept->attempt->commit);
    }
    return FALSE;
}

static gboolean
find_task(Cli *cli, const Config *config, const char *id, Taking *taking, GError **error)
{
    taking->is_one_task = TRUE;
    if (!cli_has_state(cli))
        return find_kept(config, id, taking) ||
               fail(error, ERROR_INVALID, "there is no task '%s', nor any other", id);

    Store *store = cli_store(cli, error);
    g_autoptr(Txn) txn = store != NULL ? txn_begin(store) : NULL;

    if (txn == NULL)
        return FALSE;
    if (txn_get(txn, task, id) == NULL && txn_check(txn, NULL) && find_kept(config, id, taking))
        return TRUE;

    const Task *task = cli_find_task(txn, id, error);

    return task != NULL && find_stored(config, task, taking, error);
}

static char *
line_tip(const char *mirror, Mode mode)
{
    return gitcmd_read(mirror, ARGV("rev-parse", "--verify", mirror_branch_ref(mode)), NULL);
}

static gboolean
find_delivered(const RepoConfig *repo, Taking *taking)
{
    g_autofree char *mirror = mirror_path(repo->name);
    gboolean wants_branch = repo->mode == MODE__BRANCH;
    g_autofree char *tip = line_tip(mirror, wants_branch ? MODE__BRANCH : MODE__DIFF);

    if (tip == NULL)
        tip = line_tip(mirror, wants_branch ? MODE__DIFF : MODE__BRANCH);
    return found(taking, repo, tip != NULL ? mirror_branch_ref(MODE__MERGE) : NULL, tip);
}

gboolean
taking_find(Cli *cli, const char *task, const char *repo, Taking *out_taking, GError **error)
{
    const Config *config = cli_config(cli, error);

    if (config == NULL)
        return FALSE;
    if (task != NULL)
        return find_task(cli, config, task, out_taking, error);

    const RepoConfig *named = briefs_find_repo(config, repo, error);

    return named != NULL && find_delivered(named, out_taking);
}

static gboolean
add_step(GPtrArray *steps, const char *mirror, const char *from, const char *to, GError **error)
{
    GBytes *patch = patch_between(mirror, from, to, PATCH_TO_APPLY, error);

    if (patch != NULL)
        g_ptr_array_insert(steps, 0, patch);
    return patch != NULL;
}

GPtrArray *
taking_steps(const Taking *taking, GError **error)
{
    g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

    if (taking->is_one_task)
        return add_step(steps, taking->mirror, taking->from, taking->to, error)
                   ? g_steal_pointer(&steps)
                   : NULL;

    g_autoptr(History) line = history_read(
        taking->mirror, ARGV("--first-parent", taking->to, "--not", taking->from), error);

    if (line == NULL)
        return NULL;
    /* The other merges only follow the user's target. */
    FOR_EACH (HistoryEntry, entry, history_entries(line))
        if ((entry->task != NULL || entry->parents[1] == NULL) &&
            !add_step(steps, taking->mirror, entry->parents[0], entry->commit, error))
            return NULL;
    return g_steal_pointer(&steps);
}
