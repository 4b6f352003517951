#include "merge/filters.h"

#include "base/list.h"
#include "git/scratch.h"

/* If so, the slot has already judged every path by the very rules that hold now. */
static gboolean
has_same_rules(Mirror *mirror, const Conversion *conversion, const Attempt *attempt,
               const char *tree)
{
    g_autoptr(GPtrArray) others = g_str_equal(attempt->filters, conversion->digest)
                                      ? mirror_changes(mirror, attempt->commit, tree, NULL)
                                      : NULL;

    if (others == NULL)
        return FALSE;
    FOR_EACH (MirrorChange, change, others)
        if (conversion_is_attributes_file(change->path))
            return FALSE;
    return TRUE;
}

gboolean
filters_find_missed(Mirror *mirror, const Conversion *conversion, const Attempt *attempt,
                    const char *tree, const GPtrArray *changes, GPtrArray *unfiltered,
                    GError **error)
{
    if (has_same_rules(mirror, conversion, attempt, tree))
        return TRUE;

    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_autofree char *objects = g_build_filename(mirror_folder(mirror), "objects", NULL);
    g_autoptr(ScratchRepo) scratch =
        scratch_new(mirror_folder(mirror), ARGV(objects), conversion, error);

    FOR_EACH (MirrorChange, change, changes)
        if (mirror_entry(mirror, tree, change->path) == MIRROR_FILE)
            g_ptr_array_add(paths, change->path);

    g_autoptr(GHashTable) needed =
        scratch != NULL ? scratch_find_filters(scratch, tree, paths, error) : NULL;
    g_autoptr(GHashTable) used =
        needed != NULL ? scratch_find_filters(scratch, attempt->commit, paths, error) : NULL;

    if (used == NULL)
        return FALSE;
    FOR_EACH (char, path, paths) {
        const char *driver = g_hash_table_lookup(needed, path);

        if (driver != NULL &&
            (g_strcmp0(driver, g_hash_table_lookup(used, path)) != 0 ||
             !(conversion_is_own_lfs(driver) || g_str_equal(attempt->filters, conversion->digest))))
            g_ptr_array_add(unfiltered, path);
    }
    return TRUE;
}
