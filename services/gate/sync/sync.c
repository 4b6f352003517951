#include "sync/sync.h"

#include "base/files.h"
#include "base/text.h"
#include "git/ignores.h"
#include "git/merge.h"
#include "git/source.h"
#include "git/tags.h"
#include "merge/task_update.h"
#include "sync/checkout.h"
#include "sync/deliveries.h"
#include "sync/remote.h"
#include "sync/upkeep.h"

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

/* Whether the loose ref says what we read earlier, so that no move fell before the stamp. */
static gboolean
still_at(const char *file, const char *tip)
{
    g_autofree char *content = files_read(file);

    return content == NULL || g_str_has_prefix(content, tip) || g_str_has_prefix(content, "ref:");
}

static void
watch(const Checkout *checkout, Synced *synced)
{
    const char *const names[] = { checkout->ref, "packed-refs", "reftable/tables.list",
                                  "refs/heads/nightshift" };

    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        pb_append(synced, watched, g_build_filename(checkout->common, names[i], NULL));

    g_autofree char *stamp = sync_stamp(synced->watched, synced->n_watched);

    pb_set(&synced->stamp, still_at(synced->watched[0], checkout->tip) ? stamp : "");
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
    if (checkout_add_edits(checkout, TRUE, paths, NULL) && paths->len > 0)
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

    if (ours == NULL && g_strcmp0(known, checkout->tip) != 0 &&
        !locked_mirror_fetch(locked, checkout->tip, error))
        return NULL;
    return g_steal_pointer(&checkout->tip);
}

static void
read_tip(const LockedMirror *locked, Mode mode, char **field)
{
    g_autofree char *tip = locked_mirror_tip(locked, mode);

    pb_set(field, tip);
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
    if (g_strcmp0(known, tip) != 0 &&
        !((known == NULL || deliveries_follow_target(locked, known, tip, synced, error)) &&
          mirror_set_ref(locked->mirror, mirror_branch_ref(MODE__MERGE), tip, error)))
        return NULL;
    if (!deliveries_drop_if_deleted(locked, synced, error))
        return NULL;
    synced->tips = pb_new(branch_tips);
    read_tip(locked, MODE__MERGE, &synced->tips->target);
    read_tip(locked, MODE__DIFF, &synced->tips->diff);
    read_tip(locked, MODE__BRANCH, &synced->tips->branch);
    return g_steal_pointer(&synced);
}

static gpointer
run(gconstpointer data, GError **error)
{
    const TargetRequest *request = data;
    g_autoptr(LockedMirror) locked = locked_mirror_open(request->repo, error);

    if (locked == NULL || (request->full_sync && !upkeep_expire(locked, request, error)))
        return NULL;
    if (request->full_sync && !text_is_empty(locked->repo->path) &&
        !(merge_copy_drivers(locked->mirror, locked->repo->path, error) &&
          ignores_record(mirror_folder(locked->mirror), locked->repo->path, error)))
        return NULL;
    return sync_mirror(locked, request->full_sync, error);
}

const JobKind sync_job = { "sync", PB_TYPE(target_request), PB_TYPE(synced), .run = run };
