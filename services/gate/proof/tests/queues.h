/* A table of queues by string, for matching the items of two lists one to one. */
#pragma once

#include <glib.h>

static inline GHashTable *
queues_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_queue_free);
}

static inline void
queues_push(GHashTable *queues, const char *key, gconstpointer item)
{
    if (!g_hash_table_contains(queues, key))
        g_hash_table_insert(queues, g_strdup(key), g_queue_new());
    g_queue_push_tail(g_hash_table_lookup(queues, key), (gpointer)item);
}

/* Takes the first item under `key`; NULL if there is none. */
static inline gpointer
queues_pop(GHashTable *queues, const char *key)
{
    GQueue *queue = g_hash_table_lookup(queues, key);

    return queue != NULL ? g_queue_pop_head(queue) : NULL;
}
