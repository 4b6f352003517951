/*
 * Compares the two sides of a test file statement by statement, so that neither layout nor the way
 * in which a diff happens to align lines matters. In each block, statements pair up by their code,
 * and then by their name. An edited or removed test touches only itself. Anything else that is
 * edited or removed may touch every test, and so may an addition, unless it is known to be
 * harmless.
 */
#include "base/list.h"
#include "proof/tests/queues.h"
#include "proof/tests/test_edits_private.h"

#include <string.h>

typedef struct {
    TestEdits *edits;
    const TestSource *before, *after;
    GHashTable *imported; /* the names that the new side imports */
} FileComparison;

static void
pair_by(const Statement *before, const Statement *after, gboolean by_name)
{
    g_autoptr(GHashTable) waiting = queues_new();

    FOR_EACH (Statement, old, before->children)
        if (old->partner == NULL && !(by_name && old->kind == STATEMENT_IMPORT))
            queues_push(waiting, by_name ? old->name : old->code, old);
    FOR_EACH (Statement, new, after->children) {
        Statement *old =
            new->partner == NULL ? queues_pop(waiting, by_name ? new->name : new->code) : NULL;

        if (old != NULL && old->kind == new->kind) {
            old->partner = new;
            new->partner = old;
        }
    }
}

/* As in `calc.add = fake`, which outlasts the test that does it. */
static gboolean
assigns_to_import(const FileComparison *comparison, const Statement *statement)
{
    const SourceToken *at = statement->tokens->at;

    for (guint i = statement->body; i < statement->end; i++) {
        guint next = i + 1;

        if (!token_is(&at[i], "global globalThis process") &&
            !g_hash_table_contains(comparison->imported, at[i].text))
            continue;
        if (i > 0 && !at[i].starts_line && token_is(&at[i - 1], ". :")) /* a member, or a type */
            continue;
        while (next + 2 < statement->end && token_is(&at[next], ". ["))
            next = tokens_skip(statement->tokens, next + token_is(&at[next], "."), statement->end);
        if (next > i + 1 && token_is(&at[next], "=") && !token_is(&at[next + 1], "= >"))
            return TRUE;
    }
    return FALSE;
}

/* A variable's value is computed as the file loads, before any test runs. */
static gboolean
acts_on_loading(const Statement *definition)
{
    static GRegex *variable, *effect;

    return statement_has(definition, definition->body, &variable,
                         "^(:[^=\\n]*|[\\w.*]+\\s*)?=(?!\\s*(async\\b|function\\b|lambda\\b|(\\([^("
                         ")]*\\)|\\w+)\\s*=>))") &&
           statement_has(definition, definition->body, &effect,
                         "(?i)\\b(patch|mock|stub|spy|set|put|exec|eval|reload|assign|define|"
                         "register|install|update|start)\\w*\\s*[(.]|\\}\\s*\\(\\)|^=\\s*[\\w.]+("
                         "\\[.*\\])?\\s*=[^=>]");
}

/* Whether an added statement, in a block that was there before, takes a name that is in use. */
static gboolean
shadows(const FileComparison *comparison, const Statement *added, GHashTable *siblings)
{
    if (added->titled || *added->name == '\0')
        return FALSE;
    /* Each gtest suite has names of its own, and the compiler refuses a true duplicate. */
    if (added->kind == STATEMENT_TEST)
        return added->file->language != LANGUAGE_C && g_hash_table_contains(siblings, added->name);
    return g_hash_table_contains(comparison->before->words, added->name);
}

static gboolean
inherits_tests(const Statement *suite)
{
    static GRegex *bases;

    return suite->suite != NULL && statement_has(suite, suite->body, &bases,
                                                 "^(\\((?!\\s*([\\w.]*TestCase|object)?\\s*\\))|("
                                                 "extends|implements)\\s(?!TestCase\\s*\\{))");
}

static gboolean
is_harmless(const FileComparison *comparison, const Statement *added)
{
    static GRegex *only;

    switch (added->kind) {
    case STATEMENT_HOOK:
        return added->suite->partner == NULL;
    case STATEMENT_DEFINITION:
        return !acts_on_loading(added) && !assigns_to_import(comparison, added);
    case STATEMENT_TEST:
    case STATEMENT_SUITE:
        return !statement_has(added, added->first, &only, "^(\\w+\\.only|fit|fdescribe)\\b") &&
               !assigns_to_import(comparison, added);
    default:
        return added->kind != STATEMENT_OTHER;
    }
}

static void
note_added(const FileComparison *comparison, Statement *added)
{
    comparison->edits->touches_any |= !is_harmless(comparison, added);
    if (added->kind == STATEMENT_TEST)
        g_ptr_array_add(comparison->edits->fresh, added);
    FOR_EACH (Statement, child, added->children)
        note_added(comparison, child);
}

static void
note_removed(TestEdits *edits, Statement *removed)
{
    if (removed->kind == STATEMENT_TEST)
        g_ptr_array_add(edits->touched, removed);
    else if (removed->kind != STATEMENT_SUITE && removed->kind != STATEMENT_INERT)
        edits->touches_any = TRUE;
    FOR_EACH (Statement, child, removed->children)
        note_removed(edits, child);
}

/* Whether tokens `first` up to `end` name a new test, and do not leave the function. */
static gboolean
calls_new_test(const FileComparison *comparison, guint first, guint end)
{
    gboolean calls = FALSE;

    for (const SourceToken *at = comparison->after->tokens->at + first; first < end;
         first++, at++) {
        if (token_is(at, "return exit _exit goto if while #"))
            return FALSE;
        calls |= (g_str_has_prefix(at->text, "test") ||
                  g_hash_table_contains(comparison->after->registered, at->text)) &&
                 !g_hash_table_contains(comparison->before->words, at->text);
    }
    return calls;
}

/* A test in plain C comes with a line in main(), or in a table, that runs it. */
static gboolean
only_registers_tests(const FileComparison *comparison, const Statement *new)
{
    g_autoptr(GString) rest = g_string_new(NULL);

    if (new->file->language != LANGUAGE_C)
        return FALSE;
    for (guint first = new->first, end; first < new->end; first = end) {
        for (end = first + 1; end < new->end && !new->tokens->at[end].starts_line;)
            end++;
        if (!calls_new_test(comparison, first, end))
            tokens_spell(new->tokens, first, end, rest);
    }
    return g_str_equal(rest->str, new->partner->code);
}

static void compare_blocks(const FileComparison *comparison, const Statement *before,
                           const Statement *after);

static void
note_paired(const FileComparison *comparison, Statement *new)
{
    TestEdits *edits = comparison->edits;
    Statement *old = new->partner;
    const gboolean is_suite = new->kind == STATEMENT_SUITE;

    if (is_suite)
        compare_blocks(comparison, old, new);
    if (is_suite ? g_str_equal(old->header, new->header) : g_str_equal(old->code, new->code))
        return;
    if (new->kind == STATEMENT_TEST) {
        g_ptr_array_add(edits->touched, old);
        g_ptr_array_add(edits->fresh, new);
        edits->touches_any |= !is_harmless(comparison, new);
    } else if (!only_registers_tests(comparison, new)) {
        edits->touches_any = edits->edits_shared = TRUE;
    }
}

/* Of two statements that set one thing, the later wins. */
static gboolean
is_reordered(const Statement *after)
{
    guint last = 0;

    FOR_EACH (Statement, new, after->children) {
        if (new->partner == NULL || new->kind == STATEMENT_IMPORT || new->kind == STATEMENT_TEST)
            continue;
        if (new->partner->first < last)
            return TRUE;
        last = new->partner->first;
    }
    return FALSE;
}

static void
compare_blocks(const FileComparison *comparison, const Statement *before, const Statement *after)
{
    g_autoptr(GHashTable) siblings = g_hash_table_new(g_str_hash, g_str_equal);
    TestEdits *edits = comparison->edits;

    pair_by(before, after, FALSE);
    pair_by(before, after, TRUE);
    edits->touches_any |= is_reordered(after);
    FOR_EACH (Statement, old, before->children) {
        g_hash_table_add(siblings, old->name);
        if (old->partner == NULL)
            note_removed(edits, old);
    }
    FOR_EACH (Statement, new, after->children) {
        if (new->partner != NULL) {
            note_paired(comparison, new);
            continue;
        }
        note_added(comparison, new);
        edits->touches_any |= shadows(comparison, new, siblings);
        if (new->kind == STATEMENT_TEST && inherits_tests(after))
            g_ptr_array_add(edits->overrides, new);
    }
}

/* These runners give each file a world of its own. Mocha, for one, does not. */
static gboolean
runs_in_isolation(const TestSource *source)
{
    if (source->tokens->language != LANGUAGE_JAVASCRIPT)
        return FALSE;
    FOR_EACH (Statement, import, source->root->children)
        if (import->kind == STATEMENT_IMPORT &&
            (strstr(import->code, "vitest") != NULL || strstr(import->code, "node:test") != NULL))
            return TRUE;
    return g_hash_table_contains(source->words, "jest") ||
           g_hash_table_contains(source->words, "vi");
}

void
test_edits_compare(TestEdits *edits, TestSource *before, TestSource *after)
{
    g_autoptr(GHashTable) imported = g_hash_table_new(g_str_hash, g_str_equal);
    const FileComparison comparison = { edits, before, after, imported };
    const gboolean touched_any = edits->touches_any;
    const guint n_fresh = edits->fresh->len;

    FOR_EACH (Statement, import, after->statements)
        if (import->kind == STATEMENT_IMPORT)
            g_hash_table_add(imported, import->name);
    after->root->partner = before->root;
    compare_blocks(&comparison, before->root, after->root);
    if (!after->root->file->before.exists && edits->fresh->len > n_fresh &&
        runs_in_isolation(after))
        edits->touches_any = touched_any;
}
