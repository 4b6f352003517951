#include "task/order.h"

#include "base/error.h"
#include "base/text.h"

typedef struct {
    GHashTable *given; /* id → Brief */
    OrderLookup earlier;
    gpointer data;
} Briefs;

/* A brief on the path being walked, and how many of its predecessors have been taken. */
typedef struct {
    const Brief *brief;
    gsize taken;
} Visit;

static const Brief *
find(const Briefs *briefs, const char *id)
{
    const Brief *brief = g_hash_table_lookup(briefs->given, id);

    return brief == NULL && briefs->earlier != NULL ? briefs->earlier(briefs->data, id) : brief;
}

static gboolean
check_names(const Briefs *briefs, const Brief *brief, GError **error)
{
    for (gsize i = 0; i < brief->n_after; i++) {
        if (find(briefs, brief->after[i]) != NULL)
            continue;

        g_autofree const char **ids =
            (const char **)g_hash_table_get_keys_as_array(briefs->given, NULL);
        const char *meant = text_closest(brief->after[i], ids);
        g_autofree char *hint = meant != NULL && !g_str_equal(meant, brief->id)
                                    ? g_strdup_printf("; did you mean '%s'?", meant)
                                    : g_strdup("");

        return fail(error, ERROR_INVALID, "%s: `after` names the unknown task '%s'%s",
                    text_or(brief->source, brief->id), brief->after[i], hint);
    }
    return TRUE;
}

static gboolean
refuse_circle(const GArray *path, const Brief *again, GError **error)
{
    g_autoptr(GString) circle = g_string_new(NULL);

    for (guint i = 0; i < path->len; i++) {
        const Brief *brief = g_array_index(path, Visit, i).brief;

        if (brief == again || circle->len > 0)
            g_string_append_printf(circle, "%s → ", brief->id);
    }
    return fail(error, ERROR_INVALID, "%s: `after` is circular: %s%s",
                text_or(again->source, again->id), circle->str, again->id);
}

/* Depth first, without recursion: a checklist is one chain, as long as the list. */
static gboolean
check_circles(const Briefs *briefs, const Brief *start, GHashTable *seen, GHashTable *cleared,
              GError **error)
{
    g_autoptr(GArray) path = g_array_new(FALSE, FALSE, sizeof(Visit));

    g_hash_table_add(seen, (gpointer)start);
    g_array_append_val(path, ((Visit){ start, 0 }));
    while (path->len > 0) {
        Visit *visit = &g_array_index(path, Visit, path->len - 1);
        const Brief *brief = visit->brief;
        gsize i = visit->taken++;

        if (i > brief->n_after) {
            g_hash_table_add(cleared, (gpointer)brief);
            g_array_set_size(path, path->len - 1);
            continue;
        }

        const char *id = i < brief->n_after ? brief->after[i] : brief->follows;
        const Brief *next = text_is_empty(id) ? NULL : find(briefs, id);

        if (next == NULL || g_hash_table_contains(cleared, next))
            continue;
        if (!g_hash_table_add(seen, (gpointer)next))
            return refuse_circle(path, next, error);
        g_array_append_val(path, ((Visit){ next, 0 }));
    }
    return TRUE;
}

gboolean
order_check(Brief *const *briefs, gsize count, OrderLookup earlier, gpointer data, GError **error)
{
    g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) cleared = g_hash_table_new(NULL, NULL);
    const Briefs all = { given, earlier, data };

    for (gsize i = 0; i < count; i++) {
        const Brief *twin = g_hash_table_lookup(given, briefs[i]->id);

        if (twin != NULL)
            return fail(error, ERROR_INVALID, "%s and %s both have the id '%s'", twin->source,
                        briefs[i]->source, twin->id);
        g_hash_table_insert(given, briefs[i]->id, briefs[i]);
    }
    for (gsize i = 0; i < count; i++)
        if (!check_names(&all, briefs[i], error) ||
            !check_circles(&all, briefs[i], seen, cleared, error))
            return FALSE;
    return TRUE;
}
