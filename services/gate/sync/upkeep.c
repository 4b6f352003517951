#include "sync/upkeep.h"

#include "base/clock.h"
#include "base/list.h"
#include "git/command.h"

static gboolean
expire_kind(const LockedMirror *locked, const TargetRequest *request, const char *kind,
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

gboolean
upkeep_expire(const LockedMirror *locked, const TargetRequest *request, GError **error)
{
    return expire_kind(locked, request, MIRROR_ATTEMPTS, error) &&
           expire_kind(locked, request, MIRROR_SUBMITTED, error) &&
           expire_kind(locked, request, INTENT_REFS, error);
}

static gboolean
pack_refs(const RepoConfig *repo, GError **error)
{
    g_autoptr(LockedMirror) locked = locked_mirror_open(repo, error);

    return locked != NULL &&
           gitcmd_do(mirror_folder(locked->mirror), ARGV("pack-refs", "--all"), error);
}

/*
 * Candidates have no ref, and slots may be using them: only what is two weeks old is pruned.
 * libgit2 would hash the whole of a commit graph in every job.
 */
static gpointer
run(gconstpointer data, GError **error)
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

const JobKind upkeep_job = { "upkeep", PB_TYPE(target_request), PB_TYPE(synced), .run = run };
