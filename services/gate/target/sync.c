#include "target/sync.h"

#include "base/files.h"
#include "base/text.h"
#include "git/ignores.h"
#include "git/source.h"
#include "git/tags.h"
#include "target/checkout.h"
#include "target/follow.h"
#include "target/merge.h"
#include "target/refusal.h"
#include "target/remote.h"
#include "target/upkeep.h"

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
tell_of_edits(const Checkout *checkout, Synced *synced)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    const char *operation = checkout_operation(checkout);

    if (operation != NULL)
        pb_append(synced, notices,
                  g_strdup_printf("nothing can land while %s is under way in %s", operation,
                                  checkout->worktree));
    if (checkout_add_edits(checkout, TRUE, paths, NULL) && paths->len > 0)
        pb_append(synced, notices,
                  refusal_words("you have uncommitted work in ", paths,
                                "; a task that changes any of it will wait for you"));
}

static char *
local_fetch(const Held *held, const char *known, gboolean opening, Synced *synced, GError **error)
{
    g_autoptr(Checkout) checkout = checkout_find(held->repo, error);

    if (checkout == NULL)
        return NULL;
    watch(checkout, synced);
    if (opening && held->repo->mode == MODE__MERGE && checkout->worktree != NULL)
        tell_of_edits(checkout, synced);

    g_autofree char *intent = g_strconcat(HELD_INTENTS, checkout->tip, NULL);
    g_autofree char *ours = mirror_resolve(held->mirror, intent);

    if (ours == NULL && g_strcmp0(known, checkout->tip) != 0 &&
        !held_fetch(held, checkout->tip, error))
        return NULL;
    return g_steal_pointer(&checkout->tip);
}

static void
read_tip(const Held *held, Mode mode, char **field)
{
    g_autofree char *tip = held_tip(held, mode);

    pb_set(field, tip);
}

Synced *
sync_lines(const Held *held, gboolean opening, GError **error)
{
    pb_autofree Synced *synced = pb_new(synced);
    g_autofree char *known = held_tip(held, MODE__MERGE);
    g_autofree char *tip = source_is_remote(held->repo)
                               ? remote_fetch(held, error)
                               : local_fetch(held, known, opening, synced, error);

    if (tip == NULL)
        return NULL;
    if (opening && !tags_follow(mirror_folder(held->mirror),
                                text_or(held->repo->path, held->repo->url), error))
        return NULL;
    /* The target's ref moves last, so that the next sync finishes one that was killed. */
    if (g_strcmp0(known, tip) != 0 &&
        !((known == NULL || follow_target(held, known, tip, synced, error)) &&
          mirror_set_ref(held->mirror, mirror_branch_ref(MODE__MERGE), tip, error)))
        return NULL;
    if (!follow_branch(held, synced, error))
        return NULL;
    synced->lines = pb_new(branch_tips);
    read_tip(held, MODE__MERGE, &synced->lines->target);
    read_tip(held, MODE__DIFF, &synced->lines->diff);
    read_tip(held, MODE__BRANCH, &synced->lines->branch);
    return g_steal_pointer(&synced);
}

static gpointer
run(gconstpointer data, GError **error)
{
    const TargetRequest *request = data;
    g_autoptr(Held) held = held_open(request->repo, error);

    if (held == NULL || (request->opening && !upkeep_expire(held, request, error)))
        return NULL;
    if (request->opening && !text_is_empty(held->repo->path) &&
        !(merge_adopt_drivers(held->mirror, held->repo->path, error) &&
          ignores_adopt(mirror_folder(held->mirror), held->repo->path, error)))
        return NULL;
    return sync_lines(held, request->opening, error);
}

const JobKind sync_job = { "sync", PB_TYPE(target_request), PB_TYPE(synced), .run = run };
