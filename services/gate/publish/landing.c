/*
 * Takes a chain that passed its checks to the user. This is the service's side; git runs in jobs.
 *
 *   PHASE_RECEIPTS  rewrite the merge commits with receipts (receipts.c)
 *   PHASE_CI        if CI is required, push to the staging branch and poll for a verdict
 *   PHASE_INTENT    store the intent, and mark its tasks as landing (intent.c)
 *   PHASE_PUBLISH   move the branch (publish.c), then store the outcome and clear the intent
 *
 * Until the intent is stored, a landing exists only in memory. Each step checks that its base and
 * tasks are unchanged, and otherwise ends it with LANDING_AGAIN.
 *
 * A stored intent comes before all other work, and is published again and again until it has an
 * outcome. A gate that finds one left by a crashed gate does the same, with no callback to call.
 */
#include "publish/intent.h"

#include "base/clock.h"
#include "github/github.h"
#include "sync/locked_mirror.h"

#define USER_BUSY_POLL_MS (5 * SECOND_MS)
/* Long, since each retry after git or the remote refuses costs a run of the checks. */
#define RETRY_AFTER_REFUSAL_MS (30 * MINUTE_MS)
/* GitHub cancels a job on its own runners after this long. */
#define LONGEST_CI_MS (6 * HOUR_MS)

void
landing_clear(LandingProgress *landing)
{
    pb_free(landing->intent);
    pb_free(landing->green_run);
    g_free(landing->commit);
    *landing = (LandingProgress){ 0 };
}

static void
begin(Target *target, LandingProgress landing)
{
    g_assert(target->landing.phase == PHASE_NONE);
    target->landing = landing;
    service_wake(target->service);
}

void
target_land(Target *target, const Chain *chain, guint count, const GreenRun *green_run,
            LandingDone done, gpointer data)
{
    Intent *intent = pb_new(intent);

    g_assert(count > 0 && count <= chain->n_links);
    pb_set(&intent->old_tip, chain->onto);
    pb_set_message(&intent->repo, target->repo);
    intent->tested = green_run->n_checks > 0;
    for (guint i = 0; i < count; i++) {
        Link bare = *chain->links[i];

        bare.n_changed = 0;
        pb_append(intent, links, pb_copy(&bare));
    }
    begin(target, (LandingProgress){ PHASE_RECEIPTS, intent, pb_copy(green_run), .done = done,
                                     .data = data });
}

void
target_ask_ci(Target *target, const char *tip, LandingDone done, gpointer data)
{
    begin(target,
          (LandingProgress){ PHASE_CI, .commit = g_strdup(tip), .done = done, .data = data });
}

/* Clears the landing before the callback, since the search may start the next one from there. */
static void
finish(Target *target, LandingResult result)
{
    LandingProgress landing = target->landing;

    target->landing = (LandingProgress){ 0 };
    result.tip = landing.commit;
    if (target->refused_until == 0)
        target_trouble_clear(target, &target->landing_trouble);
    landing.done(landing.data, &result);
    landing_clear(&landing);
    service_wake(target->service);
}

static const GithubConfig *
required_ci(const Target *target, Mode mode)
{
    const Config *config = service_config(target->service);
    const RepoConfig *project = github_project(config);
    gboolean applies = mode == MODE__PUSH && project && g_str_equal(project->name, target->name);

    return applies && config->github->n_required > 0 ? config->github : NULL;
}

static gboolean
on_receipts(Target *target, gconstpointer intent, const GError *error)
{
    LandingProgress *landing = &target->landing;

    if (error != NULL) {
        finish(target, (LandingResult){ LANDING_FAILED, .summary = error->message });
        return TRUE;
    }
    pb_set_message(&landing->intent, intent);
    landing->commit = g_strdup(intent_tip(intent));
    landing->phase = required_ci(target, landing->intent->mode) ? PHASE_CI : PHASE_INTENT;
    return TRUE;
}

static void
start_receipts(Target *target, Txn *txn)
{
    Intent *intent = target->landing.intent;
    const Night *night = txn_get(txn, night, STORE_CURRENT);
    gint64 started_at = night != NULL && night->until_at != 0 ? night->started_at : txn_now(txn);
    g_autofree char *date = clock_format(started_at, "%Y-%m-%d");
    g_autofree Task **tasks = g_new(Task *, intent->n_links);
    TargetRequest request = TARGET_REQUEST__INIT;

    for (gsize i = 0; i < intent->n_links; i++)
        tasks[i] = txn_get(txn, task, intent->links[i]->task);
    pb_set(&intent->date, date);
    request.intent = intent;
    request.green_run = target->landing.green_run;
    request.tasks = tasks;
    request.n_tasks = intent->n_links;
    if (txn_check(txn, NULL))
        target_start_job(target, &receipts_job, request, on_receipts);
}

/*
 * Schedules the next poll. A late verdict opens an alert, but while a check is still pending the
 * tasks keep the CI hold, so the night goes on waiting for it.
 */
static void
await_ci(Target *target, const CiVerdict *verdict)
{
    const GithubConfig *github = target->request->github;
    LandingProgress *landing = &target->landing;
    gint64 now = clock_awake();

    if (verdict->running)
        landing->ran_at = now;

    gboolean is_late = verdict->state == CI_VERDICT__STATE__INCONCLUSIVE ||
                       now - landing->ran_at >= github->start_ms ||
                       now - landing->staged_at >= LONGEST_CI_MS;
    gboolean is_stuck = is_late && verdict->state != CI_VERDICT__STATE__PENDING;
    g_autofree char *reason = is_late ? g_strdup_printf("CI gives no verdict on %.10s: %s",
                                                        landing->commit, verdict->summary)
                                      : g_strdup_printf("waiting for CI on %.10s", landing->commit);

    if (is_late != target->landing_trouble.alarming)
        g_clear_pointer(&target->landing_trouble.reason, g_free);
    target_trouble_set(target, &target->landing_trouble, is_stuck ? WAIT__TARGET_REFUSES : WAIT__CI,
                       reason, github->poll_ms);
    target->landing_trouble.alarming = is_late;
}

static gboolean
on_ci_verdict(Target *target, gconstpointer result, const GError *error)
{
    const CiVerdict *verdict = result;
    LandingProgress *landing = &target->landing;

    if (error != NULL) {
        target_trouble_from_error(target, &target->landing_trouble, error);
        return TRUE;
    }
    if (landing->staged_at == 0)
        landing->staged_at = landing->ran_at = clock_awake();
    if (verdict->state == CI_VERDICT__STATE__RED) {
        finish(target, (LandingResult){ LANDING_CI_RED, NULL, verdict->summary, verdict->excerpt });
    } else if (verdict->state != CI_VERDICT__STATE__GREEN) {
        await_ci(target, verdict);
    } else if (landing->intent == NULL) {
        finish(target, (LandingResult){ LANDING_DONE });
    } else {
        target_trouble_clear(target, &target->landing_trouble);
        landing->phase = PHASE_INTENT;
    }
    return TRUE;
}

static void
ask_ci(Target *target)
{
    TargetRequest request = TARGET_REQUEST__INIT;

    request.github = (GithubConfig *)required_ci(target, MODE__PUSH);
    request.commit = target->landing.commit;
    request.staged = target->landing.staged_at != 0;
    if (request.github == NULL)
        finish(target, (LandingResult){ LANDING_AGAIN, .summary = "CI is no longer required" });
    else if (backoff_is_over(&target->landing_trouble.retry))
        target_start_job(target, &ci_job, request, on_ci_verdict);
}

static gboolean
finish_intent(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const Target *target = data;

    intent_finish(txn, target, target->request->intent, target->result);
    return TRUE;
}

static gboolean
emit_notices(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const Target *target = data;
    const Published *published = target->result;

    for (gsize i = 0; i < published->n_notices; i++)
        txn_emit(txn, EVENT_REPO_STATE, target->name, "%s", published->notices[i])->notable = TRUE;
    return TRUE;
}

static gboolean
on_published(Target *target, gconstpointer result, const GError *error)
{
    const Published *published = result;

    if (error != NULL) {
        target_trouble_from_error(target, &target->landing_trouble, error);
        return TRUE;
    }
    if (published->n_notices > 0 && !service_transact(target->service, emit_notices, target))
        return FALSE;
    if (published->outcome == PUBLISHED__OUTCOME__USER_BUSY) {
        target_trouble_set(target, &target->landing_trouble, WAIT__USER_BUSY, published->reason,
                           USER_BUSY_POLL_MS);
        return TRUE;
    }
    if (!service_transact(target->service, finish_intent, target))
        return FALSE;
    if (published->synced != NULL && source_is_same(target->request->intent->repo, target->repo))
        tips_remember(target, published->synced);
    else
        pb_clear(&target->last_sync);
    target_trouble_clear(target, &target->landing_trouble);
    /*
     * If the remote was unreadable (no `synced`), skip the 30-minute hold. The next sync reports
     * the error, and the recovery.
     */
    if (published->outcome == PUBLISHED__OUTCOME__REFUSED && published->synced != NULL) {
        target_trouble_set(target, &target->landing_trouble, WAIT__TARGET_REFUSES,
                           published->reason, 0);
        target->refused_until = clock_monotonic() + RETRY_AFTER_REFUSAL_MS;
    }
    if (target->landing.phase == PHASE_PUBLISH)
        finish(target,
               (LandingResult){ published->outcome == PUBLISHED__OUTCOME__DONE ? LANDING_DONE
                                                                               : LANDING_AGAIN,
                                .summary = published->reason });
    return TRUE;
}

static void
publish(Target *target, const Intent *intent)
{
    TargetRequest request = TARGET_REQUEST__INIT;

    if (pb_equal(intent, target->landing.intent))
        target->landing.phase = PHASE_PUBLISH;
    request.intent = (Intent *)intent;
    if (backoff_is_over(&target->landing_trouble.retry))
        target_start_job(target, &publish_job, request, on_published);
}

/* If the transaction fails or its outcome is unknown, the next step reads whether it was stored. */
static void
store_intent(Target *target, Txn *txn)
{
    intent_begin(txn, target, target->landing.intent);
    if (txn_commit(txn, NULL))
        publish(target, target->landing.intent);
    else
        service_wake(target->service);
}

static gboolean
is_still_valid(Target *target, Txn *txn)
{
    Intent *intent = target->landing.intent;

    if (intent == NULL)
        return target_is_tip(target, txn, target->landing.commit);

    const Task *first = txn_get(txn, task, intent->links[0]->task);

    if (intent->mode == MODE__INHERIT && first != NULL)
        intent->mode = target_mode(target, first);
    return target->refused_until == 0 && intent_is_valid(txn, target, intent);
}

static void
step_before_intent(Target *target)
{
    g_autoptr(Txn) txn = txn_begin(service_store(target->service));
    gboolean is_valid = is_still_valid(target, txn);

    if (!txn_check(txn, NULL))
        return;
    /* In PHASE_PUBLISH, we get here only if the stored intent has vanished. */
    if (!is_valid || target->landing.phase == PHASE_PUBLISH)
        finish(target,
               (LandingResult){ LANDING_AGAIN, .summary = "the target or a task has changed" });
    else if (target->landing.phase == PHASE_RECEIPTS)
        start_receipts(target, txn);
    else if (target->landing.phase == PHASE_CI)
        ask_ci(target);
    else
        store_intent(target, txn);
}

gboolean
landing_is_publishing(const Target *target)
{
    return target->handler == on_published;
}

gboolean
landing_step(Target *target, Txn *txn)
{
    const Intent *stored = intent_stored(txn, target);

    if (target->refused_until != 0 && clock_monotonic() >= target->refused_until) {
        target->refused_until = 0;
        target_trouble_clear(target, &target->landing_trouble);
    }
    if (stored != NULL)
        publish(target, stored);
    else if (target->landing.phase != PHASE_NONE && txn_check(txn, NULL))
        step_before_intent(target);
    else
        return FALSE;
    return TRUE;
}
