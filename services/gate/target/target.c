#include "target/private.h"

#include "base/list.h"
#include "base/text.h"
#include "git/mirror.h"
#include "store/instances.h"
#include "store/tasks.h"
#include "target/held.h"
#include "task/night.h"

Target *
target_new(Service *service, const char *repo)
{
    Target *target = g_new0(Target, 1);

    target->service = service;
    target->name = g_strdup(repo);
    target->behind = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return target;
}

static void
forget_job(Target *target)
{
    g_clear_pointer(&target->job, job_cancel);
    target->settle = NULL;
    pb_clear(&target->request);
    pb_clear(&target->result);
    g_clear_error(&target->error);
}

/* A new night or a new config is a reason to try everything again at once. */
static void
start_afresh(Target *target)
{
    pb_clear(&target->seen);
    trouble_end(target, &target->looking);
    trouble_end(target, &target->landing);
    target->opened_at = target->refused_until = 0;
    target->troubles_changed = TRUE;
}

static TargetState
let_go(Target *target)
{
    forget_job(target);
    g_clear_pointer(&target->upkeep, job_cancel);
    passage_forget(&target->passage);
    start_afresh(target);
    target->is_held = FALSE;
    return TARGET_AWAY;
}

void
target_free(Target *target)
{
    let_go(target);
    g_hash_table_unref(target->behind);
    pb_free(target->repo);
    g_free(target->night);
    g_free(target->name);
    g_free(target);
}

static void
on_job_done(gpointer data, gconstpointer result, const GError *error)
{
    Target *target = data;

    target->job = NULL;
    target->result = pb_copy(result);
    target->error = error != NULL ? g_error_copy(error) : NULL;
    service_wake(target->service);
}

void
target_start_job(Target *target, const JobKind *kind, TargetRequest request, Settle settle)
{
    request.repo = target->repo;
    target->request = pb_copy(&request);
    target->settle = settle;
    target->job =
        jobs_start(service_jobs(target->service), kind, &request, on_job_done, NULL, target);
}

/* A brief may ask for less than its repository's mode, and never for more. */
Mode
target_mode(const Target *target, const Task *task)
{
    Mode allowed = MAX(target->repo->mode, MODE__DIFF), asked = task->brief->mode;

    return asked == MODE__INHERIT || mode_lands(asked) ? allowed
                                                       : CLAMP(asked, MODE__DIFF, allowed);
}

GPtrArray *
target_tasks(const Target *target, Txn *txn, Task__State state)
{
    const GPtrArray *all = tasks_in(txn, state, 0);
    GPtrArray *ours = g_ptr_array_new();

    FOR_EACH (Task, task, all)
        if (g_str_equal(task->brief->repo, target->name))
            g_ptr_array_add(ours, task);
    return ours;
}

static gboolean
take_line(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const Target *target = data;
    RepoState *line = txn_get(txn, repo_state, target->name);
    g_autofree char *url = mirror_url(target->name);

    if (line != NULL && !lease_is_free(txn, line->lease))
        return TRUE;
    line = txn_edit(txn, repo_state, target->name);
    lease_take(txn, &line->lease);
    pb_set(&line->repo, target->name);
    pb_set(&line->url, url);
    line->stale = TRUE;
    return TRUE;
}

static void
notice_changes(Target *target, const RepoConfig *repo, const Night *night)
{
    if (target->is_held && pb_equal(repo, target->repo) && g_str_equal(night->id, target->night))
        return;
    start_afresh(target);
    pb_set_message(&target->repo, repo);
    text_set(&target->night, night->id);
    target->is_held = TRUE;
}

/* Reads the store anew, since settling a job may have written to it. */
static TargetState
advance(Target *target)
{
    g_autoptr(Txn) txn = txn_begin(service_store(target->service));
    const RepoState *line = txn_get(txn, repo_state, target->name);

    if (line == NULL)
        return TARGET_WAITING;

    gboolean is_landing = passage_step(target, txn);

    if (target->settle != NULL || !lines_step(target, txn, line) || is_landing)
        return TARGET_WAITING;
    if (target->has_unprepared)
        queue_prepare(target, txn);
    return target->settle == NULL && txn_check(txn, NULL) ? TARGET_READY : TARGET_WAITING;
}

TargetState
target_step(Target *target)
{
    const RepoConfig *repo = config_repo(service_config(target->service), target->name);
    g_autoptr(Txn) txn = txn_begin(service_store(target->service));
    const Night *night = txn_get(txn, night, STORE_CURRENT);
    const RepoState *line = txn_get(txn, repo_state, target->name);
    gboolean is_mine = line != NULL && lease_is_mine(txn, line->lease);
    gboolean is_free = !is_mine && (line == NULL || lease_is_free(txn, line->lease));

    if (!txn_check(txn, NULL))
        return target->is_held ? TARGET_WAITING : TARGET_AWAY;
    if (repo == NULL || !night_is_under_way(night))
        return let_go(target);
    if (is_free && service_transact(target->service, take_line, target))
        service_wake(target->service);
    if (!is_mine)
        return let_go(target);
    notice_changes(target, repo, night);
    if (target->settle != NULL && target->job == NULL &&
        target->settle(target, target->result, target->error))
        forget_job(target);

    TargetState state = target->settle == NULL ? advance(target) : TARGET_WAITING;

    troubles_show(target);
    return state;
}
