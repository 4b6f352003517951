#include "known_red.h"

#include "base/clock.h"
#include "base/text.h"
#include "store/tasks.h"

#define MOST_PER_CHECK 1000
#define MESSAGE_WIDTH 200
#define FLAKE_MEMORY_MS (14 * DAY_MS)

static char *
id_of(const char *repo, const char *check, const char *test)
{
    return g_strjoin("/", repo, check, test, NULL);
}

static void
drop(Txn *txn, const KnownRed *red)
{
    g_autofree char *id = id_of(red->repo, red->check, red->test);

    txn_delete(txn, known_red, id);
}

/* Name → message. If the list of failures is incomplete, the check as a whole is listed, as "". */
static GHashTable *
failures_in(const CheckResult *result, KnownRed__Kind kind)
{
    GHashTable *failures = g_hash_table_new(g_str_hash, g_str_equal);

    if (result->green)
        return failures;
    if (!result->complete && kind != KNOWN_RED__KIND__FLAKY) {
        g_hash_table_insert(failures, "", result->summary);
        return failures;
    }
    for (gsize i = 0; i < result->n_cases && g_hash_table_size(failures) < MOST_PER_CHECK; i++)
        if (result->cases[i]->failed > 0)
            g_hash_table_insert(failures, result->cases[i]->name, result->cases[i]->message);
    return failures;
}

static void
put(Txn *txn, KnownRed entry)
{
    g_autofree char *id = id_of(entry.repo, entry.check, entry.test);
    g_autofree char *message = text_one_line(entry.message, MESSAGE_WIDTH);

    entry.message = message;
    entry.seen_at = txn_now(txn);
    txn_put(txn, id, &entry);
}

void
known_red_write(Txn *txn, const char *repo, KnownRed__Kind kind, const CheckResult *result)
{
    const GPtrArray *listed = txn_all(txn, known_red);
    g_autoptr(GHashTable) failures = failures_in(result, kind);
    const gboolean shows_all = result->green || result->complete;
    KnownRed entry = KNOWN_RED__INIT;
    GHashTableIter each;

    FOR_EACH (KnownRed, red, listed) {
        if (!g_str_equal(red->repo, repo) || !g_str_equal(red->check, result->check) ||
            kind == KNOWN_RED__KIND__FLAKY)
            continue;
        /* A flake that fails on the target is still a flake. */
        if (red->kind == kind || red->kind == KNOWN_RED__KIND__FLAKY) {
            if (!g_hash_table_remove(failures, red->test) && shows_all && red->kind == kind)
                drop(txn, red);
        }
    }
    entry.repo = (char *)repo;
    entry.check = result->check;
    entry.kind = kind;
    g_hash_table_iter_init(&each, failures);
    while (g_hash_table_iter_next(&each, (gpointer *)&entry.test, (gpointer *)&entry.message))
        put(txn, entry);
}

void
known_red_recall_flakes(RepoGate *gate, Txn *txn)
{
    const GPtrArray *listed = txn_all(txn, known_red);

    FOR_EACH (KnownRed, red, listed)
        if (red->kind == KNOWN_RED__KIND__FLAKY && g_str_equal(red->repo, gate->name))
            search_note_flaky(gate->search, red->check, red->test);
}

static const char *
find_fix_task(const KnownRed *red, const GPtrArray *tasks)
{
    FOR_EACH (Task, task, tasks)
        if (tasks_brief_names_red(task->brief, red))
            return task->id;
    return "";
}

static gboolean
is_obsolete(const RepoGate *gate, const KnownRed *red, gint64 now)
{
    if (red->kind == KNOWN_RED__KIND__FLAKY && now - red->seen_at > FLAKE_MEMORY_MS)
        return TRUE;
    for (gsize i = 0; i < gate->repo->n_checks; i++)
        if (g_str_equal(gate->repo->checks[i]->name, red->check))
            return red->kind == KNOWN_RED__KIND__TIME_BOMB && gate->repo->checks[i]->future_ms == 0;
    return !g_str_equal(red->check, CI_CHECK);
}

gboolean
known_red_tidy(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const RepoGate *gate = data;
    const GPtrArray *listed = txn_all(txn, known_red);
    g_autoptr(GPtrArray) tasks = listed->len > 0 ? tasks_in_any(txn, STATES_UNFINISHED) : NULL;

    FOR_EACH (KnownRed, red, listed) {
        if (!g_str_equal(red->repo, gate->name))
            continue;

        g_autofree char *id = id_of(red->repo, red->check, red->test);
        const char *fix_task = find_fix_task(red, tasks);

        if (is_obsolete(gate, red, txn_now(txn)))
            drop(txn, red);
        else if (!g_str_equal(fix_task, red->fix_task))
            pb_set(&((KnownRed *)txn_put(txn, id, red))->fix_task, fix_task);
    }
    return TRUE;
}
