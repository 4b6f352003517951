#include "diff_view.h"

#include "base/list.h"
#include "base/text.h"
#include "git/patches.h"
#include "source/paths.h"
#include "task/evidence.h"

#include <string.h>

#define LARGEST_SHOWN (1024 * 1024)
/* What is sent unasked, of one file and of all, so that a phone has the first answer soon. */
#define LARGEST_UNASKED (64 * 1024)
#define MOST_UNASKED (1024 * 1024)

typedef enum { FILE_FLAGGED, FILE_PLAIN, FILE_GENERATED, FILE_GROUPS } FileGroup;

/* A subject may go on after the path, with a line or a script's name. */
static gboolean
is_about(const Objection *objection, const char *path)
{
    return path != NULL && g_str_has_prefix(objection->subject, path) &&
           strchr(": ", objection->subject[strlen(path)]) != NULL;
}

/* An objection about a test names no file, so every edit to existing tests or settings counts. */
static gboolean
needs_approval(const Proof *proof, const FilePatch *file)
{
    const PathKind kind = path_kind(text_or(file->old_path, file->path));
    const gboolean changes_tests =
        kind == PATH_RUNNER_SETTINGS || (kind == PATH_TEST && file->old_mode != 0);

    for (gsize i = 0; proof != NULL && i < proof->n_objections; i++) {
        const Objection *objection = proof->objections[i];
        const gboolean is_of_test = objection->kind == OBJECTION__KIND__OLD_TEST ||
                                    objection->kind == OBJECTION__KIND__LOST_TEST;

        if ((is_of_test && changes_tests) || is_about(objection, file->path) ||
            is_about(objection, file->old_path))
            return TRUE;
    }
    return FALSE;
}

static FileGroup
group_of(const Proof *proof, const FilePatch *file)
{
    if (needs_approval(proof, file))
        return FILE_FLAGGED;
    return path_is_generated(file->path) ? FILE_GENERATED : FILE_PLAIN;
}

/* `room` is what may still be sent unasked; NULL if this file is to come whole. */
static json_t *
file_view(const FilePatch *file, FileGroup group, gsize *room)
{
    const gsize length = file->hunks != NULL ? strlen(file->hunks) : 0;
    const gboolean is_shown = file->hunks != NULL && length <= LARGEST_SHOWN;
    const gboolean is_sent =
        is_shown &&
        (room == NULL || (group == FILE_PLAIN && length <= MIN(*room, LARGEST_UNASKED)));
    g_autofree char *size = g_format_size(file->size);

    if (is_sent && room != NULL)
        *room -= length;
    return json_pack("{so so si si si si ss ss sb sb ss?}", "path", json_text(file->path),
                     "old_path", json_text(file->old_path), "old_mode", file->old_mode, "mode",
                     file->mode, "added", file->added, "removed", file->removed, "size", size,
                     "unshown",
                     is_shown          ? ""
                     : file->is_binary ? "binary"
                                       : "very large",
                     "flagged", group == FILE_FLAGGED, "generated", group == FILE_GENERATED,
                     "hunks", is_sent ? file->hunks : NULL);
}

json_t *
diff_view(const GPtrArray *files, const Task *task, const char *attempt, const char *only_path)
{
    const Proof *proof = task_proof(task);
    json_t *groups[FILE_GROUPS] = { json_array(), json_array(), json_array() };
    gsize room = MOST_UNASKED;

    if (proof != NULL && !g_str_equal(proof->attempt, attempt))
        proof = NULL;
    FOR_EACH (FilePatch, file, files) {
        if (!text_is_empty(only_path) && !g_str_equal(file->path, only_path))
            continue;

        const FileGroup group = group_of(proof, file);
        const gboolean whole = group == FILE_FLAGGED || !text_is_empty(only_path);

        json_array_append_new(groups[group], file_view(file, group, whole ? NULL : &room));
    }
    for (FileGroup group = FILE_PLAIN; group < FILE_GROUPS; group++) {
        json_array_extend(groups[FILE_FLAGGED], groups[group]);
        json_decref(groups[group]);
    }
    return groups[FILE_FLAGGED];
}
