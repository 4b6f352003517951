#include "slot/setup.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"
#include "sandbox/beneath.h"
#include "slot/extras.h"
#include "slot/objects.h"
#include "slot/reads.h"
#include "slot/stamp.h"
#include "slot/survey.h"
#include "slot/worktree.h"

/* It also depends on registries and on the machine, which we cannot watch. */
#define GOOD_FOR_NS (12 * HOUR_MS * 1000000)

static const char *
setup_folder(Slot *slot)
{
    return slot_path(slot, kept_folder(slot), "setup");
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
        g_autofree char *real = beneath_resolve(slot_path(slot, slot->repo->path, path));

        g_string_append_printf(key, "\n%s %" G_GINT64_FORMAT, path,
                               real != NULL ? stamp_newest(real) : 0);
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, key->str, -1);
}

static gboolean
carries_over(Slot *slot, const SetupRecord *results, const char *from, const char *to)
{
    g_autoptr(GPtrArray) changes = objects_compare(slot, from, to, NULL);

    return changes != NULL && !reads_are_affected(results, changes);
}

static gboolean
is_good_for(Slot *slot, const SetupRecord *results, const char *commit)
{
    g_autofree char *key = make_key(slot);

    return g_str_equal(results->key, key) && stamp_now() - results->made_at < GOOD_FOR_NS &&
           carries_over(slot, results, results->commit, commit);
}

SetupRecord *
setup_find(Slot *slot, const char *commit)
{
    pb_autofree SetupRecord *results = record_load(PB_TYPE(setup_record), setup_folder(slot));

    return results != NULL && is_good_for(slot, results, commit) ? g_steal_pointer(&results) : NULL;
}

gboolean
setup_restore(Slot *slot, const SetupRecord *results, gint64 sealed_at, GError **error)
{
    return kept_copy_paths(slot, (Copy){ COPY_IN, sealed_at }, setup_folder(slot),
                           results->leftovers, results->n_leftovers, error);
}

gboolean
setup_pays_on_target(Slot *slot, const SlotStart *start)
{
    if (start->target == NULL || g_str_equal(start->target, start->commit))
        return FALSE;

    pb_autofree SetupRecord *last = record_load(PB_TYPE(setup_record), setup_folder(slot));

    return last == NULL || (!is_good_for(slot, last, start->target) &&
                            carries_over(slot, last, start->target, start->commit));
}

static gboolean
note_leftovers(Slot *slot, gint64 started_at, SetupRecord *results, GError **error)
{
    SurveySpec spec = { slot->index, started_at, .note_seen = TRUE };
    g_auto(Survey) survey = { 0 };
    g_autoptr(GList) files = g_hash_table_get_keys(slot->index->files);
    g_autoptr(GList) modules = g_hash_table_get_keys(slot->index->modules);

    slot_open_up(slot);
    if (!survey_tree(slot->tree, &spec, &survey, error))
        return FALSE;
    FOR_EACH (char, path, survey.untracked)
        pb_append(results, leftovers, g_strdup(path));
    FOR_EACH (char, path, survey.touched)
        pb_append(results, leftovers, g_strdup(path));
    for (const GList *file = files; file != NULL; file = file->next)
        if (!g_hash_table_contains(survey.seen, file->data))
            pb_append(results, leftovers, g_strdup(file->data));
    for (const GList *module = modules; module != NULL; module = module->next)
        pb_append(results, leftovers, g_strdup(module->data));
    /* What it read in a submodule went unwatched, but any change to one touches a leftover. */
    return TRUE;
}

static gboolean
keep(Slot *slot, const SetupRecord *results, gint64 sealed_at, GError **error)
{
    const char *folder = setup_folder(slot);
    g_auto(Fd) lock = kept_lock_to_write(slot, error);
    Copy copy = { COPY_OUT, sealed_at };

    return lock >= 0 && files_remove(folder, error) && kept_copy_home(slot, copy, error) &&
           kept_copy_paths(slot, copy, folder, results->leftovers, results->n_leftovers, error) &&
           record_save(results, folder, error) && kept_finish(slot, error);
}

SetupRecord *
setup_run(Slot *slot, const SlotStart *start, gint64 sealed_at, SandboxResult *out_result,
          GError **error)
{
    const Index *index = worktree_index(slot, error);

    if (index == NULL)
        return NULL;

    SandboxSpec spec = {
        .command = slot->repo->setup,
        .timeout_ms = slot->config->sandbox->setup_timeout_ms,
        .watch = start->watch,
    };
    pb_autofree SetupRecord *results = pb_new(setup_record);
    g_autofree char *key = make_key(slot);
    g_autoptr(Reads) reads = reads_watch(slot->tree, index);

    pb_set(&results->key, key);
    pb_set(&results->commit, start->commit);
    results->made_at = stamp_next();
    if (!slot_run(slot, &spec, out_result, error))
        return NULL;
    reads_finish(reads, results);
    if (out_result->status != 0)
        return g_steal_pointer(&results);
    if (!note_leftovers(slot, results->made_at, results, error) ||
        (slot->on_target && !keep(slot, results, sealed_at, error)))
        return NULL;
    return g_steal_pointer(&results);
}
