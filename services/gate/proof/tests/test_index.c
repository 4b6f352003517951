/*
 * Names come in two shapes. JUnit reports and Go give "where::function", and then parameters or
 * subtests. The others nest with " > ", and end in a title or in Rust's "module::function".
 */
#include "proof/tests/test_index.h"

#include "base/list.h"
#include "base/text.h"
#include "check/cases.h"
#include "check/formats/formats.h"
#include "proof/tests/queues.h"

#include <string.h>

/* A title with placeholders needs this much text of its own, or it would match any name. */
#define SHORTEST_TEMPLATE 3

struct TestIndex {
    GHashTable *by_name;     /* queues of Statement */
    GHashTable *by_template; /* the same, by a title with "*" for each placeholder */
};

TestIndex *
test_index_new(void)
{
    return g_memdup2(&(TestIndex){ queues_new(), queues_new() }, sizeof(TestIndex));
}

void
test_index_free(TestIndex *index)
{
    g_hash_table_unref(index->by_name);
    g_hash_table_unref(index->by_template);
    g_free(index);
}

static char *
template_of(const Statement *test)
{
    static GRegex *placeholder;

    formats_regex(&placeholder,
                  "%[a-z#$%]|\\$\\{[^}]*\\}|\\$[\\w.#]+|\\\\(u\\{?[0-9a-fA-F]+\\}?|x..|.)");
    return test->titled ? g_regex_replace_literal(placeholder, test->name, -1, 0, "*", 0, NULL)
                        : g_strdup(test->name);
}

gboolean
test_index_can_find(const Statement *test)
{
    g_autofree char *template = template_of(test);
    guint own = 0;

    for (const char *at = template; *at != '\0'; at++)
        own += *at != '*';
    return own >= (g_str_equal(template, test->name) ? 1 : SHORTEST_TEMPLATE);
}

void
test_index_add(TestIndex *index, const Statement *test)
{
    g_autofree char *template = template_of(test);

    if (test_index_can_find(test))
        queues_push(g_str_equal(template, test->name) ? index->by_name : index->by_template,
                    template, test);
}

static const char *
after_last(const char *text, const char *separator)
{
    const char *last = g_strrstr(text, separator);

    return last != NULL ? last + strlen(separator) : text;
}

char *
test_name_leaf(const char *name)
{
    static GRegex *function, *doctest;
    g_auto(GStrv) parts =
        formats_match(formats_regex(&function, "^[^\\s:]+::([^\\s\\[(/:]+)(?:[\\[(/]|$)"), name);

    if (parts == NULL)
        parts = formats_match(formats_regex(&doctest, " doc > \\S+ - (?:.*::)?(\\w+)"), name);
    return g_strdup(parts != NULL ? parts[1] : after_last(after_last(name, CASES_NESTING), "::"));
}

char *
test_file_stem(const char *path)
{
    const char *name = after_last(path, "/");

    return g_strndup(name, strcspn(name, "."));
}

static void
add_all(GPtrArray *found, const GQueue *tests, gboolean titles_too)
{
    for (const GList *at = tests != NULL ? tests->head : NULL; at != NULL; at = at->next)
        if (titles_too || !((const Statement *)at->data)->titled)
            g_ptr_array_add(found, at->data);
}

/* A title may itself hold the separator, so each ending of the name is tried, the longest first. */
static void
find_by_title(const TestIndex *index, const char *name, GPtrArray *found)
{
    for (const char *at = name; at != NULL && found->len == 0;) {
        add_all(found, g_hash_table_lookup(index->by_name, at), TRUE);
        at = strstr(at, CASES_NESTING);
        at = at != NULL ? at + strlen(CASES_NESTING) : NULL;
    }
    if (found->len == 0)
        FOR_EACH_PAIR (template, tests, index->by_template)
            if (g_pattern_match_simple(template, after_last(name, CASES_NESTING)))
                add_all(found, tests, TRUE);
}

/* As in gtest's "Suite.Name/0", or rstest's "tests::name::case_1". */
static void
find_by_word(const TestIndex *index, const char *name, GPtrArray *found)
{
    g_auto(GStrv) words = g_strsplit_set(after_last(name, CASES_NESTING), ":./", -1);

    for (guint i = g_strv_length(words); i-- > 0 && found->len == 0;)
        add_all(found, g_hash_table_lookup(index->by_name, words[i]), FALSE);
}

GPtrArray *
test_index_namesakes(const TestIndex *index, const char *name)
{
    GPtrArray *found = g_ptr_array_new();
    g_autofree char *leaf = test_name_leaf(name);
    g_autofree char *parent = g_strdup(name);
    const gboolean names_function =
        strstr(name, "::") != NULL && strstr(name, CASES_NESTING) == NULL;

    find_by_title(index, name, found);
    if (found->len == 0 && strstr(name, " doc" CASES_NESTING) == NULL)
        add_all(found, g_hash_table_lookup(index->by_name, leaf), TRUE);
    if (found->len == 0 && !names_function && strstr(name, " doc" CASES_NESTING) == NULL)
        find_by_word(index, name, found);
    /* A subtest belongs to the test that it is nested in. */
    for (char *end; found->len == 0 && (end = g_strrstr(parent, CASES_NESTING)) != NULL;) {
        *end = '\0';
        add_all(found, g_hash_table_lookup(index->by_name, after_last(parent, CASES_NESTING)),
                TRUE);
    }
    return found;
}

static int
fit(const Statement *test, const char *name)
{
    g_autofree char *stem = test_file_stem(test->file->path);
    g_autofree char *folder = g_path_get_dirname(test->file->path);
    int score = (strstr(name, stem) != NULL) + (strstr(name, after_last(folder, "/")) != NULL);

    for (const Statement *suite = test->suite; suite != NULL; suite = suite->suite)
        if (*suite->name != '\0')
            score += text_names(name, suite->name) ? 1 : -1;
    return score;
}

GPtrArray *
test_index_find(const TestIndex *index, const char *name)
{
    g_autoptr(GPtrArray) namesakes = test_index_namesakes(index, name);
    GPtrArray *found = g_ptr_array_new();
    int best = G_MININT;

    FOR_EACH (Statement, test, namesakes) {
        const int score = fit(test, name);

        if (score > best)
            g_ptr_array_set_size(found, 0);
        best = MAX(best, score);
        if (score == best)
            g_ptr_array_add(found, test);
    }
    return found;
}
