#include "proof/read/line_bag.h"

#include "base/text.h"

static char *
key_of(const char *line)
{
    return g_strstrip(g_strdup(line + text_mark_length(line)));
}

GHashTable *
line_bag_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

void
line_bag_add(GHashTable *bag, const char *line)
{
    g_autofree char *key = key_of(line);
    guint *count = g_hash_table_lookup(bag, key);

    if (count == NULL) {
        count = g_new0(guint, 1);
        g_hash_table_insert(bag, g_steal_pointer(&key), count);
    }
    ++*count;
}

gboolean
line_bag_take(GHashTable *bag, const char *line)
{
    g_autofree char *key = key_of(line);
    guint *count = g_hash_table_lookup(bag, key);

    if (count == NULL || *count == 0)
        return FALSE;
    --*count;
    return TRUE;
}
