/*
 * Rewrites the merge commits of a chain that passed, adding a receipt to each message. The trees
 * stay the same, so the test results still apply. It ends by creating the intent's ref in the
 * mirror, without which publish.c moves nothing.
 */
#include "base/error.h"
#include "base/text.h"
#include "process/process.h"
#include "receipt/receipt.h"
#include "sync/locked_mirror.h"
#include "task/describe.h"
#include "task/evidence.h"
#include "task/grade.h"

static char *
describe_review(const Task *task)
{
    const Review *review = task->review;

    if (task_is_approved(task))
        return g_strdup("approved by the user");
    if (review == NULL)
        return g_strdup("none");

    g_autofree char *words =
        g_strdup_printf("%s by %s%s", pb_enum_name(review__verdict, review->verdict),
                        text_or(review->agent, "an agent"), review->test_only ? ", test-only" : "");

    return receipt_safe_line(words);
}

static gboolean
add_receipt(Mirror *mirror, const TargetRequest *request, Intent *intent, gsize index,
            GError **error)
{
    const Task *task = request->tasks[index];
    Link *link = intent->links[index];
    g_autofree char *work = mirror_parent(mirror, link->commit, 1);
    g_autofree char *digest = receipt_brief_digest(task->brief);
    g_autofree char *list = receipt_list_digest(task->brief, request->repo);
    g_autofree char *review = describe_review(task);
    g_autoptr(GPtrArray) cautions = task_cautions(task);
    g_autoptr(GPtrArray) approved = task_approvals(task);
    Receipt receipt = RECEIPT__INIT;

    if (work == NULL)
        return fail(error, ERROR_FAILED, "the candidate of %s is gone from the mirror", task->id);
    /* A replayed attempt's parent is the previous link as it was without a receipt. Move it. */
    if (!g_str_equal(work, link->attempt)) {
        g_autofree char *title = mirror_message(mirror, work);

        g_free(work);
        work = mirror_commit(mirror, link->tree, ARGV(intent_before(intent, index)), title, error);
        if (work == NULL)
            return FALSE;
    }
    receipt.task = task->id;
    receipt.brief = digest;
    receipt.list = list;
    receipt.onto = intent_before(intent, index);
    receipt.attempt = work;
    receipt.tree = link->tree;
    receipt.tested = intent->links[intent->n_links - 1]->tree;
    receipt.place = index + 1;
    receipt.batch = intent->n_links;
    receipt.checks = request->green_run->checks;
    receipt.n_checks = request->green_run->n_checks;
    receipt.excused = request->green_run->excused;
    receipt.n_excused = request->green_run->n_excused;
    receipt.review = review;
    receipt.reverts = text_is_empty(task->brief->reverts) ? "" : task->attempt->onto;
    receipt.proof = task_grade(task);
    receipt.cautions = (char **)cautions->pdata;
    receipt.n_cautions = cautions->len;
    receipt.approved = (char **)approved->pdata;
    receipt.n_approved = approved->len;

    g_autofree char *message = receipt_message(&receipt, task->brief->title);
    g_autofree char *commit =
        mirror_commit(mirror, link->tree, ARGV(receipt.onto, work), message, error);

    pb_set(&link->commit, commit);
    return commit != NULL;
}

static gpointer
run(gconstpointer data, GError **error)
{
    const TargetRequest *request = data;
    g_autoptr(LockedMirror) locked = locked_mirror_open(request->repo, error);
    pb_autofree Intent *intent = pb_copy(request->intent);

    if (locked == NULL)
        return NULL;
    for (gsize i = 0; i < intent->n_links; i++)
        if (!add_receipt(locked->mirror, request, intent, i, error))
            return NULL;

    g_autofree char *ref = g_strconcat(INTENT_REFS, intent_tip(intent), NULL);

    return mirror_set_ref(locked->mirror, ref, intent_tip(intent), error) ? g_steal_pointer(&intent)
                                                                          : NULL;
}

const JobKind receipts_job = { "receipts", PB_TYPE(target_request), PB_TYPE(intent), .run = run };
