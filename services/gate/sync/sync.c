/*
 * The jobs that maintain the mirror.
 *
 * A sync fetches the user's target, from their repository or the remote, and moves the base
 * branches after it. A full sync, the first of a night, also expires old refs and copies the user's
 * tags, merge drivers and ignore settings.
 *
 * For a local target, the result names the files that change when the branch moves, with a stamp of
 * them. The service compares stamps in each step (tips.c), so it runs no git while nothing moves.
 */
#include "sync/sync.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/list.h"
#include "base/text.h"
#include "checkout/checkout.h"
#include "git/command.h"
#include "git/ignores.h"
#include "git/merge.h"
#include "git/source.h"
#include "git/tags.h"
#include "merge/task_update.h"
#include "sync/deliveries.h"
#include "sync/reconcile.h"
#include "sync/remote.h"

#include <sys/stat.h>

char *
sync_stamp(char *const *files, gsize count)
{
    GString *stamp = g_string_new(NULL);

    for (gsize i = 0; i < count; i++) {
        struct stat status;

        if (stat(files[i], &status) == 0)
            g_string_append_printf(stamp, "%ju.%jd.%ld", (uintmax_t)status.st_ino,
                                   (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
        g_string_append_c(stamp, ' ');
    }
    return g_string_free(stamp, FALSE);
}

static void
watch(const Checkout *checkout, Synced *synced)
{
    const char *const names[] = { checkout->ref, "packed-refs", "reftable/tables.list",
                                  "refs/heads/nightshift" };

    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        pb_append(synced, watched, g_build_filename(checkout->common, names[i], NULL));

    g_autofree char *stamp = sync_stamp(synced->watched, synced->n_watched);
    g_autofree char *ref = files_read(synced->watched[0]);

    /* If the branch moved before the stamp was taken, leave it empty, which forces another sync. */
    if (ref == NULL || g_str_has_prefix(ref, checkout->tip) || g_str_has_prefix(ref, "ref:"))
        pb_set(&synced->stamp, stamp);
}

static void
warn_of_edits(const Checkout *checkout, Synced *synced)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    const char *operation = checkout_operation(checkout);

    if (operation != NULL)
        pb_append(synced, notices,
                  g_strdup_printf("nothing can land while %s is under way in %s", operation,
                                  checkout->worktree));
    if (checkout_add_edits(checkout->worktree, TRUE, paths, NULL) && paths->len > 0)
        pb_append(synced, notices,
                  task_update_paths("you have uncommitted work in ", paths,
                                    "; a task that changes any of it will wait for you"));
}

static char *
local_fetch(const LockedMirror *locked, const char *known, gboolean full_sync, Synced *synced,
            GError **error)
{
    g_autoptr(Checkout) checkout = checkout_find(locked->repo, error);

    if (checkout == NULL)
        return NULL;
    watch(checkout, synced);
    if (full_sync && locked->repo->mode == MODE__MERGE && checkout->worktree != NULL)
        warn_of_edits(checkout, synced);

    g_autofree char *intent = g_strconcat(INTENT_REFS, checkout->tip, NULL);
    g_autofree char *ours = mirror_resolve(locked->mirror, intent);

    /* The mirror already has the commit if we are landing it ourselves. */
    if (ours == NULL && g_strcmp0(known, checkout->tip) != 0 &&
        !locked_mirror_fetch(locked, checkout->tip, error))
        return NULL;
    return g_steal_pointer(&checkout->tip);
}

Synced *
sync_mirror(const LockedMirror *locked, gboolean full_sync, GError **error)
{
    pb_autofree Synced *synced = pb_new(synced);
    g_autofree char *known = locked_mirror_tip(locked, MODE__MERGE);
    g_autofree char *tip = source_is_remote(locked->repo)
                               ? remote_fetch(locked, error)
                               : local_fetch(locked, known, full_sync, synced, error);

    if (tip == NULL)
        return NULL;
    if (full_sync && !tags_follow(mirror_folder(locked->mirror),
                                  text_or(locked->repo->path, locked->repo->url), error))
        return NULL;
    /* The target's ref moves last, so that the next sync finishes one that was killed. */
    if (known != NULL &&
        !(deliveries_follow_target(locked, MODE__DIFF, known, tip, synced, error) &&
          deliveries_follow_target(locked, MODE__BRANCH, known, tip, synced, error)))
        return NULL;
    if (g_strcmp0(known, tip) != 0 &&
        !mirror_set_ref(locked->mirror, mirror_branch_ref(MODE__MERGE), tip, error))
        return NULL;
    if (!deliveries_follow_branch(locked, synced, error))
        return NULL;

    g_autofree char *diff = locked_mirror_tip(locked, MODE__DIFF);
    g_autofree char *branch = locked_mirror_tip(locked, MODE__BRANCH);

    synced->tips = pb_new(branch_tips);
    pb_set(&synced->tips->target, tip);
    pb_set(&synced->tips->diff, diff);
    pb_set(&synced->tips->branch, branch);
    return g_steal_pointer(&synced);
}

/* Removes the old refs of one kind, except those of the request's tasks and intent. */
static gboolean
expire_refs(const LockedMirror *locked, const TargetRequest *request, const char *kind,
            GError **error)
{
    g_autoptr(GHashTable) live = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) refs = mirror_refs(locked->mirror, kind, error);
    const gint64 oldest = clock_now() - request->keep_ms;

    if (refs == NULL)
        return FALSE;
    for (gsize i = 0; i < request->n_tasks; i++)
        g_hash_table_add(live, mirror_task_refs(kind, request->tasks[i]->id));
    FOR_EACH (MirrorRef, ref, refs) {
        g_autofree char *owner = g_strndup(ref->name, strrchr(ref->name, '/') + 1 - ref->name);
        gboolean is_kept =
            ref->committed_at >= oldest || g_hash_table_contains(live, owner) ||
            (request->intent && g_str_equal(ref->commit, intent_tip(request->intent)));

        if (!is_kept && !mirror_set_ref(locked->mirror, ref->name, NULL, error))
            return FALSE;
    }
    return TRUE;
}

static gpointer
run(gconstpointer data, GError **error)
{
    const TargetRequest *request = data;
    g_autoptr(LockedMirror) locked = locked_mirror_open(request->repo, error);

    if (locked == NULL)
        return NULL;
    if (request->full_sync && !(expire_refs(locked, request, MIRROR_ATTEMPTS, error) &&
                                expire_refs(locked, request, MIRROR_SUBMITTED, error) &&
                                expire_refs(locked, request, INTENT_REFS, error)))
        return NULL;
    if (request->full_sync && !text_is_empty(locked->repo->path) &&
        !(merge_copy_drivers(locked->mirror, locked->repo->path, error) &&
          ignores_record(mirror_folder(locked->mirror), locked->repo->path, error)))
        return NULL;

    pb_autofree Synced *synced = sync_mirror(locked, request->full_sync, error);

    return synced != NULL && reconcile_tasks(locked, request, synced, error)
               ? g_steal_pointer(&synced)
               : NULL;
}

const JobKind sync_job = { "sync", PB_TYPE(target_request), PB_TYPE(synced), .run = run };

static gboolean
pack_refs(const RepoConfig *repo, GError **error)
{
    g_autoptr(LockedMirror) locked = locked_mirror_open(repo, error);

    return locked != NULL &&
           gitcmd_do(mirror_folder(locked->mirror), ARGV("pack-refs", "--all"), error);
}

/*
 * The commits of a chain have no ref, yet a slot may be testing them, so prune only what is two
 * weeks old. Write no commit graph: libgit2 would hash all of it in every job.
 */
static gpointer
collect_garbage(gconstpointer data, GError **error)
{
    const TargetRequest *request = data;
    g_autofree char *folder = mirror_path(request->repo->name);

    if (!pack_refs(request->repo, error) ||
        !gitcmd_do(folder,
                   ARGV("-c", "gc.auto=2000", "-c", "gc.autoDetach=false", "-c",
                        "gc.packRefs=false", "-c", "gc.writeCommitGraph=false", "-c",
                        "gc.pruneExpire=2.weeks.ago", "gc", "--auto", "--quiet"),
                   error))
        return NULL;
    return pb_new(synced);
}

const JobKind upkeep_job = { "upkeep", PB_TYPE(target_request), PB_TYPE(synced),
                             .run = collect_garbage };
