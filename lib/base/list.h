/* Walking and sorting lists. */
#pragma once

#include <glib.h>

/* FOR_EACH (Task, task, tasks) walks a GPtrArray. `break` and `continue` work as usual. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH(Type, item, array)                                                                \
    for (Type * item, **item##_at = (Type **)(array)->pdata;                                       \
         (array)->len > 0 && item##_at < (Type **)(array)->pdata + (array)->len &&                 \
         (item = *item##_at, TRUE);                                                                \
         item##_at++)

/* FOR_EACH_PAIR (key, value, table) walks a GHashTable. It declares both as gpointer. */
#define FOR_EACH_PAIR(key, value, table)                                                           \
    for (GHashTableIter key##_at,                                                                  \
         *key##_once = (g_hash_table_iter_init(&key##_at, table), &key##_at);                      \
         key##_once != NULL; key##_once = NULL)                                                    \
        for (gpointer key, value; g_hash_table_iter_next(&key##_at, &key, &value);)
/* NOLINTEND(bugprone-macro-parentheses) */

/* -1, 0 or 1, for sorting by numbers whose difference may not fit an int. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
