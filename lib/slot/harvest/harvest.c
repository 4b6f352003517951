/*
 * A run's work as one commit. It is made and packed in a sandbox, and checked on its way into the
 * mirror. None of the agent's own commits, objects or settings is taken.
 *
 *   1. gather.sh turns the agent's other branches, worktrees and stashes into patches.
 *   2. stage.sh stages the tree and the patches that fit, and commits.
 *   3. If that commit has files which need one of the user's filters, we run the filter, and
 *      restage.sh commits again. The raw commit never leaves the slot.
 *   4. If a changed file has a key, we mask it, and restage.sh commits again. So no commit with a
 *      key ever reaches the mirror, where the user could approve it or apply it.
 *
 * Every step can be repeated, since a harvest that was cut off is run again.
 */
#include "slot/private.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "process/process.h"
#include "sandbox/safepath.h"
#include "slot/files/ctime.h"
#include "slot/files/scan.h"
#include "slot/filter/forms.h"
#include "slot/filter/leaks.h"
#include "slot/harvest/aside.h"
#include "slot/harvest/scrub.h"
#include "slot/repo/objects.h"
#include "slot/repo/worktree.h"

#include <fcntl.h>
#include <string.h>

#define STATUS_NOTHING_TO_COMMIT 1
/* The tree is wiped next, and one failure may be a git that was killed. */
#define RESCUE_TRIES 3
#define MOST_PATHS_NAMED 8
#define LONGEST_PATH_NAMED 300

static const char commit_functions[] = {
#include "harvest/commit.sh.inc"
};
static const char stage_script[] = {
#include "harvest/stage.sh.inc"
};
static const char restage_script[] = {
#include "harvest/restage.sh.inc"
};
static const char module_script[] = {
#include "harvest/submodule_edits.sh.inc"
};

/*
 * Lists the outermost parts of what setup left that the run has not changed since. Returns whether
 * that is all of it.
 */
static gboolean
list_unchanged(Fd parent, const char *path, gint64 ready_at, GPtrArray *unchanged)
{
    guint listed = unchanged->len;
    struct stat file;

    if (parent < 0 || fstatat(parent, safepath_basename(path), &file, AT_SYMLINK_NOFOLLOW) != 0)
        return FALSE;

    g_auto(Fd) folder = safepath_open_folder(parent, safepath_basename(path));
    g_autoptr(GPtrArray) names = folder >= 0 ? safepath_list(folder, NULL) : g_ptr_array_new();
    gboolean whole = names != NULL && ctime_of(&file) < ready_at;

    for (guint i = 0; names != NULL && i < names->len; i++) {
        g_autofree char *inner = g_build_filename(path, names->pdata[i], NULL);

        whole &= list_unchanged(folder, inner, ready_at, unchanged);
    }
    if (whole) {
        g_ptr_array_set_size(unchanged, (int)listed);
        g_ptr_array_add(unchanged, g_strdup(path));
    }
    return whole;
}

static gboolean
write_paths(Slot *slot, const char *name, const GPtrArray *paths, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);

    FOR_EACH (char, path, paths)
        g_string_append_len(list, path, (gssize)strlen(path) + 1);

    g_autoptr(GBytes) bytes = g_bytes_new_static(list->str, list->len);

    return slot_write_bytes(slot_path(slot, slot->git, name), bytes, FALSE, error);
}

static gboolean
write_paths_to_leave_out(Slot *slot, GError **error)
{
    const SlotRecord *record = slot->record;
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

    for (gsize i = 0; i < record->n_never_harvested; i++)
        g_ptr_array_add(paths, g_strdup(record->never_harvested[i]));
    for (gsize i = 0; i < record->n_left_by_setup; i++) {
        g_auto(Fd) parent = safepath_open_parent(slot->tree, record->left_by_setup[i], FALSE);

        list_unchanged(parent, record->left_by_setup[i], record->ready_at, paths);
    }
    return write_paths(slot, "leave-out", paths, error) && aside_write_not_work(slot, paths, error);
}

/* Adds the path and the commit of each submodule in which the run has touched anything. */
static void
list_touched_modules(Slot *slot, GPtrArray *words, GPtrArray *unchanged)
{
    FOR_EACH_PAIR (path, commit, slot->index->modules) {
        g_auto(Fd) parent = safepath_open_parent(slot->tree, path, FALSE);
        g_auto(Fd) folder =
            parent >= 0 ? safepath_open_folder(parent, safepath_basename(path)) : -1;

        if (folder >= 0 && !list_unchanged(parent, path, slot->record->ready_at, unchanged)) {
            g_ptr_array_add(words, path);
            g_ptr_array_add(words, commit);
        }
    }
}

/* No commit of ours can change a submodule's files, so such edits go into it as a patch. */
static gboolean
save_module_edits(Slot *slot, GError **error)
{
    const char *pristine =
        slot_inside(slot, slot_path(slot, slot->shared, "modules"), SLOT_MODULES_AT);
    g_autoptr(GPtrArray) unchanged = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) words = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    g_autofree char *paths = NULL;

    slot->module_edits = NULL;
    if (g_hash_table_size(slot->index->modules) == 0)
        return TRUE;
    /* A retry may have taken over the last attempt's. */
    if (!files_remove(slot_path(slot, slot->tree, SLOT_MODULE_PATCH), error))
        return FALSE;
    list_touched_modules(slot, words, unchanged);
    if (words->len == 0)
        return TRUE;
    g_ptr_array_insert(words, 0, SLOT_MODULE_PATCH);
    g_ptr_array_insert(words, 1, (char *)pristine);

    SandboxSpec spec = { .command = module_script, .argv = (const char *const *)words->pdata };

    if (!write_paths(slot, "leave-out", unchanged, error) ||
        !worktree_run(slot, spec, 0, NULL, error) ||
        !g_file_get_contents(slot_path(slot, slot->git, "module-edits"), &paths, NULL, error))
        return FALSE;
    if (*g_strchomp(paths) != '\0')
        slot->module_edits = g_string_chunk_insert(slot->strings, paths);
    return TRUE;
}

const char *
slot_module_edits(const Slot *slot)
{
    return slot->module_edits;
}

/* Git would take a nested repository for a submodule, and run the commands in its config. */
static gboolean
remove_nested_repositories(Slot *slot, GError **error)
{
    g_autoptr(GHashTable) skipped = g_hash_table_new(g_str_hash, g_str_equal);
    TreeScanSpec spec = { worktree_index(slot, error), G_MAXINT64, .enter_all_but = skipped };
    g_auto(TreeScan) scan = { 0 };

    for (gsize i = 0; i < slot->record->n_never_harvested; i++)
        g_hash_table_add(skipped, slot->record->never_harvested[i]);
    slot_restore_access(slot);
    if (spec.index == NULL || !scan_tree(slot->tree, &spec, &scan, error))
        return FALSE;
    FOR_EACH_PAIR (path, commit, spec.index->modules) {
        g_autofree char *nested = g_build_filename(path, ".git", NULL);
        g_auto(Fd) parent = safepath_open_parent(slot->tree, nested, FALSE);

        if (parent >= 0 && !safepath_remove(parent, ".git", error))
            return FALSE;
    }
    return TRUE;
}

/* Runs stage.sh or restage.sh. `*out_commit` becomes NULL if nothing changed. */
static gboolean
run_commit_script(Slot *slot, const char *script, const char *gathered, const char *message,
                  char **out_commit, GError **error)
{
    g_autofree char *command = g_strconcat(commit_functions, script, NULL);
    g_autofree char *text = g_strconcat(message, text_line_end(message), NULL);
    SandboxSpec spec = { .command = command,
                         .argv = ARGV(slot->record->commit, gathered),
                         .input = text };
    int status;

    g_clear_pointer(out_commit, g_free);
    if (!worktree_run(slot, spec, STATUS_NOTHING_TO_COMMIT, &status, error))
        return FALSE;
    if (status == STATUS_NOTHING_TO_COMMIT)
        return TRUE;
    if (!g_file_get_contents(slot_path(slot, slot->git, "made"), out_commit, NULL, error))
        return FALSE;
    return objects_is_id(g_strchomp(*out_commit)) ||
           fail(error, ERROR_FAILED, "git made no commit");
}

static gboolean
clear_last_harvest(Slot *slot, GError **error)
{
    g_ptr_array_set_size(slot->left_out, 0);
    g_ptr_array_set_size(slot->refusals, 0);
    slot->leaks = NULL;
    for (const char *const *name = ARGV("index.lock", "cleaned", "kept", "masked"); *name != NULL;
         name++)
        if (!files_remove(slot_path(slot, slot->git, *name), error))
            return FALSE;
    return TRUE;
}

static gboolean
commit_raw(Slot *slot, const char *message, char **out_commit, GError **error)
{
    gboolean gathered;

    return clear_last_harvest(slot, error) && aside_gather(slot, &gathered, error) &&
           remove_nested_repositories(slot, error) &&
           worktree_exclude(slot, slot->folder, "git", error) && save_module_edits(slot, error) &&
           write_paths_to_leave_out(slot, error) &&
           run_commit_script(slot, stage_script, gathered ? ASIDE_GATHERED : "", message,
                             out_commit, error);
}

/* A list of paths that a script left in our git folder. */
static GPtrArray *
read_paths(Slot *slot, const char *name, GError **error)
{
    g_autofree char *list = NULL;
    gsize size;

    if (!g_file_get_contents(slot_path(slot, slot->git, name), &list, &size, error))
        return NULL;

    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    for (gsize at = 0; at < size; at += strlen(list + at) + 1)
        g_ptr_array_add(paths, g_strdup(list + at));
    return paths;
}

static gboolean
refuse_unencoded(Slot *slot, GError **error)
{
    g_autoptr(GPtrArray) paths = read_paths(slot, "unencoded", error);

    if (paths == NULL)
        return FALSE;
    FOR_EACH (char, path, paths)
        if (!forms_refuse(slot, path, "it is not in its working-tree-encoding", error))
            return FALSE;
    return TRUE;
}

/* Replaces `*commit` if it has a file that needs a filter. */
static gboolean
commit_filtered(Slot *slot, const char *message, char **commit, GError **error)
{
    g_autoptr(GPtrArray) changed = read_paths(slot, "changed", error);
    g_autoptr(GPtrArray) refused = g_ptr_array_new_with_free_func(g_free);
    gboolean is_raw;

    if (changed == NULL || !forms_clean(slot, *commit, changed, refused, &is_raw, error))
        return FALSE;
    return !is_raw || (write_paths(slot, "leave-out", refused, error) &&
                       run_commit_script(slot, restage_script, "", message, commit, error));
}

static const char *
describe_leaks(Slot *slot, const GPtrArray *masked, const GPtrArray *unfit)
{
    g_autofree char *kept = text_join_some(masked, MOST_PATHS_NAMED, LONGEST_PATH_NAMED);
    g_autofree char *dropped = text_join_some(unfit, MOST_PATHS_NAMED, LONGEST_PATH_NAMED);
    g_autoptr(GString) text = g_string_new(NULL);

    if (masked->len > 0)
        g_string_append_printf(text, "%s (kept with ***** in its place)", kept);
    if (unfit->len > 0)
        g_string_append_printf(text, "%s%s (not kept)", masked->len > 0 ? " and " : "", dropped);
    return g_string_chunk_insert(slot->strings, text->str);
}

const char *
slot_leaks(const Slot *slot)
{
    return slot->leaks;
}

/* Replaces `*commit` if it has a file with a key. */
static gboolean
commit_without_keys(Slot *slot, const char *message, char **commit, GError **error)
{
    g_autoptr(GPtrArray) changed = read_paths(slot, "changed", error);
    g_autoptr(GPtrArray) masked = g_ptr_array_new();
    g_autoptr(GPtrArray) unfit = g_ptr_array_new();

    if (changed == NULL || !leaks_sort_new_keys(slot, error))
        return FALSE;
    if (slot->keys->len > 0)
        scrub_files(slot, changed, masked, unfit);
    if (masked->len + unfit->len == 0)
        return TRUE;
    slot->leaks = describe_leaks(slot, masked, unfit);
    return write_paths(slot, "masked", masked, error) &&
           write_paths(slot, "leave-out", unfit, error) &&
           run_commit_script(slot, restage_script, "", message, commit, error);
}

/* Says whose fault it is, where git's words or the disk tell. */
static gboolean
classify_error(const Slot *slot, const GError *cause, GError **error)
{
    ErrorCode code = cause->domain == NIGHTSHIFT_ERROR ? (ErrorCode)cause->code : ERROR_FAILED;

    if (slot_disk_is_full(slot, cause->message))
        code = ERROR_UNAVAILABLE;
    else if (g_regex_match_simple("invalid path|fsck error|failed to encode|BOM is", cause->message,
                                  0, 0))
        code = ERROR_INVALID;
    return fail(error, code, "cannot save the work: %s", cause->message);
}

gboolean
slot_harvest(Slot *slot, const char *ref, const char *message, char **out_commit, GError **error)
{
    const char *pack = slot_path(slot, slot->git, "work.pack");
    g_autofree char *commit = NULL;
    g_autoptr(GError) cause = NULL;

    g_assert(slot->record != NULL);
    if (!commit_raw(slot, message, &commit, &cause) || !refuse_unencoded(slot, &cause) ||
        (commit != NULL && !commit_filtered(slot, message, &commit, &cause)) ||
        (commit != NULL && !commit_without_keys(slot, message, &commit, &cause)) ||
        !aside_keep(slot, ref, &cause) ||
        (commit != NULL && !objects_receive(slot, pack, commit, ref, &cause)))
        return classify_error(slot, cause, error);
    files_remove(pack, NULL);
    if (!text_is_empty(slot->record->rescue_ref)) {
        pb_set(&slot->record->rescue_ref, NULL);
        record_save(slot->record, slot->folder, NULL); /* Without one, the slot is rebuilt. */
    }
    *out_commit = g_steal_pointer(&commit);
    return TRUE;
}

gboolean
slot_needs_rescue(const Slot *slot)
{
    return record_has_unsaved_work(slot->folder);
}

gboolean
harvest_rescue(Slot *slot, GError **error)
{
    if (slot->record == NULL || text_is_empty(slot->record->rescue_ref))
        return TRUE;

    g_autofree char *ref = g_strdup(slot->record->rescue_ref);
    g_autofree char *commit = NULL;

    for (gsize i = 0; i < slot->record->n_secrets; i++)
        g_ptr_array_add(slot->secrets, g_strdup(slot->record->secrets[i]));
    for (guint tries = 0; tries < RESCUE_TRIES; tries++) {
        g_autoptr(GError) cause = NULL;

        if (slot_repository(slot, slot->record->commit, &cause) != NULL &&
            slot_harvest(slot, ref, "Save the work of a run that was cut off", &commit, &cause)) {
            aside_write_note(slot, ref, NULL);
            return TRUE;
        }
        if (error_is(cause, ERROR_UNAVAILABLE)) /* That will pass, and the work can wait for it. */
            return fail(error, ERROR_UNAVAILABLE, "%s", cause->message);
        g_message("%s: %s", ref, cause->message);
        if (tries + 1 == RESCUE_TRIES)
            aside_write_note(slot, ref, cause->message);
    }
    return TRUE;
}
