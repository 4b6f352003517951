/*
 * Tells tests that were renamed or moved from tests that are lost, in two steps. In the source, a
 * removed test gets a partner: an added test with its name or with much the same body, or one with
 * cases that has taken it in. In the results, each lost run must then be made up for by a new
 * passing run of that partner. Where we cannot see the source, the last part of the name must be
 * the same.
 */
#include "base/list.h"
#include "check/cases.h"
#include "check/formats/formats.h"
#include "proof/tests/queues.h"
#include "proof/tests/test_edits_private.h"

#include <string.h>

#define ALIKE_PERCENT 75

/* Comparing every removed test with every added one is quadratic. Past this, the rest are lost. */
#define MOST_WORDS_COMPARED 200000000

typedef struct {
    Statement *test;
    GArray *words; /* sorted hashes */
    gboolean has_cases;
} TestBody;

static int
compare_hashes(gconstpointer a, gconstpointer b)
{
    return COMPARE(*(const guint *)a, *(const guint *)b);
}

/* Punctuation is left out, since it would make any two short tests alike. */
static void
add_words(GArray *words, const SourceTokens *tokens, guint first, guint end)
{
    for (const SourceToken *at = tokens->at + first; at < tokens->at + end; at++) {
        const guint hash = g_str_hash(at->text);

        if ((token_is_word(at) || token_is_string(at)) &&
            !token_is(at, "self t testing T function async"))
            g_array_append_val(words, hash);
    }
    g_array_sort(words, compare_hashes);
}

static TestBody *
body_new(Statement *test)
{
    static GRegex *cases;
    TestBody body = { test, g_array_new(FALSE, FALSE, sizeof(guint)) };
    const gboolean in_loop = test->suite->suite != NULL && *test->suite->name == '\0';

    body.has_cases = in_loop || statement_has(test, test->first, &cases,
                                              "(?i)paramet|\\.each\\b|\\bfor\\b|#\\[(test_)?case");
    add_words(body.words, test->tokens, test->body, test->end);
    return g_memdup2(&body, sizeof body);
}

static void
body_free(gpointer data)
{
    g_array_unref(((TestBody *)data)->words);
    g_free(data);
}

/* How many of `a` are in `b`. With `reuse`, one word of `b` may stand for several. */
static guint
count_shared(const GArray *a, const GArray *b, gboolean reuse)
{
    guint shared = 0;

    for (guint i = 0, j = 0; i < a->len && j < b->len;) {
        const int order = COMPARE(g_array_index(a, guint, i), g_array_index(b, guint, j));

        shared += order == 0;
        i += order <= 0;
        j += order > 0 || (order == 0 && !reuse);
    }
    return shared;
}

static guint
likeness(const TestBody *old, const TestBody *new, gboolean merged)
{
    if (merged)
        return new->has_cases
                   ? 100 * count_shared(old->words, new->words, TRUE) / MAX(old->words->len, 1)
                   : 0;
    return new->test->partner == NULL ? 200 * count_shared(old->words, new->words, FALSE) /
                                            MAX(old->words->len + new->words->len, 1)
                                      : 0;
}

static void
pair_alike(TestEdits *edits, const GPtrArray *removed, const GPtrArray *fresh, gboolean merged)
{
    guint64 compared = 0;

    FOR_EACH (TestBody, old, removed) {
        guint best = ALIKE_PERCENT - 1;
        Statement *heir = NULL;

        for (guint i = 0;
             i < fresh->len && old->test->partner == NULL && compared < MOST_WORDS_COMPARED; i++) {
            const TestBody *new = fresh->pdata[i];
            const guint score = likeness(old, new, merged);

            compared += old->words->len + new->words->len + 1;
            heir = score > best ? new->test : heir;
            best = MAX(best, score);
        }
        if (heir == NULL)
            continue;
        old->test->partner = heir;
        heir->partner = heir->partner != NULL ? heir->partner : old->test;
        edits->merges |= merged;
    }
}

static char *
key_of(const Statement *test, gboolean by_name)
{
    GString *key = g_string_new(by_name ? test->name : NULL);

    if (!by_name)
        tokens_spell(test->tokens, test->body, test->end, key);
    return g_string_free(key, FALSE);
}

static void
pair_equal(const TestEdits *edits, gboolean by_name)
{
    g_autoptr(GHashTable) added = queues_new();

    FOR_EACH (Statement, new, edits->fresh) {
        g_autofree char *key = key_of(new, by_name);

        if (new->partner == NULL &&*key != '\0')
            queues_push(added, key, new);
    }
    FOR_EACH (Statement, old, edits->touched) {
        g_autofree char *key = key_of(old, by_name);

        if (old->partner == NULL && (old->partner = queues_pop(added, key)) != NULL)
            old->partner->partner = old;
    }
}

/*
 * A test's cases may stand in its attributes, in the loop around it, or in a table that it names.
 */
static void
add_cases(TestBody *body)
{
    const Statement *test = body->test, *suite = test->suite;

    add_words(body->words, test->tokens, test->first, test->body);
    if (suite->suite != NULL && *suite->name == '\0')
        add_words(body->words, test->tokens, suite->first,
                  ((Statement *)suite->children->pdata[0])->first);
    for (; suite != NULL; suite = suite->suite) {
        FOR_EACH (Statement, table, suite->children) {
            const guint name = table->kind == STATEMENT_DEFINITION ? g_str_hash(table->name) : 0;

            if (name != 0 && g_array_binary_search(body->words, &name, compare_hashes, NULL))
                add_words(body->words, test->tokens, table->body, table->end);
        }
    }
}

void
test_edits_follow_moves(TestEdits *edits)
{
    g_autoptr(GPtrArray) removed = g_ptr_array_new_with_free_func(body_free);
    g_autoptr(GPtrArray) fresh = g_ptr_array_new_with_free_func(body_free);

    pair_equal(edits, TRUE);
    pair_equal(edits, FALSE);
    FOR_EACH (Statement, old, edits->touched)
        if (old->partner == NULL)
            g_ptr_array_add(removed, body_new(old));
    if (removed->len == 0)
        return;
    FOR_EACH (Statement, new, edits->fresh)
        g_ptr_array_add(fresh, body_new(new));
    pair_alike(edits, removed, fresh, FALSE);
    FOR_EACH (TestBody, body, fresh)
        if (body->has_cases)
            add_cases(body);
    pair_alike(edits, removed, fresh, TRUE);
}

/* The passing runs that a change gained. Each makes up for one lost run at most. */
typedef struct {
    GHashTable *by_test; /* queues, by the name of the test function */
    GHashTable *by_leaf; /* queues, for those whose function we do not see */
    GHashTable *renames; /* the new name of each renamed file and Rust item */
} GainedRuns;

/* Where each test is a file, its name may be the path, the file's name, or its stem. */
static void
find_renamed_files(const GPtrArray *diff, GHashTable *renames)
{
    g_autoptr(GHashTable) added = queues_new();

    FOR_EACH (FileDiff, file, diff)
        if (!file->before.exists && !file->binary)
            queues_push(added, file->after.text, file->path);
    FOR_EACH (FileDiff, file, diff) {
        const char *path =
            !file->after.exists && !file->binary ? queues_pop(added, file->before.text) : NULL;

        if (path == NULL)
            continue;
        g_hash_table_insert(renames, g_strdup(file->path), g_strdup(path));
        g_hash_table_insert(renames, g_path_get_basename(file->path), g_path_get_basename(path));
        g_hash_table_insert(renames, test_file_stem(file->path), test_file_stem(path));
    }
}

static char *
first_item(const FileVersion *version, guint line, guint end)
{
    static GRegex *item;

    for (; line < end; line++) {
        g_auto(GStrv) parts = formats_match(
            formats_regex(&item, "\\b(?:fn|struct|enum|trait|type|macro_rules!) (\\w+)"),
            version->masked[line]);

        if (parts != NULL)
            return g_strdup(parts[1]);
    }
    return g_strdup("");
}

/* A doctest goes by the name of the item that it documents. */
static void
find_renamed_items(const GPtrArray *diff, GHashTable *renames)
{
    FOR_EACH (FileDiff, file, diff) {
        if (file->language != LANGUAGE_RUST)
            continue;
        FOR_EACH_HUNK (hunk, file) {
            g_hash_table_insert(renames,
                                first_item(&file->before, hunk->before_start, hunk->before_end),
                                first_item(&file->after, hunk->after_start, hunk->after_end));
        }
    }
}

/* The names of suites, and of tests with subtests. What they hold counts in their place. */
static GHashTable *
find_groups(const CheckResult *result)
{
    GHashTable *groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (gsize i = 0; i < result->n_cases; i++) {
        const char *name = result->cases[i]->name, *function = strstr(name, "::");

        for (const char *at = name; *at != '\0'; at++)
            if (strncmp(at, CASES_NESTING, strlen(CASES_NESTING)) == 0 ||
                (*at == '/' && function != NULL && at > function))
                g_hash_table_add(groups, g_strndup(name, at - name));
    }
    return groups;
}

static guint
count_runs(const TestCase *test)
{
    return test != NULL ? test->passed + test->failed : 0;
}

/* A test that is really new pays for nothing, so it is left out. */
static void
add_gain(const TestEdits *edits, GainedRuns *gains, const char *name, guint runs)
{
    g_autoptr(GPtrArray) tests = test_index_find(edits->new_index, name);
    g_autofree char *leaf = test_name_leaf(name);
    const char *key = tests->len == 0 ? leaf : NULL;

    FOR_EACH (Statement, test, tests)
        if (test->partner != NULL)
            key = test->name;
    while (key != NULL && runs-- > 0)
        queues_push(tests->len == 0 ? gains->by_leaf : gains->by_test, key, name);
}

static gboolean
take_gain(const TestEdits *edits, GainedRuns *gains, const char *name)
{
    g_autoptr(GPtrArray) tests = test_index_find(edits->old_index, name);
    g_autofree char *leaf = test_name_leaf(name);
    const char *renamed = g_hash_table_lookup(gains->renames, leaf);

    FOR_EACH (Statement, test, tests)
        if (test->partner != NULL && queues_pop(gains->by_test, test->partner->name) != NULL)
            return TRUE;
    if (tests->len == 0 && queues_pop(gains->by_leaf, leaf) != NULL)
        return TRUE;
    return renamed != NULL && queues_pop(gains->by_leaf, renamed) != NULL;
}

static gboolean
lives_on(const TestEdits *edits, GainedRuns *gains, const TestCase *was, const TestCase *now)
{
    if (was == NULL || (now != NULL && now->skipped > was->skipped))
        return FALSE;
    for (guint runs = count_runs(now); runs < count_runs(was); runs++)
        if (!take_gain(edits, gains, was->name))
            return FALSE;
    return TRUE;
}

/* A test that is gone may have had the same title as a suite that is not. */
static gboolean
is_removed(const TestEdits *edits, const char *name)
{
    g_autoptr(GPtrArray) tests = test_index_find(edits->old_index, name);

    return tests->len > 0 && ((Statement *)tests->pdata[0])->partner == NULL;
}

GPtrArray *
test_edits_really_lost(const TestEdits *edits, const GPtrArray *lost, const CheckResult *base,
                       const CheckResult *own)
{
    g_autoptr(GHashTable) old_groups = find_groups(base);
    g_autoptr(GHashTable) new_groups = find_groups(own);
    g_autoptr(GHashTable) by_test = queues_new();
    g_autoptr(GHashTable) by_leaf = queues_new();
    g_autoptr(GHashTable) renames = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    GainedRuns gains = { by_test, by_leaf, renames };
    GPtrArray *gone = g_ptr_array_new_with_free_func(g_free);

    find_renamed_files(edits->diff, renames);
    find_renamed_items(edits->diff, renames);
    for (gsize i = 0; i < own->n_cases; i++) {
        const TestCase *now = own->cases[i];
        const guint before = count_runs(check_find(base, now->name));

        if (now->passed > before && !g_hash_table_contains(new_groups, now->name))
            add_gain(edits, &gains, now->name, now->passed - before);
    }
    FOR_EACH (char, name, lost)
        if (g_hash_table_contains(old_groups, name)
                ? is_removed(edits, name)
                : !lives_on(edits, &gains, check_find(base, name), check_find(own, name)))
            g_ptr_array_add(gone, g_strdup(name));
    return gone;
}
