#include "slot/repo/index.h"

#include "base/error.h"

#include <string.h>

/* See gitformat-index(5). */
enum { VERSION_AT = 4, COUNT_AT = 8, HEADER_SIZE = 12 };
enum { INODE_AT = 20, MODE_AT = 24, ID_AT = 40, ID_SIZE = 20, PATH_AT = 62, ENTRY_ALIGNMENT = 8 };
#define GITLINK_MODE 0160000

static guint32
number_at(const char *at)
{
    guint32 number;

    memcpy(&number, at, sizeof number);
    return GUINT32_FROM_BE(number);
}

static char *
id_of(const char *entry)
{
    GString *hex = g_string_new(NULL);

    for (int i = 0; i < ID_SIZE; i++)
        g_string_append_printf(hex, "%02x", (guint8)entry[ID_AT + i]);
    return g_string_free(hex, FALSE);
}

static void
add_entry(SlotIndex *index, char *entry)
{
    char *path = entry + PATH_AT;
    g_autofree char *folder = g_strdup(path);

    if (number_at(entry + MODE_AT) == GITLINK_MODE)
        g_hash_table_insert(index->modules, path, id_of(entry));
    else
        g_hash_table_insert(index->files, path, GUINT_TO_POINTER(number_at(entry + INODE_AT)));
    for (char *slash; (slash = strrchr(folder, '/')) != NULL;) {
        *slash = '\0';
        if (g_hash_table_contains(index->folders, folder))
            break;
        g_hash_table_add(index->folders, g_strdup(folder));
    }
}

static gboolean
parse(SlotIndex *index, gsize size)
{
    if (size < HEADER_SIZE || !g_str_has_prefix(index->data, "DIRC") ||
        number_at(index->data + VERSION_AT) != 2)
        return FALSE;

    gsize at = HEADER_SIZE;

    for (guint32 left = number_at(index->data + COUNT_AT); left > 0; left--) {
        if (at + PATH_AT >= size)
            return FALSE;
        add_entry(index, index->data + at);
        at += (PATH_AT + strlen(index->data + at + PATH_AT) + ENTRY_ALIGNMENT) / ENTRY_ALIGNMENT *
              ENTRY_ALIGNMENT;
    }
    return at + ID_SIZE <= size;
}

SlotIndex *
index_load(const char *path, GError **error)
{
    g_autoptr(SlotIndex) index = g_new0(SlotIndex, 1);
    gsize size;

    index->files = g_hash_table_new(g_str_hash, g_str_equal);
    index->folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    index->modules = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    if (!g_file_get_contents(path, &index->data, &size, error))
        return NULL;
    if (!parse(index, size)) {
        fail(error, ERROR_FAILED, "%s is damaged", path);
        return NULL;
    }
    return g_steal_pointer(&index);
}

void
index_free(SlotIndex *index)
{
    g_hash_table_unref(index->files);
    g_hash_table_unref(index->folders);
    g_hash_table_unref(index->modules);
    g_free(index->data);
    g_free(index);
}
