/*
 * Carries out an intent. It may be run any number of times, by any gate, and be killed anywhere.
 * Whether it is done is read back from the line, never taken from the command that moved it. An
 * outcome that ends the intent removes its ref, so a gate that wakes up late publishes nothing.
 */
#include "base/error.h"
#include "git/source.h"
#include "target/follow.h"
#include "target/forward.h"
#include "target/remote.h"
#include "target/sync.h"

/* The last intent that was seen through: it stays done, even if the user has dropped it since. */
#define PUBLISHED "refs/published"
/* The last intent that a push was begun for: only the remote can tell what became of it. */
#define PUSHED "refs/pushed"

static gboolean
is_at(const Held *held, const char *ref, const char *commit)
{
    g_autofree char *found = mirror_resolve(held->mirror, ref);

    return g_strcmp0(found, commit) == 0;
}

static gboolean
keep_deliveries(const Held *held, const Intent *intent, GError **error)
{
    if (!held_keep(held, intent->old_tip, intent_tip(intent), error))
        return FALSE;
    for (gsize i = 0; i < intent->n_links; i++) {
        const Link *link = intent->links[i];
        g_autofree char *refs = mirror_task_refs(MIRROR_DELIVERED, link->task);
        g_autofree char *ref = g_strconcat(refs, link->commit, NULL);

        if (!mirror_set_ref(held->mirror, ref, link->commit, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean
deliver(const Held *held, const Intent *intent, Published *published, GError **error)
{
    const char *tip = intent_tip(intent);
    g_autofree char *line = held_tip(held, intent->mode);

    if (g_strcmp0(line, intent->old_tip) != 0 && g_strcmp0(line, tip) != 0)
        return TRUE;
    if (intent->mode == MODE__BRANCH) {
        if (!forward_branch(held, intent, published, error))
            return FALSE;
        if (published->outcome == PUBLISHED__OUTCOME__REFUSED)
            return TRUE;
        if (!follow_note_branch(held, published->branch, tip, error))
            return FALSE;
    }
    return keep_deliveries(held, intent, error) &&
           mirror_set_ref(held->mirror, mirror_branch_ref(intent->mode), tip, error) &&
           mirror_set_ref(held->mirror, PUBLISHED, tip, error);
}

static gboolean
note_refusal(Published *published, const GError *refusal, GError **error)
{
    if (!error_is(refusal, ERROR_INVALID)) {
        g_propagate_error(error, g_error_copy(refusal));
        return FALSE;
    }
    published->outcome = PUBLISHED__OUTCOME__REFUSED;
    pb_set(&published->reason, refusal->message);
    return TRUE;
}

/* A push that failed may have gone through, or have lost a race: the remote's tip tells. */
static gboolean
push(const Held *held, const Intent *intent, Published *published, GError **error)
{
    g_autoptr(GError) refusal = NULL;

    if (!is_at(held, PUSHED, intent_tip(intent))) {
        g_autofree char *seen = remote_look(held, &refusal);

        if (seen == NULL)
            return note_refusal(published, refusal, error);
        if (!mirror_set_ref(held->mirror, PUSHED, intent_tip(intent), error))
            return FALSE;
    }
    if (remote_push(held, intent->old_tip, intent_tip(intent), &refusal))
        return TRUE;
    if ((published->synced = sync_lines(held, FALSE, error)) == NULL)
        return FALSE;
    return !g_str_equal(published->synced->lines->target, intent->old_tip) ||
           note_refusal(published, refusal, error);
}

static gboolean
carry_out(const Held *held, const Intent *intent, Published *published, GError **error)
{
    if (intent->mode == MODE__MERGE)
        return forward_target(held, intent, published, error);
    return intent->mode == MODE__PUSH ? push(held, intent, published, error)
                                      : deliver(held, intent, published, error);
}

static gboolean
read_back(const Held *held, const Intent *intent, Published *published, GError **error)
{
    const char *tip = intent_tip(intent);

    /* The remote will not be read, and was sent nothing. */
    if (intent->mode == MODE__PUSH && published->outcome == PUBLISHED__OUTCOME__REFUSED &&
        published->synced == NULL)
        return TRUE;
    if (published->synced == NULL && (published->synced = sync_lines(held, FALSE, error)) == NULL)
        return FALSE;
    if (!is_at(held, PUBLISHED, tip) &&
        !mirror_contains(held->mirror, published->synced->lines->target, tip))
        return TRUE;
    published->outcome = PUBLISHED__OUTCOME__DONE;
    if (intent->mode == MODE__BRANCH) {
        g_autofree char *branch = follow_noted_branch(held);

        pb_set(&published->branch, branch != NULL ? branch : tip);
    }
    return mirror_set_ref(held->mirror, PUBLISHED, tip, error);
}

static Published *
publish(const RepoConfig *repo, const Intent *intent, gboolean may_move, GError **error)
{
    const char *tip = intent_tip(intent);
    g_autofree char *open = g_strconcat(HELD_INTENTS, tip, NULL);
    g_autoptr(Held) held = held_open(repo, error);
    pb_autofree Published *published = pb_new(published);

    if (held == NULL)
        return NULL;
    if (may_move && is_at(held, open, tip) && !is_at(held, PUBLISHED, tip) &&
        !carry_out(held, intent, published, error))
        return NULL;
    if (published->outcome != PUBLISHED__OUTCOME__USER_BUSY &&
        !(read_back(held, intent, published, error) &&
          mirror_set_ref(held->mirror, open, NULL, error)))
        return NULL;
    return g_steal_pointer(&published);
}

/* If the checkout or the branch was renamed meanwhile, only the config in force can find it. */
static gpointer
run(gconstpointer data, GError **error)
{
    const TargetRequest *request = data;
    const RepoConfig *then = request->intent->repo, *now = request->repo;
    g_autoptr(GError) cause = NULL;
    Published *published = publish(then, request->intent, TRUE, &cause);

    if (published != NULL)
        return published;
    if (source_is_same(then, now) || error_is(cause, ERROR_UNAVAILABLE)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    return publish(now, request->intent,
                   then->mode == now->mode && g_str_equal(then->target, now->target) &&
                       g_strcmp0(then->url, now->url) == 0,
                   error);
}

const JobKind publish_job = { "publish", PB_TYPE(target_request), PB_TYPE(published), .run = run };
