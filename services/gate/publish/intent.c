#include "publish/intent.h"

#include "github/github.h"
#include "store/tasks.h"
#include "sync/locked_mirror.h"
#include "task/advice.h"

gboolean
intent_is_valid(Txn *txn, const Target *target, const Intent *intent)
{
    for (gsize i = 0; i < intent->n_links; i++) {
        const Task *task = txn_get(txn, task, intent->links[i]->task);

        if (task == NULL || task->state != TASK__STATE__GATING || task->landing ||
            task->attempt == NULL ||
            !g_str_equal(task->attempt->commit, intent->links[i]->attempt) ||
            target_mode(target, task) != intent->mode)
            return FALSE;
    }
    return source_is_same(intent->repo, target->repo) &&
           g_str_equal(tips_get(txn, target, intent->mode), intent->old_tip);
}

static void
apply(Txn *txn, const Target *target, const Intent *intent, const Link *link, Input__Kind kind,
      const char *reason)
{
    Input input = INPUT__INIT;

    input.kind = kind;
    input.reason = (char *)reason;
    input.commit = link->commit;
    input.target = kind == INPUT__KIND__LAND ? intent->repo->target : "";
    tasks_apply(txn, service_config(target->service), link->task, &input, NULL);
}

static void
store(Txn *txn, const Target *target, const Intent *intent)
{
    BranchTips *tips = txn_put(txn, target->name, txn_get(txn, branch_tips, target->name));

    pb_set_message(&tips->intent, intent);
}

void
intent_begin(Txn *txn, const Target *target, const Intent *intent)
{
    store(txn, target, intent);
    for (gsize i = 0; i < intent->n_links; i++)
        apply(txn, target, intent, intent->links[i], INPUT__KIND__COMMIT, "landing");
}

const Intent *
intent_stored(Txn *txn, const Target *target)
{
    const BranchTips *tips = txn_get(txn, branch_tips, target->name);

    return tips != NULL ? tips->intent : NULL;
}

static const char *
untested_label(Txn *txn, const Intent *intent, const Link *link)
{
    const Task *task = txn_get(txn, task, link->task);

    if (intent->tested)
        return "";
    return task != NULL && task->review != NULL ? " (reviewed, not tested)" : " (not tested)";
}

/* Tells the user where the result is, and the command that gets it. */
static char *
describe_result(Txn *txn, const Intent *intent, const Link *link, const Published *published)
{
    g_autofree char *id = advice_quote(link->task);

    if (intent->mode == MODE__DIFF)
        return g_strdup_printf("a patch%s; take it with: nightshift apply %s",
                               untested_label(txn, intent, link), id);
    if (intent->mode == MODE__BRANCH)
        return g_strdup_printf("on a branch%s; take it with: git merge %s",
                               untested_label(txn, intent, link), published->branch);

    gboolean is_pulled =
        intent->mode == MODE__PUSH && !g_str_has_prefix(intent->repo->target, GITHUB_WAVE_PREFIX);

    return g_strdup_printf("%.10s on %s%s", link->commit, intent->repo->target,
                           is_pulled ? " of the remote; take it with: git pull" : "");
}

static const char *
describe_abort(const Published *published)
{
    if (published->outcome == PUBLISHED__OUTCOME__REFUSED)
        return published->reason;
    return published->outcome == PUBLISHED__OUTCOME__COLLIDED
               ? "its batch could not be written to your checkout, so it is tested again"
               : "the target moved, so it is tested again";
}

void
intent_finish(Txn *txn, const Target *target, const Intent *intent, const Published *published)
{
    if (!pb_equal(intent_stored(txn, target), intent))
        return;
    store(txn, target, NULL);
    if (source_is_same(intent->repo, target->repo))
        tips_store(txn, target, published->synced);
    for (gsize i = 0; i < intent->n_links; i++) {
        const Link *link = intent->links[i];
        g_autofree char *description = describe_result(txn, intent, link, published);

        if (published->outcome != PUBLISHED__OUTCOME__DONE)
            apply(txn, target, intent, link, INPUT__KIND__ABORT, describe_abort(published));
        else
            apply(txn, target, intent, link,
                  mode_lands(intent->mode) ? INPUT__KIND__LAND : INPUT__KIND__DELIVER, description);
    }
    for (gsize i = 0; i < published->n_collisions && published->outcome != PUBLISHED__OUTCOME__DONE;
         i++)
        tasks_apply(txn, service_config(target->service), published->collisions[i]->task,
                    published->collisions[i]->input, NULL);
}
