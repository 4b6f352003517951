#include "landed.h"

#include "base/list.h"
#include "base/pb.h"
#include "receipt/history.h"
#include "receipt/receipt.h"

/* Reverted work counts too: it is never done again unasked. */
static gboolean
shows(const History *history, const Brief *brief)
{
    const HistoryEntry *entry = history_find(history, brief->id);
    g_autofree char *digest = receipt_brief_digest(brief);

    return entry != NULL && g_str_equal(entry->receipt->brief, digest);
}

static gboolean
find_in(const RepoConfig *repo, const GPtrArray *unknown, GHashTable *done, GError **error)
{
    g_autoptr(History) target = NULL;
    g_autoptr(History) deliveries = NULL;

    FOR_EACH (Brief, brief, unknown) {
        if (*brief->repo != '\0' && !g_str_equal(brief->repo, repo->name))
            continue;
        if (target == NULL && ((target = history_of_target(repo, error)) == NULL ||
                               (deliveries = history_of_deliveries(repo, error)) == NULL))
            return FALSE;
        if (shows(target, brief) || shows(deliveries, brief))
            g_hash_table_add(done, brief->id);
    }
    return TRUE;
}

static void
stop_waiting_for(Brief *brief, GHashTable *done)
{
    gsize kept = 0;

    for (gsize i = 0; i < brief->n_after; i++) {
        if (g_hash_table_contains(done, brief->after[i]))
            g_free(brief->after[i]);
        else
            brief->after[kept++] = brief->after[i];
    }
    brief->n_after = kept;
    if (g_hash_table_contains(done, brief->follows))
        pb_set(&brief->follows, "");
}

GPtrArray *
landed_set_aside(const Config *config, GPtrArray *briefs, LandedIsKnown is_known, gpointer data,
                 GError **error)
{
    g_autoptr(GPtrArray) unknown = g_ptr_array_new();
    g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal);

    FOR_EACH (Brief, brief, briefs)
        if (!is_known(data, brief->id))
            g_ptr_array_add(unknown, brief);
    for (gsize i = 0; i < config->n_repos; i++)
        if (!find_in(config->repos[i], unknown, done, error))
            return NULL;

    GPtrArray *aside = g_ptr_array_new_with_free_func(pb_free);

    for (guint i = 0; i < briefs->len;) {
        Brief *brief = briefs->pdata[i];

        if (g_hash_table_contains(done, brief->id)) {
            g_ptr_array_add(aside, g_ptr_array_steal_index(briefs, i));
        } else {
            stop_waiting_for(brief, done);
            i++;
        }
    }
    return aside;
}
