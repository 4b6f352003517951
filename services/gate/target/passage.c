/*
 * From a green chain to the target: receipts, the forge's CI if it is required, intent, publishing.
 */
#include "target/intent.h"

#include "base/clock.h"
#include "github/github.h"
#include "target/held.h"

#define USER_BUSY_LOOK_MS (5 * SECOND_MS)
/* Each new try after a refusal costs a run of the checks. */
#define REFUSAL_LASTS_MS (30 * MINUTE_MS)
/* GitHub ends a job of its own after this long. */
#define LONGEST_CI_MS (6 * HOUR_MS)

void
passage_forget(Passage *passage)
{
    pb_free(passage->intent);
    pb_free(passage->proof);
    g_free(passage->commit);
    *passage = (Passage){ 0 };
}

static void
begin(Target *target, Passage passage)
{
    g_assert(target->passage.phase == PASSAGE_NONE);
    target->passage = passage;
    service_wake(target->service);
}

void
target_land(Target *target, const Chain *chain, guint count, const GreenRun *proof,
            LandingDone done, gpointer data)
{
    Intent *intent = pb_new(intent);

    g_assert(count > 0 && count <= chain->n_links);
    pb_set(&intent->old_tip, chain->onto);
    pb_set_message(&intent->repo, target->repo);
    intent->tested = proof->n_checks > 0;
    for (guint i = 0; i < count; i++) {
        Link bare = *chain->links[i];

        bare.n_changed = 0;
        pb_append(intent, links, pb_copy(&bare));
    }
    begin(target, (Passage){ PASSAGE_SEAL, intent, pb_copy(proof), .done = done, .data = data });
}

void
target_ask_ci(Target *target, const char *tip, LandingDone done, gpointer data)
{
    begin(target, (Passage){ PASSAGE_SIGNAL, .commit = g_strdup(tip), .done = done, .data = data });
}

/* The search may begin the next passage from within its callback. */
static void
finish(Target *target, Landing landing)
{
    Passage passage = target->passage;

    target->passage = (Passage){ 0 };
    landing.tip = passage.commit;
    if (target->refused_until == 0)
        trouble_end(target, &target->landing);
    passage.done(passage.data, &landing);
    passage_forget(&passage);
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
settle_seal(Target *target, gconstpointer sealed, const GError *error)
{
    Passage *passage = &target->passage;

    if (error != NULL) {
        finish(target, (Landing){ LANDING_FAILED, .summary = error->message });
        return TRUE;
    }
    pb_set_message(&passage->intent, sealed);
    passage->commit = g_strdup(intent_tip(sealed));
    passage->phase = required_ci(target, passage->intent->mode) ? PASSAGE_SIGNAL : PASSAGE_COMMIT;
    return TRUE;
}

static void
seal(Target *target, Txn *txn)
{
    Intent *intent = target->passage.intent;
    const Night *night = txn_get(txn, night, STORE_CURRENT);
    gint64 evening = night != NULL && night->until_at != 0 ? night->started_at : txn_now(txn);
    g_autofree char *date = clock_format(evening, "%Y-%m-%d");
    g_autofree Task **tasks = g_new(Task *, intent->n_links);
    TargetRequest request = TARGET_REQUEST__INIT;

    for (gsize i = 0; i < intent->n_links; i++)
        tasks[i] = txn_get(txn, task, intent->links[i]->task);
    pb_set(&intent->date, date);
    request.intent = intent;
    request.proof = target->passage.proof;
    request.tasks = tasks;
    request.n_tasks = intent->n_links;
    if (txn_check(txn, NULL))
        target_start_job(target, &seal_job, request, settle_seal);
}

/* A check that is queued or slow may yet report, so the night goes on waiting after its alert. */
static void
await_ci(Target *target, const CiVerdict *verdict)
{
    const GithubConfig *github = target->request->github;
    Passage *passage = &target->passage;
    gint64 now = clock_monotonic();

    if (verdict->running)
        passage->ran_at = now;

    gboolean is_late = verdict->state == CI_VERDICT__STATE__INCONCLUSIVE ||
                       now - passage->ran_at >= github->start_ms ||
                       now - passage->staged_at >= LONGEST_CI_MS;
    gboolean is_stuck = is_late && verdict->state != CI_VERDICT__STATE__PENDING;
    g_autofree char *reason = is_late ? g_strdup_printf("CI gives no verdict on %.10s: %s",
                                                        passage->commit, verdict->summary)
                                      : g_strdup_printf("waiting for CI on %.10s", passage->commit);

    if (is_late != target->landing.alarming)
        g_clear_pointer(&target->landing.reason, g_free);
    trouble_wait(target, &target->landing, is_stuck ? WAIT__TARGET_REFUSES : WAIT__CI, reason,
                 github->poll_ms);
    target->landing.alarming = is_late;
}

static gboolean
settle_signal(Target *target, gconstpointer result, const GError *error)
{
    const CiVerdict *verdict = result;
    Passage *passage = &target->passage;

    if (error != NULL) {
        trouble_from_error(target, &target->landing, error);
        return TRUE;
    }
    if (passage->staged_at == 0)
        passage->staged_at = passage->ran_at = clock_monotonic();
    if (verdict->state == CI_VERDICT__STATE__RED) {
        finish(target, (Landing){ LANDING_CI_RED, NULL, verdict->summary, verdict->excerpt });
    } else if (verdict->state != CI_VERDICT__STATE__GREEN) {
        await_ci(target, verdict);
    } else if (passage->intent == NULL) {
        finish(target, (Landing){ LANDING_DONE });
    } else {
        trouble_end(target, &target->landing);
        passage->phase = PASSAGE_COMMIT;
    }
    return TRUE;
}

static void
ask_ci(Target *target)
{
    TargetRequest request = TARGET_REQUEST__INIT;

    request.github = (GithubConfig *)required_ci(target, MODE__PUSH);
    request.commit = target->passage.commit;
    request.staged = target->passage.staged_at != 0;
    if (request.github == NULL)
        finish(target, (Landing){ LANDING_AGAIN, .summary = "CI is no longer required" });
    else if (backoff_is_over(&target->landing.retry))
        target_start_job(target, &signal_job, request, settle_signal);
}

static gboolean
close_intent(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const Target *target = data;

    intent_close(txn, target, target->request->intent, target->result);
    return TRUE;
}

static gboolean
settle_publish(Target *target, gconstpointer result, const GError *error)
{
    const Published *published = result;

    if (error != NULL) {
        trouble_from_error(target, &target->landing, error);
        return TRUE;
    }
    if (published->outcome == PUBLISHED__OUTCOME__USER_BUSY) {
        trouble_wait(target, &target->landing, WAIT__USER_BUSY, published->reason,
                     USER_BUSY_LOOK_MS);
        return TRUE;
    }
    if (!service_transact(target->service, close_intent, target))
        return FALSE;
    if (published->synced != NULL && source_is_same(target->request->intent->repo, target->repo))
        lines_remember(target, published->synced);
    else
        pb_clear(&target->seen);
    trouble_end(target, &target->landing);
    /* Of a remote that will not be read, the next look tells, and tells when it is mended. */
    if (published->outcome == PUBLISHED__OUTCOME__REFUSED && published->synced != NULL) {
        trouble_wait(target, &target->landing, WAIT__TARGET_REFUSES, published->reason, 0);
        target->refused_until = clock_monotonic() + REFUSAL_LASTS_MS;
    }
    if (target->passage.phase == PASSAGE_PUBLISH)
        finish(target, (Landing){ published->outcome == PUBLISHED__OUTCOME__DONE ? LANDING_DONE
                                                                                 : LANDING_AGAIN,
                                  .summary = published->reason });
    return TRUE;
}

static void
publish(Target *target, const Intent *intent)
{
    TargetRequest request = TARGET_REQUEST__INIT;

    if (pb_equal(intent, target->passage.intent))
        target->passage.phase = PASSAGE_PUBLISH;
    request.intent = (Intent *)intent;
    if (backoff_is_over(&target->landing.retry))
        target_start_job(target, &publish_job, request, settle_publish);
}

/* If the commit fails, or is in doubt, the next step reads what became of it. */
static void
commit(Target *target, Txn *txn)
{
    intent_commit(txn, target, target->passage.intent);
    if (txn_commit(txn, NULL))
        publish(target, target->passage.intent);
    else
        service_wake(target->service);
}

static gboolean
still_stands(Target *target, Txn *txn)
{
    Intent *intent = target->passage.intent;

    if (intent == NULL)
        return target_is_tip(target, txn, target->passage.commit);

    const Task *first = txn_get(txn, task, intent->links[0]->task);

    if (intent->mode == MODE__INHERIT && first != NULL)
        intent->mode = target_mode(target, first);
    return target->refused_until == 0 && intent_stands(txn, target, intent);
}

static void
step_before_intent(Target *target)
{
    g_autoptr(Txn) txn = txn_begin(service_store(target->service));
    gboolean stands = still_stands(target, txn);

    if (!txn_check(txn, NULL))
        return;
    if (!stands || target->passage.phase == PASSAGE_PUBLISH)
        finish(target, (Landing){ LANDING_AGAIN, .summary = "the target or a task has changed" });
    else if (target->passage.phase == PASSAGE_SEAL)
        seal(target, txn);
    else if (target->passage.phase == PASSAGE_SIGNAL)
        ask_ci(target);
    else
        commit(target, txn);
}

gboolean
passage_step(Target *target, Txn *txn)
{
    const Intent *open = intent_open(txn, target);

    if (target->refused_until != 0 && clock_monotonic() >= target->refused_until) {
        target->refused_until = 0;
        trouble_end(target, &target->landing);
    }
    if (open != NULL)
        publish(target, open);
    else if (target->passage.phase != PASSAGE_NONE && txn_check(txn, NULL))
        step_before_intent(target);
    else
        return FALSE;
    return TRUE;
}
