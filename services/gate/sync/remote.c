#include "sync/remote.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "git/command.h"
#include "git/lfs.h"
#include "git/source.h"
#include "github/github.h"

#define LIST_TIMEOUT_MS (2 * MINUTE_MS)
#define TRANSFER_TIMEOUT_MS HOUR_MS

/* A remote that refuses gives a reason. If git has only this message, ssh or the like died. */
static gboolean
transport_died(const char *complaint)
{
    return g_regex_match_simple("^(Killed )?fatal: Could not read from remote", complaint,
                                G_REGEX_RAW, 0);
}

/* Its output, or NULL. */
static char *
run_git(const Upstream *upstream, const char *const *argv, gint64 timeout_ms, GError **error)
{
    const ProcessSpec spec = { .argv = argv, .cwd = upstream->folder, .timeout_ms = timeout_ms };
    g_auto(ProcessResult) result = { 0 };

    if (!gitcmd_run(&spec, &result, error))
        return NULL;
    if (result.status == 0)
        return g_steal_pointer(&result.out);

    g_autofree char *message = text_one_line(result.timed_out ? "timed out" : result.err, 1000);

    if (gitcmd_lacked_room(message))
        fail(error, ERROR_FAILED, "%s", message);
    else if (gitcmd_tells_of_outage(message) || result.status > 128)
        fail(error, ERROR_UNAVAILABLE, "the remote is out of reach: %s", message);
    else if (gitcmd_was_killed(&result) || transport_died(message))
        fail(error, ERROR_FAILED, "git was cut off: %s", message);
    else
        fail(error, ERROR_INVALID, "the remote refuses: %s", message);
    return NULL;
}

static char *
list_tip(const Upstream *upstream, GError **error)
{
    g_autofree char *listing = run_git(
        upstream, ARGV("ls-remote", "--", upstream->remote, upstream->ref), LIST_TIMEOUT_MS, error);
    g_auto(GStrv) lines = g_strsplit(text_or(listing, ""), "\n", -1);

    for (char **line = lines; *line != NULL; line++) {
        const char *tab = strchr(*line, '\t');

        if (tab != NULL && g_str_equal(tab + 1, upstream->ref))
            return g_strndup(*line, tab - *line);
    }
    if (listing != NULL)
        fail(error, ERROR_INVALID, "the remote has no %s: push the target there first",
             upstream->ref);
    return NULL;
}

char *
remote_tip(const LockedMirror *locked, GError **error)
{
    g_autoptr(Upstream) upstream = source_upstream(locked->repo, error);

    return upstream != NULL ? list_tip(upstream, error) : NULL;
}

static gboolean
transfer(const Upstream *upstream, const char *const *argv, GError **error)
{
    g_autofree char *output = run_git(upstream, argv, TRANSFER_TIMEOUT_MS, error);

    return output != NULL;
}

/*
 * Updates the remote-tracking ref, which the report reads. A killed git, a full disk or a stale
 * lock of ours is an error, so the sync is retried. Other failures are ignored: a lock for another
 * commit belongs to the user's own fetch, which is newer.
 */
static gboolean
update_tracking_ref(const Upstream *upstream, const char *tip, GError **error)
{
    const ProcessSpec spec = { .argv =
                                   ARGV("update-ref", "-m", "nightshift", upstream->tracking, tip),
                               .cwd = upstream->folder };
    g_auto(ProcessResult) result = { 0 };
    g_autoptr(GError) cause = NULL;

    if (gitcmd_require(&spec, "git update-ref", &result, &cause))
        return TRUE;
    if (result.err != NULL && !gitcmd_was_killed(&result) &&
        !error_tells_of_full_disk(result.err) && !gitcmd_remove_ref_lock(result.err, tip))
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
}

/*
 * Git contacts the remote only if it lacks the commit. What it brings into the user's repository is
 * a pack, which git protects from their `git gc` until it has moved the tracking ref. If it loses a
 * race for that ref, update_tracking_ref() has another try.
 */
static gboolean
fetch_tip(const Upstream *upstream, const char *tip, gboolean has_checkout, GError **error)
{
    g_autofree char *refspec =
        has_checkout ? g_strconcat("+", tip, ":", upstream->tracking, NULL) : g_strdup(tip);
    g_autoptr(GError) cause = NULL;

    if (transfer(upstream,
                 ARGV("-c", "protocol.version=2", "-c", "fetch.unpackLimit=1", "fetch", "--quiet",
                      "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-recurse-submodules",
                      "--", upstream->remote, refspec),
                 &cause) ||
        strstr(cause->message, "cannot lock ref") != NULL)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&cause));
    return FALSE;
}

char *
remote_fetch(const LockedMirror *locked, GError **error)
{
    g_autoptr(Upstream) upstream = source_upstream(locked->repo, error);
    g_autofree char *tip = upstream != NULL ? list_tip(upstream, error) : NULL;
    gboolean has_checkout = !text_is_empty(locked->repo->path);

    if (tip == NULL || !fetch_tip(upstream, tip, has_checkout, error))
        return NULL;
    if (has_checkout &&
        !(locked_mirror_fetch(locked, tip, error) && update_tracking_ref(upstream, tip, error)))
        return NULL;
    return g_steal_pointer(&tip);
}

/* What the user's pre-push hook would do, if we ran hooks. */
static gboolean
push_large_files(const LockedMirror *locked, const Upstream *upstream, const char *known,
                 const char *commit, GError **error)
{
    g_auto(GStrv) ids = lfs_share(mirror_folder(locked->mirror), known, commit, NULL, error);

    for (char **id = ids; id != NULL && *id != NULL; id++)
        if (!transfer(upstream, ARGV("lfs", "push", "--object-id", "--", upstream->remote, *id),
                      error))
            return FALSE;
    return ids != NULL;
}

typedef struct {
    const LockedMirror *locked;
    const Upstream *upstream;
    const char *force, *commit, *ref;
} RemotePush;

/* `journal` is NULL where there is no checkout, and git pushes from the mirror. */
static gboolean
send_and_push(const WriteJournal *journal, gconstpointer data, WriteResult *result G_GNUC_UNUSED,
              GError **error)
{
    const RemotePush *push = data;
    g_autofree char *known = locked_mirror_tip(push->locked, MODE__PUSH);
    g_autofree char *refspec = g_strconcat(push->commit, ":", push->ref, NULL);

    return (journal == NULL ||
            locked_mirror_send(push->locked, journal, known, push->commit, error)) &&
           push_large_files(push->locked, push->upstream, known, push->commit, error) &&
           transfer(push->upstream,
                    ARGV("push", "--quiet", "--no-follow-tags", "--recurse-submodules=no",
                         push->force, "--", push->upstream->remote, refspec),
                    error);
}

static gboolean
push(const LockedMirror *locked, const Upstream *upstream, const char *force, const char *commit,
     const char *ref, GError **error)
{
    const RemotePush request = { locked, upstream, force, commit, ref };

    if (text_is_empty(locked->repo->path))
        return send_and_push(NULL, &request, NULL, error);

    pb_autofree WriteResult *result = locked_mirror_write(locked, send_and_push, &request, error);

    return result != NULL;
}

/* --force-with-lease only checks the old tip. The new one descends from it, so nothing is lost. */
gboolean
remote_push(const LockedMirror *locked, const char *old_tip, const char *tip, GError **error)
{
    g_autoptr(Upstream) upstream = source_upstream(locked->repo, error);

    if (upstream == NULL)
        return FALSE;

    g_autofree char *lease = g_strdup_printf("--force-with-lease=%s:%s", upstream->ref, old_tip);

    if (!mirror_contains(locked->mirror, tip, old_tip))
        return fail(error, ERROR_FAILED, "%s does not descend from %s", tip, old_tip);
    return push(locked, upstream, lease, tip, upstream->ref, error);
}

gboolean
remote_stage(const LockedMirror *locked, const char *commit, GError **error)
{
    g_autoptr(Upstream) upstream = source_upstream(locked->repo, error);

    if (upstream == NULL)
        return FALSE;

    g_autofree char *staging = g_strconcat("refs/heads/" GITHUB_STAGING_PREFIX,
                                           upstream->ref + strlen("refs/heads/"), NULL);

    return push(locked, upstream, "--force", commit, staging, error);
}
