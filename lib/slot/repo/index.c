#include "slot/repo/index.h"

#include "base/error.h"
#include "git/conversion.h"

#include <git2.h>
#include <string.h>

static void
add_entry(SlotIndex *index, const git_index_entry *entry)
{
    char *path = (char *)entry->path;
    g_autofree char *folder = g_strdup(path);

    if (entry->mode == GIT_FILEMODE_COMMIT)
        g_hash_table_insert(index->modules, path, g_strdup(git_oid_tostr_s(&entry->id)));
    else
        g_hash_table_insert(index->files, path, GUINT_TO_POINTER(entry->ino));
    if (conversion_is_attributes_file(path))
        g_string_append_printf(index->attributes, "%s %s\n", git_oid_tostr_s(&entry->id), path);
    for (char *slash; (slash = strrchr(folder, '/')) != NULL;) {
        *slash = '\0';
        if (g_hash_table_contains(index->folders, folder))
            break;
        g_hash_table_add(index->folders, g_strdup(folder));
    }
}

SlotIndex *
index_load(const char *path, GError **error)
{
    git_index *parsed;

    git_libgit2_init(); /* Only the first call does any work. */
    /* libgit2 takes a missing file for an empty index, which would make every file untracked. */
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR) || git_index_open(&parsed, path) != 0) {
        fail(error, ERROR_FAILED, "%s is damaged", path);
        return NULL;
    }

    SlotIndex *index = g_new(SlotIndex, 1);

    index->parsed = parsed;
    index->attributes = g_string_new(NULL);
    index->files = g_hash_table_new(g_str_hash, g_str_equal);
    index->folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    index->modules = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    for (gsize i = 0; i < git_index_entrycount(parsed); i++)
        add_entry(index, git_index_get_byindex(parsed, i));
    return index;
}

void
index_free(SlotIndex *index)
{
    g_hash_table_unref(index->files);
    g_hash_table_unref(index->folders);
    g_hash_table_unref(index->modules);
    g_string_free(index->attributes, TRUE);
    git_index_free(index->parsed);
    g_free(index);
}
