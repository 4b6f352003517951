#include "job/change.h"

#include "base/error.h"
#include "base/text.h"
#include "git/command.h"
#include "git/glob.h"
#include "receipt/patch.h"

#include <string.h>

#define MOST_STRAYS_NAMED 20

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

static char *
as_text(GBytes *patch)
{
    return g_utf8_make_valid(text_or(g_bytes_get_data(patch, NULL), ""),
                             (gssize)g_bytes_get_size(patch));
}

static gboolean
show(const Bench *bench, Change *change, const char *text, const char *file, GError **error)
{
    change->size = strlen(text);
    change->patch = change->size <= (gsize)bench->agent->diff_bytes ? g_strdup(text) : NULL;
    change->file_at = slot_file_at(bench->slot, BENCH_PATCH);
    return slot_put(bench->slot, BENCH_PATCH, file, error);
}

static gboolean
read_for_review(const Bench *bench, const Attempt *attempt, Change *change, GError **error)
{
    g_autoptr(GBytes) patch = read_patch(bench->slot, attempt, PATCH_TO_READ, error);
    g_autofree char *text = patch != NULL ? as_text(patch) : NULL;

    change->paths = text != NULL ? list_paths(bench->slot, attempt, error) : NULL;
    return change->paths != NULL && show(bench, change, text, text, error);
}

static gboolean
read_for_retry(const Bench *bench, const Attempt *attempt, Change *change, GError **error)
{
    g_autoptr(GBytes) patch = read_patch(bench->slot, attempt, PATCH_TO_READ, NULL);
    g_autoptr(GBytes) whole = read_patch(bench->slot, attempt, PATCH_TO_APPLY, NULL);

    if (patch == NULL || whole == NULL) /* It is past its retention, and work can go on without. */
        return TRUE;

    g_autofree char *text = as_text(patch);

    return show(bench, change, text, g_bytes_get_data(whole, NULL), error);
}

gboolean
change_read(const Bench *bench, Change *out_change, GError **error)
{
    const Task *task = bench->order->task;
    const Run__Role role = bench->order->run->role;

    if (task == NULL || task->attempt == NULL || role == RUN__ROLE__RESEARCH)
        return TRUE;
    return role == RUN__ROLE__REVIEW ? read_for_review(bench, task->attempt, out_change, error)
                                     : read_for_retry(bench, task->attempt, out_change, error);
}

void
change_clear(Change *change)
{
    g_free(change->patch);
    g_strfreev(change->paths);
}

gboolean
change_find_strays(const Bench *bench, const Attempt *attempt, char **out_strays, GError **error)
{
    const Brief *brief = bench->order->task->brief;

    *out_strays = NULL;
    if (brief->n_scope == 0)
        return TRUE;

    g_auto(GStrv) paths = list_paths(bench->slot, attempt, error);
    g_autoptr(GString) text = g_string_new("it changed paths outside its scope:");
    guint count = 0;

    for (char **path = paths; path != NULL && *path != NULL; path++)
        if (!glob_any_matches(brief->scope, brief->n_scope, *path) && count++ < MOST_STRAYS_NAMED)
            g_string_append_printf(text, "%s %s", count > 1 ? "," : "", *path);
    if (count > MOST_STRAYS_NAMED)
        g_string_append_printf(text, " and %u more", count - MOST_STRAYS_NAMED);
    if (count > 0)
        *out_strays = text_printable(text->str);
    return paths != NULL;
}
