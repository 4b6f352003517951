/*
 * The step of a Target. Each step, in this order:
 *
 *   1. takes the repository's lease, or drops all work if another gate has it or the night is over;
 *   2. gives the result of a finished job to its handler;
 *   3. if no job is running, starts the most urgent one: a landing's, a sync, or a preparation;
 *   4. writes the holds and alerts that its troubles call for.
 *
 * The Target is READY for a new batch only when step 3 finds nothing to do.
 */
#include "target_state.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/site.h"
#include "base/text.h"
#include "git/mirror.h"
#include "store/instances.h"
#include "store/tasks.h"
#include "task/night.h"

Target *
target_new(Service *service, const char *repo)
{
    Target *target = g_new0(Target, 1);

    target->service = service;
    target->name = g_strdup(repo);
    target->stacked_on = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return target;
}

static void
forget_job(Target *target)
{
    g_clear_pointer(&target->job, job_cancel);
    target->handler = NULL;
    pb_clear(&target->request);
    pb_clear(&target->result);
    g_clear_error(&target->error);
}

/* A new night or a new config is a reason to try everything again at once. */
static void
reset_retries(Target *target)
{
    pb_clear(&target->last_sync);
    target_trouble_clear(target, &target->sync_trouble);
    target_trouble_clear(target, &target->landing_trouble);
    target->full_sync_at = target->refused_until = 0;
    target->troubles_changed = TRUE;
}

static TargetState
drop_work(Target *target)
{
    forget_job(target);
    g_clear_pointer(&target->upkeep, job_cancel);
    landing_clear(&target->landing);
    reset_retries(target);
    target->has_lease = FALSE;
    return TARGET_AWAY;
}

/* At the end of a night, a write that has begun may finish, and its outcome is stored. */
static TargetState
wind_down(Target *target)
{
    landing_clear(&target->landing);
    if (landing_is_publishing(target) &&
        (target->job != NULL || !target->handler(target, target->result, target->error)))
        return TARGET_AWAY;
    return drop_work(target);
}

/* Without the state folder no check can run, so the search is dropped, and nobody is blamed. */
static TargetState
wait_for_checkout(Target *target, const GError *cause)
{
    forget_job(target);
    landing_clear(&target->landing);
    target->full_sync_at = 0;
    target_trouble_set(target, &target->sync_trouble, WAIT__TARGET_REFUSES, cause->message,
                       SECOND_MS);
    target_write_troubles(target);
    return TARGET_AWAY;
}

void
target_free(Target *target)
{
    drop_work(target);
    g_hash_table_unref(target->stacked_on);
    pb_free(target->repo);
    g_free(target->night);
    g_free(target->name);
    g_free(target);
}

static gboolean
take_lease(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const Target *target = data;
    RepoState *repo_state = txn_get(txn, repo_state, target->name);
    g_autofree char *url = mirror_url(target->name);

    if (repo_state != NULL && !lease_is_free(txn, repo_state->lease))
        return TRUE;
    repo_state = txn_edit(txn, repo_state, target->name);
    lease_take(txn, &repo_state->lease);
    pb_set(&repo_state->repo, target->name);
    pb_set(&repo_state->url, url);
    repo_state->stale = TRUE;
    return TRUE;
}

static void
apply_config(Target *target, const RepoConfig *repo, const Night *night)
{
    if (target->has_lease && pb_equal(repo, target->repo) && g_str_equal(night->id, target->night))
        return;
    reset_retries(target);
    pb_set_message(&target->repo, repo);
    text_set(&target->night, night->id);
    target->has_lease = TRUE;
}

/*
 * Starts the next job, if any. It needs its own transaction: a job's handler may have just written.
 */
static TargetState
advance(Target *target)
{
    g_autoptr(Txn) txn = txn_begin(service_store(target->service));
    const RepoState *repo_state = txn_get(txn, repo_state, target->name);

    if (repo_state == NULL)
        return TARGET_WAITING;

    gboolean is_landing = landing_step(target, txn);

    if (target->handler != NULL || !tips_step(target, txn, repo_state) || is_landing)
        return TARGET_WAITING;
    if (target->has_unprepared)
        queue_prepare(target, txn);
    return target->handler == NULL && txn_check(txn, NULL) ? TARGET_READY : TARGET_WAITING;
}

TargetState
target_step(Target *target)
{
    const RepoConfig *repo = config_repo(service_config(target->service), target->name);
    g_autoptr(Txn) txn = txn_begin(service_store(target->service));
    const Night *night = txn_get(txn, night, STORE_CURRENT);
    const RepoState *repo_state = txn_get(txn, repo_state, target->name);
    gboolean is_mine = repo_state != NULL && lease_is_mine(txn, repo_state->lease);
    gboolean is_free = !is_mine && (repo_state == NULL || lease_is_free(txn, repo_state->lease));
    g_autoptr(GError) gone = NULL;

    if (!txn_check(txn, NULL))
        return target->has_lease ? TARGET_WAITING : TARGET_AWAY;
    if (repo == NULL || !night_is_under_way(night))
        return wind_down(target);
    if (is_free && service_transact(target->service, take_lease, target))
        service_wake(target->service);
    if (!is_mine)
        return drop_work(target);
    apply_config(target, repo, night);
    if (!site_check_present(&gone) || !source_check_present(repo, &gone))
        return wait_for_checkout(target, gone);
    if (target->handler != NULL && target->job == NULL &&
        target->handler(target, target->result, target->error))
        forget_job(target);

    TargetState state = target->handler == NULL ? advance(target) : TARGET_WAITING;

    target_write_troubles(target);
    return state;
}
