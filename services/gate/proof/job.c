#include "proof/job.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"
#include "git/merge.h"
#include "process/process.h"
#include "proof/notes.h"
#include "proof/old_tests.h"
#include "runs/check_job.h"
#include "task/evidence.h"

static const char *const purposes[] = { [MIX_OLD_TESTS] = "old tests",
                                        [MIX_TARGET] = "witness",
                                        [MIX_NEW_TESTS] = "new tests",
                                        [MIX_MUTANTS] = "mutants" };

/* One change, between two trees of the mirror. */
typedef struct {
    const ProofOrder *order;
    const ProofOrder__Item *item;
    Mirror *mirror;
    const char *before; /* a commit */
    const char *after;  /* a tree */
} ProofSubject;

static ProofInput
input_for(const ProofOrder *order, const Task *task)
{
    const RepoConfig *repo = config_repo(order->config, order->repo);

    return (ProofInput){
        task->brief,         repo, order->checks, order->alone, task_may_change_tests(task, repo),
        order->time_limit_ms
    };
}

static void
add_to_digest(GChecksum *digest, const char *text)
{
    g_checksum_update(digest, (const guchar *)text_or(text, ""),
                      (gssize)strlen(text_or(text, "")) + 1);
}

/* Empty if no test is lost. */
static char *
digest_of_losses(const ProofInput *input)
{
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    gsize count = 0;

    for (guint i = 0; i < input->repo->n_checks; i++) {
        pb_autofree CheckComparison *losses = old_tests_losses(input, i);

        for (gsize j = 0; losses != NULL && j < losses->n_lost; j++, count++)
            add_to_digest(digest, losses->lost[j]);
    }
    return g_strdup(count > 0 ? g_checksum_get_string(digest) : "");
}

/*
 * A proof stays good while the target moves, unless the change touches runner settings: those could
 * hide the failure of a test that has landed since.
 */
static gboolean
is_still_valid(const Proof *proof, const ProofOrder *order, const Task *task, const Link *link)
{
    const ProofInput input = input_for(order, task);
    g_autofree char *losses = digest_of_losses(&input);

    for (gsize i = 0; i < link->n_protected_paths; i++)
        if (!proof_objects_to(proof, OBJECTION__KIND__PROTECTED, link->protected_paths[i]))
            return FALSE;
    return proof->tests_may_change == input.tests_may_change &&
           (*losses == '\0' || g_str_equal(losses, proof->lost_digest)) &&
           (!proof->changes_settings || g_str_equal(proof->onto, order->target));
}

gboolean
proof_job_is_needed(const ProofOrder *order, const Task *task, const Link *link)
{
    return task_proof(task) == NULL || !is_still_valid(task->proof, order, task, link);
}

static char *
commit_of(const ProofSubject *subject, const ProofRun *run, GError **error)
{
    if (run->kind == MIX_TARGET)
        return g_strdup(subject->before);

    g_autofree char *tree =
        mirror_edit_tree(subject->mirror, subject->after, subject->before, run->edits, error);

    return tree != NULL ? mirror_commit(subject->mirror, tree, ARGV(subject->before),
                                        purposes[run->kind], error)
                        : NULL;
}

static CheckResult *
carry_out(const ProofSubject *subject, const ProofInput *input, const ProofRun *run, GError **error)
{
    g_autofree char *commit = commit_of(subject, run, error);
    CheckConfig check = *input->repo->checks[run->check];
    CheckRequest request = CHECK_REQUEST__INIT;
    CheckOrder order = CHECK_ORDER__INIT;
    CheckProgress progress = CHECK_PROGRESS__INIT;
    GateRun event = GATE_RUN__INIT;

    if (commit == NULL)
        return NULL;
    check.timeout_ms = run->timeout_ms;
    request.check = &check;
    request.only = (char **)run->only->pdata;
    request.n_only = run->only->len;
    request.changed = subject->item->link->changed;
    request.n_changed = subject->item->link->n_changed;
    order.config = subject->order->config;
    order.repo = subject->order->repo;
    order.url = subject->order->url;
    order.target = subject->order->target;
    order.request = &request;
    order.task = subject->item->task->id;
    event.tree = order.commit = commit;
    event.purpose = order.purpose = (char *)purposes[run->kind];
    event.tasks = &order.task;
    event.n_tasks = 1;
    event.for_proof = TRUE;
    event.check = check.name;
    event.started_at = clock_now();
    progress.started = &event;
    job_report(&progress);

    CheckResult *result = check_job_run(&order, error);

    if (result == NULL)
        return NULL;
    event = check_job_event(event, result);
    progress.ended = g_steal_pointer(&progress.started);
    progress.summary = result->summary;
    job_report(&progress);
    return result;
}

/* With `may_run` off, it gives NULL and no error if the proof needs a run. */
static Proof *
prove_between(const ProofSubject *subject, gboolean may_run, GError **error)
{
    g_autoptr(GPtrArray) changes =
        mirror_changes(subject->mirror, subject->before, subject->after, error);
    g_autoptr(GPtrArray) diff = changes != NULL ? diff_read(subject->mirror, subject->before,
                                                            subject->after, changes, error)
                                                : NULL;
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func(pb_free);
    ProofInput input = input_for(subject->order, subject->item->task);

    input.diff = diff;
    while (diff != NULL) {
        g_autoptr(ProofRun) run = NULL;
        Proof *proof = proof_plan(&input, results, &run);
        CheckResult *result =
            proof == NULL && may_run ? carry_out(subject, &input, run, error) : NULL;

        if (result == NULL)
            return proof;
        g_ptr_array_add(results, result);
    }
    return NULL;
}

/*
 * A change from the middle of a batch is run on the bare target, so that no other task's tests can
 * vouch for it. That takes a merge, which most changes without code are spared. A submitted branch
 * may be stacked on the one before it, so it stays where it is.
 */
static Proof *
make_proof(ProofSubject subject, GError **error)
{
    const ProofOrder__Item *item = subject.item;
    const gboolean stays = g_str_equal(item->before, subject.order->target) ||
                           !text_is_empty(item->task->brief->commit);
    g_autoptr(GError) fault = NULL;
    Proof *proof = prove_between(&subject, stays, &fault);
    g_auto(MergeResult) merge = { 0 };

    if (fault != NULL)
        g_propagate_error(error, g_steal_pointer(&fault));
    else if (proof == NULL && merge_change(subject.mirror, subject.order->target, item->before,
                                           item->link->commit, &merge, error)) {
        if (merge.tree != NULL) {
            subject.before = subject.order->target;
            subject.after = merge.tree;
        }
        proof = prove_between(&subject, TRUE, error);
    }
    return proof;
}

static char *
digest_of_change(const ProofSubject *subject, GError **error)
{
    g_autoptr(GPtrArray) changes =
        mirror_changes(subject->mirror, subject->before, subject->after, error);
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);

    if (changes == NULL)
        return NULL;
    FOR_EACH (MirrorChange, change, changes) {
        add_to_digest(digest, change->path);
        add_to_digest(digest, change->before);
        add_to_digest(digest, change->after);
    }
    return g_strdup(g_checksum_get_string(digest));
}

/* A worker that hands in the same change again is not proved again. */
static Proof *
prove(const ProofSubject *subject, GError **error)
{
    const Task *task = subject->item->task;
    const Link *link = subject->item->link;
    const ProofInput input = input_for(subject->order, task);
    g_autofree char *digest = digest_of_change(subject, error);
    g_autofree char *losses = digest_of_losses(&input);

    if (digest == NULL)
        return NULL;

    const gboolean is_same = task->proof != NULL && g_str_equal(task->proof->digest, digest) &&
                             is_still_valid(task->proof, subject->order, task, link);
    Proof *proof = is_same ? pb_copy(task->proof) : make_proof(*subject, error);

    if (proof == NULL)
        return NULL;
    for (gsize i = 0; i < link->n_protected_paths; i++)
        proof_object(proof, OBJECTION__KIND__PROTECTED, link->protected_paths[i], NULL);
    pb_set(&proof->attempt, task->attempt->commit);
    pb_set(&proof->onto, subject->order->target);
    pb_set(&proof->digest, digest);
    pb_set(&proof->lost_digest, losses);
    proof->tests_may_change = input.tests_may_change;
    return proof;
}

static gpointer
run(gconstpointer request, GError **error)
{
    const ProofOrder *order = request;
    g_autoptr(Mirror) mirror = mirror_open(order->repo, error);

    for (gsize i = 0; mirror != NULL && i < order->n_items; i++) {
        const ProofOrder__Item *item = order->items[i];
        pb_autofree Proof *proof =
            prove(&(ProofSubject){ order, item, mirror, item->before, item->link->tree }, error);
        CheckProgress progress = CHECK_PROGRESS__INIT;

        if (proof == NULL)
            return NULL;
        progress.proof = proof;
        job_report(&progress);
    }
    return mirror != NULL ? pb_new(check_progress) : NULL;
}

const JobKind proof_job = { "proof", PB_TYPE(proof_order), PB_TYPE(check_progress),
                            PB_TYPE(check_progress), .run = run };
