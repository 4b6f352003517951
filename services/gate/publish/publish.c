/*
 * The jobs that act outside the mirror: publishing an intent, and asking CI about a commit.
 *
 * Publishing moves the user's branch (`merge`), pushes (`push`), or moves a base branch of the
 * mirror (`diff` and `branch`). Any gate may run it any number of times, and it may be killed at
 * any point. Two rules make that safe:
 *
 *   - Success is read back from the refs, never taken from a command's exit status.
 *   - Nothing moves unless the intent's ref is in the mirror. Every final outcome removes that ref,
 *     so a stale job of a replaced gate publishes nothing.
 *
 * A step that returns TRUE and sets no outcome leaves it at MOVED, until read_outcome() finds that
 * the new tip has arrived.
 */
#include "base/error.h"
#include "git/source.h"
#include "github/github.h"
#include "publish/fast_forward.h"
#include "sync/deliveries.h"
#include "sync/remote.h"
#include "sync/sync.h"

/* The tip of the last intent that succeeded. It stays done even if the user then drops it. */
#define PUBLISHED "refs/published"
/* The tip of the last intent whose push was started. Only the remote knows if it arrived. */
#define PUSHED "refs/pushed"

static gboolean
is_at(const LockedMirror *locked, const char *ref, const char *commit)
{
    g_autofree char *found = mirror_resolve(locked->mirror, ref);

    return g_strcmp0(found, commit) == 0;
}

static gboolean
keep_deliveries(const LockedMirror *locked, const Intent *intent, GError **error)
{
    if (!locked_mirror_pack(locked, intent->old_tip, intent_tip(intent), error))
        return FALSE;
    for (gsize i = 0; i < intent->n_links; i++) {
        const Link *link = intent->links[i];
        g_autofree char *refs = mirror_task_refs(MIRROR_DELIVERED, link->task);
        g_autofree char *ref = g_strconcat(refs, link->commit, NULL);

        if (!mirror_set_ref(locked->mirror, ref, link->commit, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean
deliver(const LockedMirror *locked, const Intent *intent, Published *published, GError **error)
{
    const char *tip = intent_tip(intent);
    g_autofree char *current = locked_mirror_tip(locked, intent->mode);

    if (g_strcmp0(current, intent->old_tip) != 0 && g_strcmp0(current, tip) != 0)
        return TRUE;
    if (intent->mode == MODE__BRANCH) {
        if (!fast_forward_branch(locked, intent, published, error))
            return FALSE;
        if (published->outcome == PUBLISHED__OUTCOME__REFUSED)
            return TRUE;
        if (!deliveries_set_branch(locked, published->branch, tip, error))
            return FALSE;
    }
    return keep_deliveries(locked, intent, error) &&
           mirror_set_ref(locked->mirror, mirror_branch_ref(intent->mode), tip, error) &&
           mirror_set_ref(locked->mirror, PUBLISHED, tip, error);
}

/* Makes ERROR_INVALID the outcome REFUSED. Any other `cause` is passed on, for a retry. */
static gboolean
record_refusal(Published *published, const GError *cause, GError **error)
{
    if (!error_is(cause, ERROR_INVALID)) {
        g_propagate_error(error, g_error_copy(cause));
        return FALSE;
    }
    published->outcome = PUBLISHED__OUTCOME__REFUSED;
    pb_set(&published->reason, cause->message);
    return TRUE;
}

/*
 * Before the first push, check that the remote is readable: until then the intent can still be
 * given up safely. A failed push may have arrived anyway, or have lost a race, so it counts as
 * refused only if the remote is still at the old tip.
 */
static gboolean
push(const LockedMirror *locked, const Intent *intent, Published *published, GError **error)
{
    g_autoptr(GError) cause = NULL;

    if (!is_at(locked, PUSHED, intent_tip(intent))) {
        g_autofree char *remote = remote_tip(locked, &cause);

        if (remote == NULL)
            return record_refusal(published, cause, error);
        if (!mirror_set_ref(locked->mirror, PUSHED, intent_tip(intent), error))
            return FALSE;
    }
    if (remote_push(locked, intent->old_tip, intent_tip(intent), &cause))
        return TRUE;
    if ((published->synced = sync_mirror(locked, FALSE, error)) == NULL)
        return FALSE;
    return !g_str_equal(published->synced->tips->target, intent->old_tip) ||
           record_refusal(published, cause, error);
}

static gboolean
carry_out(const LockedMirror *locked, const Intent *intent, Published *published, GError **error)
{
    if (intent->mode == MODE__MERGE)
        return fast_forward_target(locked, intent, published, error);
    return intent->mode == MODE__PUSH ? push(locked, intent, published, error)
                                      : deliver(locked, intent, published, error);
}

static gboolean
read_outcome(const LockedMirror *locked, const Intent *intent, Published *published, GError **error)
{
    const char *tip = intent_tip(intent);

    /* The remote was unreadable and nothing was pushed, so there is nothing to read back. */
    if (intent->mode == MODE__PUSH && published->outcome == PUBLISHED__OUTCOME__REFUSED &&
        published->synced == NULL)
        return TRUE;
    if (published->synced == NULL &&
        (published->synced = sync_mirror(locked, FALSE, error)) == NULL)
        return FALSE;
    if (!is_at(locked, PUBLISHED, tip) &&
        !mirror_contains(locked->mirror, published->synced->tips->target, tip))
        return TRUE;
    published->outcome = PUBLISHED__OUTCOME__DONE;
    if (intent->mode == MODE__BRANCH) {
        g_autofree char *branch = deliveries_branch(locked);

        pb_set(&published->branch, branch != NULL ? branch : tip);
    }
    return mirror_set_ref(locked->mirror, PUBLISHED, tip, error);
}

static Published *
publish(const RepoConfig *repo, const Intent *intent, gboolean may_move, GError **error)
{
    const char *tip = intent_tip(intent);
    g_autofree char *intent_ref = g_strconcat(INTENT_REFS, tip, NULL);
    g_autoptr(LockedMirror) locked = locked_mirror_open(repo, error);
    pb_autofree Published *published = pb_new(published);

    if (locked == NULL)
        return NULL;
    if (may_move && is_at(locked, intent_ref, tip) && !is_at(locked, PUBLISHED, tip) &&
        !carry_out(locked, intent, published, error))
        return NULL;
    if (published->outcome != PUBLISHED__OUTCOME__USER_BUSY &&
        !(read_outcome(locked, intent, published, error) &&
          mirror_set_ref(locked->mirror, intent_ref, NULL, error)))
        return NULL;
    return g_steal_pointer(&published);
}

/*
 * Publishes with the config saved in the intent. If that fails and the config has changed since,
 * the checkout or branch may have been renamed, so try the current one. With a different mode,
 * target or URL, that second try only reads the outcome, and moves nothing.
 */
static gpointer
run(gconstpointer data, GError **error)
{
    const TargetRequest *request = data;
    const RepoConfig *old_config = request->intent->repo, *new_config = request->repo;
    g_autoptr(GError) cause = NULL;
    Published *published = publish(old_config, request->intent, TRUE, &cause);

    if (published != NULL)
        return published;
    if (source_is_same(old_config, new_config) || error_is(cause, ERROR_UNAVAILABLE)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    return publish(new_config, request->intent,
                   old_config->mode == new_config->mode &&
                       g_str_equal(old_config->target, new_config->target) &&
                       g_strcmp0(old_config->url, new_config->url) == 0,
                   error);
}

const JobKind publish_job = { "publish", PB_TYPE(target_request), PB_TYPE(published), .run = run };

static gboolean
stage(const TargetRequest *request, GError **error)
{
    g_autoptr(LockedMirror) locked = locked_mirror_open(request->repo, error);

    return locked != NULL && remote_stage(locked, request->commit, error);
}

/* One poll of CI. The first one pushes the commit to the staging branch. */
static gpointer
poll_ci(gconstpointer data, GError **error)
{
    const TargetRequest *request = data;
    g_autoptr(Github) github = github_new(request->github, error);

    if (github == NULL || (!request->staged && !stage(request, error)))
        return NULL;
    return github_ci(github, request->commit, error);
}

const JobKind ci_job = { "ci", PB_TYPE(target_request), PB_TYPE(ci_verdict), .run = poll_ci };
