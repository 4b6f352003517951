#include "patches/patch_source.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "briefs/read.h"
#include "git/command.h"
#include "git/mirror.h"
#include "patches/attempts.h"
#include "task/task.h"

void
patch_source_clear(PatchSource *source)
{
    g_free(source->mirror);
    g_free(source->from);
    g_free(source->to);
}

static gboolean
set_range(PatchSource *source, const RepoConfig *repo, const char *from, const char *to)
{
    source->repo = repo;
    source->mirror = mirror_path(repo->name);
    source->from = g_strdup(from);
    source->to = g_strdup(to);
    return TRUE;
}

static gboolean
find_stored(const Config *config, const Task *task, PatchSource *source, GError **error)
{
    const RepoConfig *repo = config_repo(config, task->brief->repo);
    g_autofree char *before_merge = g_strconcat(task->commit, "^1", NULL);

    if (repo == NULL)
        return fail(error, ERROR_INVALID, "%s is for the repository %s, which the config lacks",
                    task->id, task->brief->repo);
    if (task_is_done(task) && !text_is_empty(task->commit))
        return set_range(source, repo, before_merge, task->commit);
    if (task->attempt != NULL)
        return set_range(source, repo, task->attempt->onto, task->attempt->commit);
    return fail(error, ERROR_INVALID, "%s has made no change; `nightshift show` has its notes",
                task->id);
}

/* Finds the task's latest attempt in a mirror, for when the store has lost the task. */
static gboolean
find_kept(const Config *config, const char *id, PatchSource *source)
{
    for (gsize i = 0; i < config->n_repos; i++) {
        g_autoptr(GPtrArray) attempts = attempts_kept(config->repos[i]->name, NULL);

        if (attempts == NULL)
            continue;
        FOR_EACH (KeptAttempt, kept, attempts)
            if (g_str_equal(kept->task, id))
                return set_range(source, config->repos[i], kept->attempt->onto,
                                 kept->attempt->commit);
    }
    return FALSE;
}

static gboolean
find_task(Cli *cli, const Config *config, const char *id, PatchSource *source, GError **error)
{
    source->is_one_task = TRUE;
    if (!cli_has_state(cli))
        return find_kept(config, id, source) ||
               fail(error, ERROR_INVALID, "there is no task '%s', nor any other", id);

    g_autoptr(Txn) txn = cli_read(cli, error);

    if (txn == NULL)
        return FALSE;
    if (txn_get(txn, task, id) == NULL && txn_check(txn, NULL) && find_kept(config, id, source))
        return TRUE;

    const Task *task = cli_find_task(txn, id, error);

    return task != NULL && find_stored(config, task, source, error);
}

static char *
branch_tip(const char *mirror, Mode mode)
{
    return gitcmd_read(mirror, ARGV("rev-parse", "--verify", mirror_branch_ref(mode)), NULL);
}

static gboolean
find_delivered(const RepoConfig *repo, PatchSource *source)
{
    g_autofree char *mirror = mirror_path(repo->name);
    gboolean wants_branch = repo->mode == MODE__BRANCH;
    g_autofree char *tip = branch_tip(mirror, wants_branch ? MODE__BRANCH : MODE__DIFF);

    if (tip == NULL)
        tip = branch_tip(mirror, wants_branch ? MODE__DIFF : MODE__BRANCH);
    return set_range(source, repo, tip != NULL ? mirror_branch_ref(MODE__MERGE) : NULL, tip);
}

gboolean
patch_source_find(Cli *cli, const char *task, const char *repo, PatchSource *out_source,
                  GError **error)
{
    const Config *config = cli_config(cli, error);

    if (config == NULL)
        return FALSE;
    if (task != NULL)
        return find_task(cli, config, task, out_source, error);

    if (cli_has_state(cli))
        cli_store(cli, NULL); /* That repairs a damaged mirror. */

    const RepoConfig *named = briefs_find_repo(config, repo, error);

    return named != NULL && find_delivered(named, out_source);
}
