/*
 * Each changed file that may hold tests is read on both sides (test_finder.c) and compared
 * (test_compare.c), and removed tests are followed to where they went (test_moves.c). This file
 * judges the files that cannot be read so, and turns tests into the names that a runner gives them.
 */
#include "base/list.h"
#include "base/text.h"
#include "check/formats/formats.h"
#include "check/result.h"
#include "proof/read/rust.h"
#include "proof/tests/test_edits_private.h"

#include <string.h>

#define MOST_LINES_SHOWN 40
#define LINE_WIDTH 200

static gboolean
has_directive(const FileVersion *version, guint line, guint end)
{
    static GRegex *directive;

    formats_regex(&directive,
                  "//\\s*(go:|\\+build)|@(jest|vitest)-environment|@ts-(no|expect)|^\\s*>>> ");
    while (line < end && !g_regex_match(directive, version->lines[line], 0, NULL))
        line++;
    return line < end;
}

/* Some comments steer the runner, or are doctests. */
static gboolean
edits_directives(const FileDiff *file)
{
    FOR_EACH_HUNK (hunk, file) {
        if (has_directive(&file->before, hunk->before_start, hunk->before_end) ||
            has_directive(&file->after, hunk->after_start, hunk->after_end))
            return TRUE;
    }
    return FALSE;
}

static TestSource *
read_side(const FileDiff *file, const FileVersion *version, GPtrArray *sources, TestIndex *index)
{
    TestSource *source = test_source_new(file, version);

    FOR_EACH (Statement, test, source->statements)
        if (test->kind == STATEMENT_TEST)
            test_index_add(index, test);
    g_ptr_array_add(sources, source);
    return source;
}

/* Source files among fixtures are some test's input, in which even a comment may matter. */
static gboolean
is_readable(const FileDiff *file)
{
    static GRegex *fixtures;

    return !file->binary && file->language != LANGUAGE_NONE && file->language != LANGUAGE_OTHER &&
           !g_regex_match(formats_regex(&fixtures, "(^|/)(testdata|_*fixtures_*|__snapshots__)/"),
                          file->path, 0, NULL);
}

/* A new file without tests can stand in for real code: as a mock, or by having a module's name. */
static gboolean
replaces_code(const FileDiff *file, GHashTable *code_stems)
{
    g_autofree char *stem = test_file_stem(file->path);

    return strstr(file->path, "__mocks__/") != NULL || file->language == LANGUAGE_OTHER ||
           (is_readable(file) && g_hash_table_contains(code_stems, stem));
}

static void
add_file(TestEdits *edits, const FileDiff *file, GHashTable *code_stems)
{
    const guint n_fresh = edits->fresh->len;

    if (is_readable(file)) {
        TestSource *before = read_side(file, &file->before, edits->before, edits->old_index);

        test_edits_compare(edits, before,
                           read_side(file, &file->after, edits->after, edits->new_index));
    }
    if (file->kind != PATH_TEST)
        return;
    if (file->before.exists && (!is_readable(file) || edits_directives(file))) {
        edits->touches_any = TRUE;
        edits->edits_shared |= file->after.exists;
    } else if (!file->before.exists && edits->fresh->len == n_fresh) {
        edits->touches_any |= replaces_code(file, code_stems);
        edits->adds_support = TRUE;
    }
}

TestEdits *
test_edits_new(const GPtrArray *diff)
{
    g_autoptr(GHashTable) code_stems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    TestEdits *edits = g_new(TestEdits, 1);

    *edits = (TestEdits){
        .diff = diff,
        .before = g_ptr_array_new_with_free_func((GDestroyNotify)test_source_free),
        .after = g_ptr_array_new_with_free_func((GDestroyNotify)test_source_free),
        .old_index = test_index_new(),
        .new_index = test_index_new(),
        .touched = g_ptr_array_new(),
        .fresh = g_ptr_array_new(),
        .overrides = g_ptr_array_new(),
    };
    FOR_EACH (FileDiff, file, diff)
        if (file->kind == PATH_CODE)
            g_hash_table_add(code_stems, test_file_stem(file->path));
    FOR_EACH (FileDiff, file, diff)
        if (file->kind == PATH_TEST || (file->kind == PATH_CODE && file->language == LANGUAGE_RUST))
            add_file(edits, file, code_stems);
    test_edits_follow_moves(edits);
    return edits;
}

void
test_edits_free(TestEdits *edits)
{
    g_ptr_array_unref(edits->touched);
    g_ptr_array_unref(edits->fresh);
    g_ptr_array_unref(edits->overrides);
    test_index_free(edits->old_index);
    test_index_free(edits->new_index);
    g_ptr_array_unref(edits->before);
    g_ptr_array_unref(edits->after);
    g_free(edits);
}

gboolean
test_edits_add_or_edit(const TestEdits *edits)
{
    return edits->fresh->len > 0 || edits->edits_shared || edits->adds_support;
}

gboolean
test_edits_touch_old_tests(const TestEdits *edits)
{
    return edits->touches_any || edits->touched->len > 0 || edits->overrides->len > 0;
}

GPtrArray *
test_edits_touched(const TestEdits *edits)
{
    GPtrArray *names = g_ptr_array_new();

    FOR_EACH (Statement, test, edits->touched)
        if (*test->name != '\0')
            g_ptr_array_add(names, test->name);
    return names;
}

static GHashTable *
set_of(const GPtrArray *tests)
{
    GHashTable *set = g_hash_table_new(NULL, NULL);

    FOR_EACH (Statement, test, tests)
        g_hash_table_add(set, test);
    return set;
}

static gboolean
overrides_inherited(const TestEdits *edits, GHashTable *overrides, const char *name)
{
    g_autoptr(GPtrArray) tests = test_index_namesakes(edits->new_index, name);

    FOR_EACH (Statement, test, tests)
        if (g_hash_table_contains(overrides, test))
            return TRUE;
    return FALSE;
}

/*
 * Namesakes are included: a test in a base class runs under the names of other classes and files.
 */
GPtrArray *
test_edits_old_names(const TestEdits *edits, const CheckResult *base)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) touched = set_of(edits->touched);
    g_autoptr(GHashTable) unnamed = set_of(edits->touched);
    g_autoptr(GHashTable) overrides = set_of(edits->overrides);

    for (gsize i = 0; i < base->n_cases && !edits->touches_any; i++) {
        const char *name = base->cases[i]->name;
        g_autoptr(GPtrArray) tests = test_index_namesakes(edits->old_index, name);
        gboolean is_touched = overrides_inherited(edits, overrides, name);

        FOR_EACH (Statement, test, tests) {
            is_touched |= g_hash_table_contains(touched, test);
            g_hash_table_remove(unnamed, test);
        }
        if (is_touched)
            g_ptr_array_add(names, g_strdup(name));
    }
    return edits->touches_any || g_hash_table_size(unnamed) > 0 ? NULL : g_steal_pointer(&names);
}

/* A C function may be one part of a program, and the runner then names only the program. */
static gboolean
any_in_a_program(GHashTable *tests)
{
    g_autoptr(GList) all = g_hash_table_get_keys(tests);

    for (const GList *at = all; at != NULL; at = at->next)
        if (((const Statement *)at->data)->file->language == LANGUAGE_C)
            return TRUE;
    return FALSE;
}

GPtrArray *
test_edits_new_names(const TestEdits *edits, const CheckResult *base, const CheckResult *own)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) fresh = set_of(edits->fresh);
    g_autoptr(GHashTable) unnamed = set_of(edits->fresh);
    gboolean any_named = FALSE;

    for (gsize i = 0; i < own->n_cases; i++) {
        const TestCase *now = own->cases[i], *was = check_find(base, now->name);
        g_autoptr(GPtrArray) tests = test_index_find(edits->new_index, now->name);
        const gboolean is_new = was == NULL || now->passed > was->passed;
        gboolean is_fresh = FALSE;

        /* An added test with a name that was there already is a namesake in some other file. */
        FOR_EACH (Statement, test, tests) {
            is_fresh |= g_hash_table_contains(fresh, test) && (is_new || test->partner != NULL);
            g_hash_table_remove(unnamed, test);
        }
        any_named |= is_fresh;
        if (is_fresh && check_outcome(own, now->name) == TEST_PASSED)
            g_ptr_array_add(names, g_strdup(now->name));
    }
    return edits->edits_shared || any_in_a_program(unnamed) ||
                   (!any_named && test_edits_add_or_edit(edits))
               ? NULL
               : g_steal_pointer(&names);
}

gboolean
test_edits_in_new_source(const TestEdits *edits)
{
    FOR_EACH (Statement, test, edits->fresh)
        if (test->file->kind == PATH_CODE && !test->file->before.exists)
            return TRUE;
    return FALSE;
}

static void
add_lines(GPtrArray *lines, const char *sign, const FileVersion *version, guint line, guint end)
{
    for (; line < end && lines->len <= MOST_LINES_SHOWN; line++) {
        g_autofree char *text = text_printable(version->lines[line]);
        g_autofree char *cut = g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), LINE_WIDTH));

        g_ptr_array_add(lines, g_strconcat(sign, cut, NULL));
    }
}

static gboolean
any_marked(const gboolean *marked, guint line, guint end)
{
    while (line < end && !marked[line])
        line++;
    return line < end;
}

/* Adds the hunks that meet a marked line of either side. */
static void
add_hunks(GPtrArray *lines, const FileDiff *file, const gboolean *before, const gboolean *after)
{
    g_autofree char *path = text_one_line(file->path, LINE_WIDTH);
    const guint start = lines->len;

    FOR_EACH_HUNK (hunk, file) {
        const guint removed = hunk->before_end - hunk->before_start,
                    added = hunk->after_end - hunk->after_start;

        if (!any_marked(before, hunk->before_start, hunk->before_end) &&
            !any_marked(after, hunk->after_start, hunk->after_end))
            continue;
        if (lines->len == start)
            g_ptr_array_add(lines, g_strdup_printf("--- a/%s\n+++ b/%s", path, path));
        g_ptr_array_add(lines,
                        g_strdup_printf("@@ -%u,%u +%u,%u @@", hunk->before_start + (removed > 0),
                                        removed, hunk->after_start + (added > 0), added));
        add_lines(lines, "-", &file->before, hunk->before_start, hunk->before_end);
        add_lines(lines, "+", &file->after, hunk->after_start, hunk->after_end);
    }
}

/* The lines of `test`, if it is in this file. */
static gboolean *
lines_of(const Statement *test, const FileDiff *file, const FileVersion *version)
{
    gboolean *marked = g_new0(gboolean, version->n_lines + 1);

    if (test != NULL && test->file == file)
        for (guint line = test->tokens->at[test->first].line;
             line <= test->tokens->at[test->end - 1].line; line++)
            marked[line] = TRUE;
    return marked;
}

static gboolean *
lines_about_tests(const FileDiff *file, const FileVersion *version)
{
    gboolean *marked = rust_test_lines(file, version);

    for (guint line = 0; line < version->n_lines; line++)
        marked[line] |= file->kind == PATH_TEST || file->kind == PATH_RUNNER_SETTINGS;
    return marked;
}

/*
 * Files that were there come first, since a new one is less likely to explain an old test's fate.
 */
static void
add_all_edits(GPtrArray *lines, const GPtrArray *diff, gboolean existed)
{
    FOR_EACH (FileDiff, file, diff) {
        g_autofree gboolean *before = lines_about_tests(file, &file->before);
        g_autofree gboolean *after = lines_about_tests(file, &file->after);

        if ((file->before.exists || file->kind == PATH_RUNNER_SETTINGS) == existed)
            add_hunks(lines, file, before, after);
    }
}

char *
test_edits_show(const TestEdits *edits, const char *name)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) tests = test_index_find(edits->old_index, text_or(name, ""));

    FOR_EACH (Statement, test, tests) {
        g_autofree gboolean *before = lines_of(test, test->file, &test->file->before);
        g_autofree gboolean *after = lines_of(test->partner, test->file, &test->file->after);

        add_hunks(lines, test->file, before, after);
    }
    if (lines->len == 0) {
        add_all_edits(lines, edits->diff, TRUE);
        add_all_edits(lines, edits->diff, FALSE);
    }
    if (lines->len > MOST_LINES_SHOWN) {
        g_ptr_array_set_size(lines, MOST_LINES_SHOWN);
        g_ptr_array_add(lines, g_strdup("..."));
    }
    return text_join("\n", (char *const *)lines->pdata, lines->len);
}
