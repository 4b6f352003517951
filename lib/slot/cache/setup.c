#include "slot/cache/setup.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"
#include "sandbox/safepath.h"
#include "slot/cache/setup_inputs.h"
#include "slot/files/ctime.h"
#include "slot/files/scan.h"
#include "slot/hosts.h"
#include "slot/repo/objects.h"
#include "slot/repo/worktree.h"
#include "slot/reset/extras.h"

/* It also depends on registries and on the machine, which we cannot watch. */
#define LONGEST_REUSE_NS (12 * HOUR_MS * 1000000)

static const char *
setup_folder(Slot *slot)
{
    return slot_path(slot, cache_folder(slot), "setup");
}

/* Whatever setup is given, other than the commit. */
static char *
make_key(Slot *slot)
{
    const SandboxConfig *sandbox = slot->config->sandbox;
    g_autofree char *settings = pb_digest(sandbox);
    g_autoptr(GPtrArray) copies = extras_list_copies(slot);
    g_autoptr(GString) key = g_string_new(NULL);

    g_string_printf(key, "%s\n%s\n%s\n%s", slot->repo->setup, settings, slot->tree_at,
                    text_or(g_getenv("PATH"), ""));
    for (gsize i = 0; i < sandbox->n_env; i++)
        g_string_append_printf(key, "\n%s", text_or(g_getenv(sandbox->env[i]), ""));
    FOR_EACH (char, path, copies) {
        g_autofree char *real = safepath_resolve(slot_path(slot, slot->repo->path, path));

        g_string_append_printf(key, "\n%s %" G_GINT64_FORMAT, path,
                               real != NULL ? ctime_newest(real) : 0);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, key->str, -1);
}

static gboolean
inputs_are_unchanged(Slot *slot, const SetupRecord *results, const char *from, const char *to)
{
    g_autoptr(GPtrArray) changes = objects_compare(slot, from, to, NULL);

    return changes != NULL && !setup_inputs_changed(results, changes);
}

static gboolean
is_good_for(Slot *slot, const SetupRecord *results, const char *commit)
{
    g_autofree char *key = make_key(slot);

    return g_str_equal(results->key, key) && ctime_now() - results->made_at < LONGEST_REUSE_NS &&
           inputs_are_unchanged(slot, results, results->commit, commit);
}

SetupRecord *
setup_find(Slot *slot, const char *commit)
{
    pb_autofree SetupRecord *results = record_load(PB_TYPE(setup_record), setup_folder(slot));

    return results != NULL && is_good_for(slot, results, commit) ? g_steal_pointer(&results) : NULL;
}

gboolean
setup_restore(Slot *slot, const SetupRecord *results, gint64 clean_at, GError **error)
{
    return cache_copy_paths(slot, (CopyOptions){ COPY_IN, clean_at }, setup_folder(slot),
                            results->outputs, results->n_outputs, error);
}

gboolean
setup_should_run_on_target(Slot *slot, const SlotStart *start)
{
    if (start->target == NULL || g_str_equal(start->target, start->commit))
        return FALSE;

    pb_autofree SetupRecord *last = record_load(PB_TYPE(setup_record), setup_folder(slot));

    return last == NULL || (!is_good_for(slot, last, start->target) &&
                            inputs_are_unchanged(slot, last, start->target, start->commit));
}

static gboolean
list_outputs(Slot *slot, gint64 started_at, SetupRecord *results, GError **error)
{
    TreeScanSpec spec = { slot->index, started_at, .note_seen = TRUE };
    g_auto(TreeScan) scan = { 0 };

    slot_restore_access(slot);
    if (!scan_tree(slot->tree, &spec, &scan, error))
        return FALSE;
    FOR_EACH (char, path, scan.untracked)
        pb_append(results, outputs, g_strdup(path));
    FOR_EACH (char, path, scan.touched)
        pb_append(results, outputs, g_strdup(path));
    FOR_EACH_PAIR (file, inode, slot->index->files)
        if (!g_hash_table_contains(scan.seen, file))
            pb_append(results, outputs, g_strdup(file));
    /* Reads inside submodules are not watched. As outputs, any change to one reruns setup. */
    FOR_EACH_PAIR (module, commit, slot->index->modules)
        pb_append(results, outputs, g_strdup(module));
    return TRUE;
}

static gboolean
save_outputs(Slot *slot, const SetupRecord *results, gint64 clean_at, GError **error)
{
    const char *folder = setup_folder(slot);
    g_auto(Fd) lock = cache_lock_to_write(slot, error);
    CopyOptions copy = { COPY_OUT, clean_at };

    return lock >= 0 && files_remove(folder, error) && cache_copy_home(slot, copy, error) &&
           cache_copy_paths(slot, copy, folder, results->outputs, results->n_outputs, error) &&
           record_save(results, folder, error) && cache_finish_write(slot, error);
}

SetupRecord *
setup_run(Slot *slot, const SlotStart *start, gint64 clean_at, SandboxResult *out_result,
          GError **error)
{
    const SlotIndex *index = worktree_index(slot, error);

    if (index == NULL)
        return NULL;

    SandboxSpec spec = {
        .command = slot->repo->setup,
        .timeout_ms = slot->config->sandbox->setup_timeout_ms,
        .watch = start->watch,
    };
    pb_autofree SetupRecord *results = pb_new(setup_record);
    g_autofree char *key = make_key(slot);
    g_autoptr(SetupInputs) inputs = setup_inputs_watch(slot->tree, index);

    pb_set(&results->key, key);
    pb_set(&results->commit, start->commit);
    results->made_at = ctime_next();
    if (!slot_run_learning(slot, &spec, out_result, error))
        return NULL;
    setup_inputs_finish(inputs, results);
    if (out_result->status != 0) {
        slot_find_wanted_ports(slot, &spec, out_result, NULL);
        return g_steal_pointer(&results);
    }
    if (!list_outputs(slot, results->made_at, results, error) ||
        (slot->on_target && !save_outputs(slot, results, clean_at, error)))
        return NULL;
    return g_steal_pointer(&results);
}
