/*
 * An id comes from a few words or a file's name, so two unrelated briefs can ask for the same one:
 * two checklists may each say "Update the README". A brief therefore has several possible ids. It
 * takes the one whose task or receipt is its own, and otherwise the first that is free. The ids
 * depend only on the brief, so adding it again finds the same task.
 *
 * A task is a brief's own if both come from the same file. Across files the text must be equal, and
 * for an item the file must be the same list: renamed, or in another checkout.
 */
#include "send/identity.h"

#include "base/list.h"
#include "base/text.h"
#include "receipt/history.h"
#include "receipt/receipt.h"
#include "task/evidence.h"
#include "task/ids.h"
#include "task/lifecycle.h"
#include "userfile.h"

/* The briefs of one file, which are next to each other in the command. */
typedef struct {
    Brief *const *briefs;
    guint count;
} BriefFile;

typedef struct {
    Txn *txn;
    const RepoConfig *repo;
    BriefFile file;       /* that of the brief in hand */
    GHashTable *receipts; /* id → GPtrArray of Receipt; NULL until git has been read */
    GHashTable *chosen;   /* the id that a brief came with → the one that it gets */
    GHashTable *taken;    /* the set of the ids that briefs came with or got */
} IdSearch;

char *
identity_real_file(const Brief *brief)
{
    g_autofree char *path = brief_file(brief, NULL);

    return path != NULL && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? userfile_real(path, NULL)
                                                                     : NULL;
}

/* Briefs without a file, such as sentences, count as having the same one. */
static gboolean
share_path(const Brief *one, const Brief *other)
{
    g_autofree char *a = brief_file(one, NULL), *b = brief_file(other, NULL);

    return g_strcmp0(a, b) == 0;
}

static gboolean
share_file(const Brief *one, const Brief *other)
{
    if (share_path(one, other))
        return TRUE;

    g_autofree char *a = identity_real_file(one), *b = identity_real_file(other);

    return a != NULL && g_strcmp0(a, b) == 0;
}

/* The headings and items above an item. The prose among them may be edited freely. */
static char *
headings_of(const Brief *item)
{
    g_auto(GStrv) lines =
        g_strsplit(text_or(strstr(item->text, "\n" BRIEF_CONTEXT_LEAD), ""), "\n", -1);
    GString *headings = g_string_new(NULL);

    for (char **line = lines; *line != NULL; line++)
        if (g_str_has_prefix(*line, "## "))
            g_string_append(headings, *line);
    return g_string_free(headings, FALSE);
}

static gboolean
share_headings(const Brief *one, const Brief *other)
{
    g_autofree char *a = headings_of(one), *b = headings_of(other);

    return g_str_equal(a, b);
}

/* The last resort, which no brief from another file or under other headings asks for. */
static char *
id_of_last_resort(const Brief *brief)
{
    g_autofree char *file = brief_file(brief, NULL), *headings = headings_of(brief);
    g_autofree char *place = g_strconcat(text_or(file, brief->source), "\n", headings, NULL);
    g_autofree char *words =
        brief->n_other_ids > 0 ? id_from_words(brief->title) : g_strdup(brief->id);
    g_autofree char *id = id_with_digest(words, place);

    return id_from_name(id);
}

static GStrv
possible_ids(const Brief *brief)
{
    g_autofree char *last = id_of_last_resort(brief);

    if (brief->n_other_ids > 0)
        return g_strdupv((char *[]){ brief->id, brief->other_ids[0], last, NULL });
    return g_strdupv((char *[]){ brief->id, last, NULL });
}

/* Whether the file in hand begins with an item that was added from the file of `earlier`. */
static gboolean
continues_list(const IdSearch *search, const Brief *earlier)
{
    const Brief *first = search->file.briefs[0];
    g_auto(GStrv) ids = possible_ids(first);

    for (char **id = ids; *id != NULL; id++) {
        const Task *task = txn_get(search->txn, task, *id);

        if (task != NULL && share_path(task->brief, earlier) &&
            g_str_equal(task->brief->text, first->text))
            return TRUE;
    }
    return FALSE;
}

/*
 * The file has been used again for a new list: other headings, and only new items beside this one.
 */
static gboolean
is_in_new_list(const IdSearch *search, const Brief *earlier, const Brief *brief)
{
    gboolean is_new = search->file.count > 1 && !share_headings(earlier, brief);

    for (guint i = 0; is_new && i < search->file.count; i++) {
        const Brief *other = search->file.briefs[i];

        is_new = other == brief || txn_get(search->txn, task, other->id) == NULL;
    }
    return is_new;
}

static gboolean
is_its_task(const IdSearch *search, const Task *task, const Brief *brief)
{
    const Brief *earlier = task->brief;

    if (task_needs_no_agent(task))
        return FALSE;
    if (share_file(earlier, brief))
        return !task->started || !is_in_new_list(search, earlier, brief);
    if (!g_str_equal(earlier->text, brief->text) || !g_str_equal(earlier->repo, brief->repo))
        return FALSE;

    g_autofree char *theirs = receipt_list_digest(earlier, search->repo);
    g_autofree char *ours = receipt_list_digest(brief, search->repo);
    g_autofree char *old_file = identity_real_file(earlier);

    if (*theirs == '\0' || *ours == '\0')
        return g_str_equal(theirs, ours);
    return (old_file == NULL || g_str_equal(theirs, ours)) && continues_list(search, earlier);
}

/* Whether `id` has a receipt with this brief's text, from `list` or from an unrecorded one. */
static gboolean
has_receipt(const IdSearch *search, const char *id, const Brief *brief, const char *list)
{
    const GPtrArray *receipts = g_hash_table_lookup(search->receipts, id);
    g_autofree char *digest = receipts != NULL ? receipt_brief_digest(brief) : NULL;

    for (guint i = 0; receipts != NULL && i < receipts->len; i++) {
        const Receipt *receipt = receipts->pdata[i];

        if (g_str_equal(receipt->brief, digest) &&
            (list == NULL || *receipt->list == '\0' || g_str_equal(receipt->list, list)))
            return TRUE;
    }
    return FALSE;
}

/* Reverted work counts too, so that it is not done again unless the user asks. */
static gboolean
is_in_history(const IdSearch *search, const char *id, const Brief *brief)
{
    const Brief *first = search->file.briefs[0];
    g_autofree char *list = receipt_list_digest(brief, search->repo);
    /* A list that has been renamed begins with an item that is known from its old name. */
    const gboolean is_known_list = has_receipt(search, first->id, first, NULL);

    return txn_get(search->txn, task, id) == NULL &&
           has_receipt(search, id, brief, is_known_list ? NULL : list);
}

static void
note_receipts(GHashTable *receipts, const History *history)
{
    const GPtrArray *entries = history_entries(history);

    FOR_EACH (HistoryEntry, entry, entries) {
        if (entry->receipt == NULL)
            continue;
        if (!g_hash_table_contains(receipts, entry->task))
            g_hash_table_insert(receipts, g_strdup(entry->task),
                                g_ptr_array_new_with_free_func(pb_free));
        g_ptr_array_add(g_hash_table_lookup(receipts, entry->task), pb_copy(entry->receipt));
    }
}

static gboolean
read_receipts(IdSearch *search, GError **error)
{
    g_autoptr(History) target = history_of_target(search->repo, error);
    g_autoptr(History) deliveries = target ? history_of_deliveries(search->repo, error) : NULL;

    if (deliveries == NULL)
        return FALSE;
    search->receipts =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    note_receipts(search->receipts, target);
    note_receipts(search->receipts, deliveries);
    return TRUE;
}

static gboolean
is_free(const IdSearch *search, const char *id, const Brief *brief)
{
    const Task *task = txn_get(search->txn, task, id);
    const gboolean came_with_it = g_strcmp0(id, brief->id) == 0;

    if (!came_with_it && g_hash_table_contains(search->taken, id))
        return FALSE;
    /* Whether other text may replace a task that has not started is for the board to say. */
    if (task != NULL)
        return came_with_it && lifecycle_can_replace(task, brief) &&
               !g_str_equal(task->brief->text, brief->text);
    return brief->n_other_ids == 0 || !g_hash_table_contains(search->receipts, id);
}

static gboolean
choose(IdSearch *search, const Brief *brief, const char *id)
{
    g_hash_table_insert(search->chosen, g_strdup(brief->id), g_strdup(id));
    g_hash_table_add(search->taken, g_strdup(id));
    return TRUE;
}

static gboolean
has_fixed_id(const Brief *brief)
{
    return *brief->commit != '\0' || *brief->reverts != '\0';
}

/* Of several lists that one file has held, the one under the same headings comes first. */
static const Task *
find_task(const IdSearch *search, const Brief *brief, char **ids)
{
    const Task *found = NULL;

    for (; *ids != NULL; ids++) {
        const Task *task = txn_get(search->txn, task, *ids);

        if (task == NULL || !(has_fixed_id(brief) || is_its_task(search, task, brief)))
            continue;
        if (share_headings(task->brief, brief))
            return task;
        found = found != NULL ? found : task;
    }
    return found;
}

/* Git runs only if some brief is not a task yet. */
static gboolean
identify(IdSearch *search, const Brief *brief, Command *command, GError **error)
{
    g_auto(GStrv) ids =
        has_fixed_id(brief) ? g_strdupv((char *[]){ brief->id, NULL }) : possible_ids(brief);
    const Task *task = find_task(search, brief, ids);
    char **id;

    if (task != NULL)
        return choose(search, brief, task->id);
    if (search->receipts == NULL && !read_receipts(search, error))
        return FALSE;
    for (id = ids; *id != NULL; id++) {
        if (is_in_history(search, *id, brief)) {
            pb_append(command, in_history, g_strdup(*id));
            return choose(search, brief, *id);
        }
    }
    for (id = ids; id[1] != NULL && !is_free(search, *id, brief);)
        id++;
    return choose(search, brief, *id);
}

static BriefFile
file_from(const GPtrArray *briefs, guint start)
{
    BriefFile file = { (Brief *const *)briefs->pdata + start, 1 };

    while (start + file.count < briefs->len && share_path(file.briefs[0], file.briefs[file.count]))
        file.count++;
    return file;
}

static gboolean
identify_in_repo(IdSearch search, const GPtrArray *briefs, Command *command, GError **error)
{
    gboolean ok = TRUE;

    for (guint start = 0; ok && start < briefs->len; start += search.file.count) {
        search.file = file_from(briefs, start);
        for (guint i = 0; ok && i < search.file.count; i++)
            if (g_str_equal(search.file.briefs[i]->repo, search.repo->name))
                ok = identify(&search, search.file.briefs[i], command, error);
    }
    g_clear_pointer(&search.receipts, g_hash_table_unref);
    return ok;
}

static void
rename_id(GHashTable *chosen, char **id)
{
    const char *new_id = g_hash_table_lookup(chosen, *id);

    if (new_id != NULL)
        pb_set(id, new_id);
}

gboolean
identity_resolve(Txn *txn, const Config *config, const GPtrArray *briefs, Command *command,
                 GError **error)
{
    g_autoptr(GHashTable) chosen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    FOR_EACH (Brief, brief, briefs)
        g_hash_table_add(taken, g_strdup(brief->id));
    for (gsize i = 0; i < config->n_repos; i++)
        if (!identify_in_repo((IdSearch){ txn, config->repos[i], .chosen = chosen, .taken = taken },
                              briefs, command, error))
            return FALSE;
    FOR_EACH (Brief, brief, briefs) {
        rename_id(chosen, &brief->id);
        rename_id(chosen, &brief->follows);
        for (gsize i = 0; i < brief->n_after; i++)
            rename_id(chosen, &brief->after[i]);
        while (brief->n_other_ids > 0)
            g_free(brief->other_ids[--brief->n_other_ids]);
    }
    return TRUE;
}
