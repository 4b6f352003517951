#include "reword.h"

#include "base/list.h"
#include "task/task.h"

gboolean
reword_is_item(const Brief *brief)
{
    gboolean is_item;

    g_free(brief_file(brief, &is_item));
    return is_item;
}

/* Names an item's place by the item before it, so that adding lines above does not change it. */
static char *
position_of(const Brief *item)
{
    g_autofree char *file = brief_file(item, NULL);

    return *item->follows != '\0' ? g_strconcat(file, "\n", item->follows, NULL)
                                  : g_strdup(item->source);
}

GHashTable *
reword_match(Brief *const *briefs, gsize count, GPtrArray *unfinished, OrderLookup earlier,
             gpointer data)
{
    g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) known_files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) new_at = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GHashTable *matches = g_hash_table_new(g_str_hash, g_str_equal);

    for (gsize i = 0; i < count; i++) {
        Brief *brief = briefs[i];
        const Brief *had = earlier(data, brief->id);

        g_hash_table_add(given, brief->id);
        if (reword_is_item(brief) && had != NULL) {
            g_hash_table_add(known_files, brief_file(brief, NULL));
        } else if (reword_is_item(brief)) {
            g_hash_table_insert(new_at, g_strdup(brief->source), brief->id);
            g_hash_table_insert(new_at, position_of(brief), brief->id);
        }
    }
    FOR_EACH (Task, task, unfinished) {
        if (task->started || !reword_is_item(task->brief) || g_hash_table_contains(given, task->id))
            continue;

        g_autofree char *file = brief_file(task->brief, NULL);
        g_autofree char *position = position_of(task->brief);
        char *successor = g_hash_table_lookup(new_at, position);

        if (successor == NULL)
            successor = g_hash_table_lookup(new_at, task->brief->source);
        if (successor != NULL && g_hash_table_contains(known_files, file))
            g_hash_table_insert(matches, task->id, successor);
    }
    return matches;
}
