#include "proof/mix.h"

#include "base/list.h"

GPtrArray *
mix_old_tests(const GPtrArray *diff)
{
    GPtrArray *edits = tree_edits_new();

    FOR_EACH (FileDiff, file, diff)
        if (file->kind == PATH_TEST || mix_changes_settings(diff, file))
            tree_edits_add(edits, file->path, NULL);
    return edits;
}

GPtrArray *
mix_new_tests(const GPtrArray *diff)
{
    GPtrArray *edits = tree_edits_new();

    FOR_EACH (FileDiff, file, diff)
        if (file->kind == PATH_CODE)
            tree_edits_add(edits, file->path, NULL);
    return edits;
}

gboolean
mix_changes_settings(const GPtrArray *diff G_GNUC_UNUSED, const FileDiff *file)
{
    return file->kind == PATH_RUNNER_SETTINGS;
}
