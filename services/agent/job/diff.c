#include "job/diff.h"

#include "base/error.h"
#include "base/text.h"
#include "git/command.h"
#include "git/glob.h"
#include "receipt/patch.h"

#include <string.h>

#define MOST_PATHS_NAMED 20

static GStrv
list_paths(Slot *slot, const Attempt *attempt, GError **error)
{
    const char *folder = slot_repository(slot, attempt->commit, error);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_auto(ProcessResult) listed = { 0 };

    if (folder == NULL ||
        !gitcmd_run(&(ProcessSpec){ .argv = ARGV("diff-tree", "-r", "-z", "--name-only",
                                                 attempt->onto, attempt->commit),
                                    .cwd = folder },
                    &listed, error))
        return NULL;
    if (listed.status != 0) {
        fail(error, ERROR_FAILED, "cannot list what %s changes: %s", attempt->commit, listed.err);
        return NULL;
    }
    for (gsize at = 0; at < listed.out_size; at += strlen(listed.out + at) + 1)
        g_strv_builder_add(paths, listed.out + at);
    return g_strv_builder_end(paths);
}

static GBytes *
read_patch(Slot *slot, const Attempt *attempt, PatchForm form, GError **error)
{
    const char *folder = slot_repository(slot, attempt->commit, error);

    return folder != NULL ? patch_of_attempt(folder, attempt, form, error) : NULL;
}

gboolean
diff_read(const LaneContext *lane, AttemptDiff *diff, GError **error)
{
    const Task *task = lane->order->task;
    const gboolean reviews = lane->order->run->role == RUN__ROLE__REVIEW;

    if (task == NULL || task->attempt == NULL || lane->order->run->role == RUN__ROLE__RESEARCH)
        return TRUE;

    g_autoptr(GBytes) patch =
        read_patch(lane->slot, task->attempt, PATCH_TO_READ, reviews ? error : NULL);
    g_autoptr(GBytes) to_apply =
        reviews ? NULL : read_patch(lane->slot, task->attempt, PATCH_TO_APPLY, NULL);

    /* The attempt may have been pruned. A worker can do without it, but a reviewer cannot. */
    if (patch == NULL || (!reviews && to_apply == NULL))
        return !reviews;
    if (reviews && (diff->paths = list_paths(lane->slot, task->attempt, error)) == NULL)
        return FALSE;

    g_autofree char *text = g_utf8_make_valid(text_or(g_bytes_get_data(patch, NULL), ""),
                                              (gssize)g_bytes_get_size(patch));

    diff->size = strlen(text);
    diff->patch = diff->size <= (gsize)lane->agent->diff_bytes ? g_strdup(text) : NULL;
    diff->file_at = slot_file_at(lane->slot, EXCHANGE_PATCH);
    return slot_put(lane->slot, EXCHANGE_PATCH, reviews ? text : g_bytes_get_data(to_apply, NULL),
                    error);
}

void
diff_clear(AttemptDiff *diff)
{
    g_free(diff->patch);
    g_strfreev(diff->paths);
}

gboolean
diff_find_out_of_scope(const LaneContext *lane, const Attempt *attempt, char **out_message,
                       GError **error)
{
    const Brief *brief = lane->order->task->brief;

    *out_message = NULL;
    if (brief->n_scope == 0)
        return TRUE;

    g_auto(GStrv) paths = list_paths(lane->slot, attempt, error);
    g_autoptr(GString) text = g_string_new("it changed paths outside its scope:");
    guint count = 0;

    for (char **path = paths; path != NULL && *path != NULL; path++)
        if (!glob_any_matches(brief->scope, brief->n_scope, *path) && count++ < MOST_PATHS_NAMED)
            g_string_append_printf(text, "%s %s", count > 1 ? "," : "", *path);
    if (count > MOST_PATHS_NAMED)
        g_string_append_printf(text, " and %u more", count - MOST_PATHS_NAMED);
    if (count > 0)
        *out_message = text_printable(text->str);
    return paths != NULL;
}
