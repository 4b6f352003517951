/*
 * Turns whatever the last run left in a slot into a clean, prepared copy of a commit.
 *
 * It is incremental. The slot's record says when the tree was last clean, so any file with a later
 * ctime has been touched. Touched and untracked files are removed, git checks out the commit, and
 * the results of `setup` are restored from the cache or made by running it.
 *
 * The record is removed first and saved last. If a reset is interrupted, or the incremental way
 * fails, the slot is wiped and built from nothing.
 */
#include "slot/private.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "process/process.h"
#include "sandbox/safepath.h"
#include "slot/cache/setup.h"
#include "slot/files/ctime.h"
#include "slot/files/scan.h"
#include "slot/filter/forms.h"
#include "slot/repo/worktree.h"
#include "slot/reset/extras.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    Slot *slot;
    const SlotStart *start;
    gint64 clean_at;    /* by the last reset; 0 for an empty slot */
    char *conversion;   /* forms_digest() of the files that the tree has */
    SetupRecord *setup; /* its results, kept or new */
    GPtrArray *copies;
} SlotReset;

static void
reset_clear(SlotReset *reset)
{
    g_free(reset->conversion);
    pb_free(reset->setup);
    g_clear_pointer(&reset->copies, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SlotReset, reset_clear)

static gboolean
may_run_setup(const Slot *slot, const SlotStart *start)
{
    return !start->skip_setup && !text_is_empty(slot->repo->setup);
}

static gboolean
wipe(Slot *slot, GError **error)
{
    g_clear_pointer(&slot->index, index_free);
    return record_remove(slot->folder, error) && files_remove(slot->git, error) &&
           files_remove(slot->forms, error) && files_remove(slot->home, error) &&
           files_remove(slot->tree, error) && files_make_folder(slot->tree, error);
}

/* Whether a later copy will repair this path, which is faster than removing it first. */
static gboolean
will_be_restored(const SlotReset *reset, const char *path)
{
    if (reset->setup != NULL)
        return text_among(path, reset->setup->outputs, reset->setup->n_outputs);
    return text_among(path, (char **)reset->copies->pdata, reset->copies->len);
}

static gboolean
remove_from_tree(const Slot *slot, const char *path, GError **error)
{
    g_auto(Fd) parent = safepath_open_parent(slot->tree, path, FALSE);

    return parent >= 0 ? safepath_remove(parent, safepath_basename(path), error)
                       : fail_errno(error, "cannot remove %s", path);
}

static void
list_copies(SlotReset *reset, const SlotIndex *index)
{
    g_clear_pointer(&reset->copies, g_ptr_array_unref);
    reset->copies = extras_untracked_copies(reset->slot, index);
}

/* Removes untracked files, and touched ones if asked: git then rewrites them without comparing. */
static gboolean
remove_stale(SlotReset *reset, gboolean touched_too, gboolean *out_spared, GError **error)
{
    TreeScanSpec spec = { worktree_index(reset->slot, error), reset->clean_at };
    g_auto(TreeScan) scan = { 0 };

    if (spec.index == NULL || !scan_tree(reset->slot->tree, &spec, &scan, error))
        return FALSE;
    list_copies(reset, spec.index);
    *out_spared = g_hash_table_size(spec.index->modules) > 0;
    FOR_EACH (char, path, scan.untracked) {
        if (will_be_restored(reset, path))
            *out_spared = TRUE;
        else if (!remove_from_tree(reset->slot, path, error))
            return FALSE;
    }
    FOR_EACH (char, path, scan.touched)
        if (touched_too && !remove_from_tree(reset->slot, path, error))
            return FALSE;
    return TRUE;
}

/* Git does not rewrite a file because its attributes or the user's settings have changed. */
static gboolean
convert_files(SlotReset *reset, GError **error)
{
    if (worktree_index(reset->slot, error) == NULL)
        return FALSE;

    g_autofree char *digest = forms_digest(reset->slot);

    if (text_set(&reset->conversion, digest) && reset->clean_at != 0)
        return fail(error, ERROR_FAILED, "git's attributes or settings have changed");
    return forms_smudge(reset->slot, reset->start->commit, error);
}

/* A path that was spared under the old commit may not belong under the new, so scan again. */
static gboolean
clean_and_check_out(SlotReset *reset, GError **error)
{
    Slot *slot = reset->slot;
    gboolean spared = FALSE;

    g_clear_pointer(&slot->index, index_free); /* A harvest has changed it. */
    slot_restore_access(slot);
    return (reset->clean_at == 0 ? wipe(slot, error) : remove_stale(reset, TRUE, &spared, error)) &&
           extras_gather_lfs(slot, reset->start, error) &&
           worktree_check_out(slot, reset->start->commit, error) && convert_files(reset, error) &&
           (!spared || remove_stale(reset, FALSE, &spared, error)) &&
           worktree_write_dot_git(slot, reset->start, error);
}

/* Everything short of running `setup`. */
static gboolean
restore(SlotReset *reset, GError **error)
{
    Slot *slot = reset->slot;
    g_auto(Fd) lock = cache_lock_to_read(slot, error);

    if (lock < 0)
        return FALSE;
    g_clear_pointer(&reset->setup, pb_free);
    if (!text_is_empty(slot->repo->setup))
        reset->setup = setup_find(slot, reset->start->commit);
    if (!clean_and_check_out(reset, error) || worktree_index(slot, error) == NULL ||
        !cache_copy_home(slot, (CopyOptions){ COPY_IN, reset->clean_at }, error))
        return FALSE;
    list_copies(reset, slot->index);
    if (reset->setup != NULL)
        return setup_restore(slot, reset->setup, reset->clean_at, error);
    return extras_fill_modules(slot, reset->start, reset->clean_at, error) &&
           extras_copy(slot, reset->copies, reset->clean_at, error);
}

static gboolean
restore_or_rebuild(SlotReset *reset, GError **error)
{
    g_autoptr(GError) cause = NULL;

    if (reset->clean_at == 0)
        return restore(reset, error);
    if (restore(reset, &cause))
        return TRUE;
    g_message("rebuilding %s: %s", reset->slot->folder, cause->message);
    reset->clean_at = 0;
    return restore(reset, error);
}

/* Tools write in these folders as they run, so a change there is not the agent's work. */
static gboolean
is_tools_folder(Slot *slot, const char *path)
{
    static const char *const marks[] = { "pyvenv.cfg", "CACHEDIR.TAG", "CMakeCache.txt",
                                         "PKG-INFO" };

    for (gsize i = 0; i < G_N_ELEMENTS(marks); i++)
        if (g_file_test(slot_path(slot, slot_path(slot, slot->tree, path), marks[i]),
                        G_FILE_TEST_EXISTS))
            return TRUE;
    return g_strv_contains(ARGV("node_modules", ".pnpm-store", "__pycache__"),
                           safepath_basename(path));
}

static gboolean
is_in_tree(const Slot *slot, const char *path)
{
    g_auto(Fd) parent = safepath_open_parent(slot->tree, path, FALSE);

    return parent >= 0 &&
           faccessat(parent, safepath_basename(path), F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static void
note_extras(const SlotReset *reset, SlotRecord *record)
{
    FOR_EACH (char, path, reset->copies)
        pb_append(record, never_harvested, g_strdup(path));
    for (gsize i = 0; reset->setup != NULL && i < reset->setup->n_outputs; i++) {
        const char *path = reset->setup->outputs[i];

        if (g_hash_table_contains(reset->slot->index->modules, path))
            continue;
        if (is_tools_folder(reset->slot, path) || !is_in_tree(reset->slot, path))
            pb_append(record, never_harvested, g_strdup(path));
        else
            pb_append(record, left_by_setup, g_strdup(path));
    }
    if (record->n_left_by_setup > 0 || reset->copies->len > 0 ||
        g_hash_table_size(reset->slot->index->modules) > 0)
        record->ready_at = ctime_next();
}

/* One reset, from removing the record to saving the new one. */
static gboolean
reset_to(Slot *slot, const SlotStart *start, SandboxResult *out_setup, GError **error)
{
    gboolean is_trusted = slot->record != NULL && slot->record->clean_at <= ctime_now();
    g_auto(SlotReset) reset = { slot, start, is_trusted ? slot->record->clean_at : 0 };
    pb_autofree SlotRecord *record = pb_new(slot_record);

    *out_setup = (SandboxResult){ 0 };
    reset.conversion = g_strdup(is_trusted ? slot->record->conversion : NULL);
    g_clear_pointer(&slot->record, pb_free);
    slot->commit = g_string_chunk_insert_const(slot->strings, start->commit);
    slot->on_target = g_strcmp0(start->commit, start->target) == 0;
    if (!record_remove(slot->folder, error) || !restore_or_rebuild(&reset, error))
        return FALSE;
    record->clean_at = ctime_now();
    if (may_run_setup(slot, start) && reset.setup == NULL &&
        (reset.setup = setup_run(slot, start, record->clean_at, out_setup, error)) == NULL)
        return FALSE;
    pb_set(&record->commit, start->commit);
    pb_set(&record->conversion, reset.conversion);
    FOR_EACH (char, secret, slot->secrets)
        pb_append(record, secrets, g_strdup(secret));
    pb_set(&record->rescue_ref, out_setup->status == 0 ? start->rescue_ref : NULL);
    note_extras(&reset, record);
    slot->record = g_steal_pointer(&record);
    /* A setup that has broken the tree's .git has not broken the slot. */
    worktree_exclude(slot, slot->tree, ".git", NULL);
    return record_save(slot->record, slot->folder, error);
}

static gboolean
prepare(Slot *slot, const SlotStart *start, SandboxResult *out_setup, GError **error)
{
    SlotStart on_target = { start->target, start->target, .watch = start->watch };

    if (may_run_setup(slot, start) && setup_should_run_on_target(slot, start)) {
        if (!reset_to(slot, &on_target, out_setup, error))
            return FALSE;
        if (out_setup->end == SANDBOX_STOPPED)
            return TRUE;
    }
    return reset_to(slot, start, out_setup, error);
}

gboolean
slot_reset(Slot *slot, const SlotStart *start, SandboxResult *out_setup, GError **error)
{
    g_autoptr(GError) cause = NULL;

    slot->target = g_string_chunk_insert(slot->strings, text_or(start->target, start->commit));
    g_clear_pointer(&slot->conversion, conversion_free);
    if (slot->record == NULL)
        slot->record = record_load(PB_TYPE(slot_record), slot->folder);
    if (slot_repository(slot, start->commit, error) == NULL ||
        (start->target != NULL && slot_repository(slot, start->target, error) == NULL) ||
        (slot->conversion = conversion_read(slot->repo->path, slot->repository, error)) == NULL ||
        !harvest_rescue(slot, error) ||
        (!start->skip_setup && !extras_check_runner(slot, start->commit, error)))
        return FALSE;
    if (prepare(slot, start, out_setup, &cause))
        return TRUE;

    gboolean is_temporary =
        error_is(cause, ERROR_UNAVAILABLE) || slot_disk_is_full(slot, cause->message);

    g_clear_pointer(&slot->record, pb_free);
    wipe(slot, NULL); /* A partial copy is useless, and the disk may be full. */
    return fail(error, is_temporary ? ERROR_UNAVAILABLE : ERROR_FAILED,
                "cannot prepare a working copy: %s", cause->message);
}
