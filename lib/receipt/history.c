/*
 * Reads `git log` once, and works out from it what has landed. The passes, in order:
 *
 *   1. parse each commit, and keep a receipt only if its parents and tree are the commit's own;
 *   2. check each batch: its last commit must have the tested tree, and the others must precede it;
 *   3. mark the commits that are reverted, by a receipt or by git revert's message.
 *
 * Commit messages are untrusted: anyone can write one that claims a task.
 */
#include "receipt/history.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/pb.h"
#include "base/site.h"
#include "base/text.h"
#include "git/command.h"
#include "git/mirror.h"
#include "git/source.h"
#include "receipt/receipt.h"

typedef struct {
    HistoryEntry entry;
    const char *body;
    gboolean is_octopus;
    gboolean batch_is_complete; /* the tested commit of its batch is in the history */
} HistoryCommit;

struct History {
    char *folder;
    char *log; /* git's output, cut up in place: the entries point into it */
    GStringChunk *repaired;
    GPtrArray *entries;
    GHashTable *by_commit, *by_task;
};

static void
free_commit(gpointer data)
{
    HistoryEntry *entry = data;

    g_free(entry->task);
    g_free(entry->flaw);
    pb_free(entry->receipt);
    g_free(entry);
}

static History *
history_new(const char *folder)
{
    History *history = g_new0(History, 1);

    history->folder = g_strdup(folder);
    history->repaired = g_string_chunk_new(1024);
    history->entries = g_ptr_array_new_with_free_func(free_commit);
    history->by_commit = g_hash_table_new(g_str_hash, g_str_equal);
    history->by_task = g_hash_table_new(g_str_hash, g_str_equal);
    return history;
}

void
history_free(History *history)
{
    g_hash_table_unref(history->by_task);
    g_hash_table_unref(history->by_commit);
    g_ptr_array_unref(history->entries);
    g_string_chunk_free(history->repaired);
    g_free(history->log);
    g_free(history->folder);
    g_free(history);
}

static HistoryCommit *
find(const History *history, const char *commit)
{
    return commit != NULL ? g_hash_table_lookup(history->by_commit, commit) : NULL;
}

static char *
next_line(char **rest)
{
    return *rest != NULL ? strsep(rest, "\n") : "";
}

static const char *
valid_text(History *history, const char *text)
{
    if (g_utf8_validate(text, -1, NULL))
        return text;

    g_autofree char *valid = g_utf8_make_valid(text, -1);

    return g_string_chunk_insert(history->repaired, valid);
}

/* Why the receipt is not this commit's own, or NULL. */
static const char *
mismatch(const HistoryCommit *commit, const Receipt *receipt)
{
    const HistoryEntry *entry = &commit->entry;

    if (entry->parents[1] == NULL || commit->is_octopus)
        return "it is not a merge of two commits";
    if (!g_str_equal(entry->parents[0], receipt->onto) ||
        !g_str_equal(entry->parents[1], receipt->attempt))
        return "its parents are not those on its receipt";
    return g_str_equal(entry->tree, receipt->tree) ? NULL
                                                   : "its tree is not the one on its receipt";
}

static void
read_claim(HistoryCommit *commit, const char *message)
{
    HistoryEntry *entry = &commit->entry;
    g_autoptr(GError) error = NULL;

    entry->task = receipt_claim(message);
    if (entry->task == NULL)
        return;
    entry->receipt = receipt_parse(message, &error);
    entry->flaw = g_strdup(error != NULL ? error->message : mismatch(commit, entry->receipt));
    if (entry->flaw != NULL)
        pb_clear(&entry->receipt);
}

static void
read_commit(History *history, char *record)
{
    HistoryCommit *commit = g_new0(HistoryCommit, 1);
    HistoryEntry *entry = &commit->entry;

    entry->commit = next_line(&record);
    entry->tree = next_line(&record);

    char *parents = next_line(&record);

    for (gsize i = 0; i < 2 && !text_is_empty(parents); i++)
        entry->parents[i] = strsep(&parents, " ");
    commit->is_octopus = !text_is_empty(parents);
    entry->at = g_ascii_strtoll(next_line(&record), NULL, 10) * SECOND_MS;
    entry->author = valid_text(history, next_line(&record));
    read_claim(commit, text_or(record, ""));
    entry->subject = valid_text(history, next_line(&record));
    commit->body = text_or(record, "");
    g_ptr_array_add(history->entries, commit);
    g_hash_table_insert(history->by_commit, (gpointer)entry->commit, commit);
}

static void
mark_reverted(const History *history, const char *id, const HistoryEntry *by)
{
    g_autofree char *whole = g_strndup(id, GITCMD_ID_LENGTH);
    HistoryCommit *reverted = find(history, whole);

    if (reverted != NULL)
        reverted->entry.reverted_by = by->commit;
}

/* Newest first, so that a revert that was itself reverted counts for nothing. */
static void
mark_reverts(const History *history)
{
    FOR_EACH (HistoryCommit, commit, history->entries) {
        HistoryEntry *entry = &commit->entry;

        if (entry->reverted_by != NULL)
            continue;
        if (entry->receipt != NULL)
            mark_reverted(history, entry->receipt->reverts, entry);
        for (const char *at = commit->body; (at = strstr(at, "\n" RECEIPT_REVERTS)) != NULL;) {
            at += strlen("\n" RECEIPT_REVERTS);
            mark_reverted(history, at, entry);
        }
    }
}

/* Reverting the attempt's commit, and not the merge, also undoes the task. */
static void
mark_reverted_attempts(const History *history)
{
    FOR_EACH (HistoryEntry, entry, history->entries) {
        const HistoryCommit *attempt =
            entry->receipt != NULL ? find(history, entry->parents[1]) : NULL;

        if (attempt != NULL && entry->reverted_by == NULL)
            entry->reverted_by = attempt->entry.reverted_by;
    }
}

static void
mark_batch_complete(const History *history, HistoryCommit *last)
{
    const Receipt *run = last->entry.receipt;
    HistoryCommit *commit = last;

    for (guint place = run->batch; place > 0 && commit != NULL; place--) {
        const Receipt *receipt = commit->entry.receipt;

        if (receipt == NULL || receipt->place != place || !g_str_equal(receipt->tested, run->tree))
            return;
        commit->batch_is_complete = TRUE;
        commit = find(history, commit->entry.parents[0]);
    }
}

static void
check_receipts(const History *history)
{
    FOR_EACH (HistoryCommit, commit, history->entries) {
        HistoryEntry *entry = &commit->entry;

        if (entry->receipt != NULL && entry->receipt->place == entry->receipt->batch)
            mark_batch_complete(history, commit);
    }
    FOR_EACH (HistoryCommit, commit, history->entries) {
        HistoryEntry *entry = &commit->entry;
        const HistoryCommit *before = find(history, entry->parents[0]);

        if (entry->receipt == NULL)
            continue;
        if (before != NULL && g_str_equal(before->entry.tree, entry->tree)) {
            entry->flaw = g_strdup("it changes nothing");
            pb_clear(&entry->receipt);
            continue;
        }
        if (!commit->batch_is_complete)
            entry->flaw = g_strdup("the tree that was tested for its batch is not in this history");
        if (!g_hash_table_contains(history->by_task, entry->task))
            g_hash_table_insert(history->by_task, entry->task, entry);
    }
}

static gboolean
run_git(const char *folder, const char *const *argv, const char *input, ProcessResult *out_result,
        GError **error)
{
    const ProcessSpec spec = {
        .argv = argv, .cwd = folder, .input = input, .env = ARGV("GIT_NO_REPLACE_OBJECTS=1")
    };
    g_autofree char *context = g_strconcat("cannot read the history of ", folder, NULL);

    return gitcmd_require(&spec, context, out_result, error);
}

History *
history_read(const char *folder, const char *const *revisions, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(ProcessResult) result = { 0 };

    g_strv_builder_add_many(builder, "log", "-z", "--topo-order", "--no-show-signature",
                            "--encoding=UTF-8", "--format=%H%n%T%n%P%n%ct%n%an%n%B", NULL);
    g_strv_builder_addv(builder, (const char **)revisions);
    g_strv_builder_add(builder, "--");

    g_auto(GStrv) argv = g_strv_builder_end(builder);

    if (!run_git(folder, (const char *const *)argv, NULL, &result, error))
        return NULL;

    History *history = history_new(folder);

    history->log = g_steal_pointer(&result.out);
    for (char *record = history->log, *next; record < history->log + result.out_size;
         record = next) {
        next = record + strlen(record) + 1;
        read_commit(history, record);
    }
    for (HistoryCommit *commit = history->entries->len > 0 ? history->entries->pdata[0] : NULL;
         commit != NULL; commit = find(history, commit->entry.parents[0]))
        commit->entry.first_parent = TRUE;
    check_receipts(history);
    mark_reverts(history);
    mark_reverted_attempts(history);
    return history;
}

History *
history_of_target(const RepoConfig *repo, GError **error)
{
    g_autofree char *branch = g_strconcat("refs/heads/", repo->target, NULL);

    if (!source_is_remote(repo))
        return history_read(repo->path, ARGV(branch), error);

    g_autoptr(Upstream) upstream = source_upstream(repo, error);

    if (upstream == NULL)
        return NULL;
    /* Until the first fetch, nothing is known. */
    if (!g_file_test(upstream->folder, G_FILE_TEST_IS_DIR))
        return history_new(upstream->folder);
    return history_read(upstream->folder, ARGV("--ignore-missing", upstream->tracking), error);
}

History *
history_of_deliveries(const RepoConfig *repo, GError **error)
{
    g_autofree char *mirror = site_state() != NULL ? mirror_path(repo->name) : g_strdup("");

    if (!g_file_test(mirror, G_FILE_TEST_IS_DIR))
        return history_new(mirror);

    History *history =
        history_read(mirror, ARGV("--no-walk", "--glob=" MIRROR_DELIVERED "*"), error);

    if (history != NULL)
        FOR_EACH (HistoryEntry, entry, history->entries)
            entry->first_parent = TRUE;
    return history;
}

const GPtrArray *
history_entries(const History *history)
{
    return history->entries;
}

const HistoryEntry *
history_entry(const History *history, const char *commit)
{
    return g_hash_table_lookup(history->by_commit, commit);
}

const HistoryEntry *
history_find(const History *history, const char *task)
{
    return g_hash_table_lookup(history->by_task, task);
}

/* " 2 files changed, 1 insertion(+), 3 deletions(-)" */
static void
read_counts(HistoryEntry *entry, char *line)
{
    while (line != NULL) {
        char *word;
        guint count = g_ascii_strtoull(strsep(&line, ","), &word, 10);

        if (g_str_has_prefix(word, " file"))
            entry->files = count;
        else if (g_str_has_prefix(word, " insertion"))
            entry->insertions = count;
        else if (g_str_has_prefix(word, " deletion"))
            entry->deletions = count;
    }
}

gboolean
history_measure(History *history, gint64 since_at, GError **error)
{
    g_autoptr(GString) pairs = g_string_new(NULL);
    g_auto(ProcessResult) result = { 0 };
    HistoryCommit *commit = NULL;

    FOR_EACH (HistoryEntry, entry, history->entries)
        if (entry->at + SECOND_MS > since_at && (entry->first_parent || entry->receipt != NULL))
            g_string_append_printf(pairs, "%s%s%s\n", entry->commit, entry->parents[0] ? " " : "",
                                   text_or(entry->parents[0], ""));
    if (pairs->len == 0)
        return TRUE;
    if (!run_git(history->folder, ARGV("diff-tree", "--stdin", "--root", "-r", "-M", "--shortstat"),
                 pairs->str, &result, error))
        return FALSE;
    for (char *rest = result.out; rest != NULL;) {
        char *line = next_line(&rest);

        if (*line != ' ')
            commit = find(history, line);
        else if (commit != NULL)
            read_counts(&commit->entry, line);
    }
    return TRUE;
}

HistoryStanding
history_standing(const History *history, const char *task, const char *commit,
                 const HistoryEntry **out_entry)
{
    const HistoryEntry *entry =
        text_is_empty(commit) ? history_find(history, task) : history_entry(history, commit);

    if (out_entry != NULL)
        *out_entry = entry;
    if (entry == NULL)
        return STANDING_ABSENT;
    if (entry->receipt == NULL || !g_str_equal(entry->receipt->task, task))
        return STANDING_UNPROVED;
    return entry->reverted_by != NULL ? STANDING_REVERTED : STANDING_LANDED;
}

gboolean
history_standing_at(const char *folder, const char *tip, const char *task, const char *commit,
                    HistoryStanding *out_standing, GError **error)
{
    g_autofree char *before = g_strdup_printf("^%s^1", commit);
    g_autoptr(History) history = history_read(folder, ARGV("--ignore-missing", tip, before), error);

    if (history == NULL)
        return FALSE;
    *out_standing = history_standing(history, task, commit, NULL);
    return TRUE;
}

const char *
history_standing_words(HistoryStanding standing)
{
    static const char *const words[] = {
        [STANDING_ABSENT] = "no longer on the target",
        [STANDING_UNPROVED] = "on the target without a valid receipt",
        [STANDING_REVERTED] = "reverted",
        [STANDING_LANDED] = "landed",
    };

    return words[standing];
}
