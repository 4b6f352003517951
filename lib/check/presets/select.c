/*
 * From the names of cases to each runner's filters. Filters, not addresses: the tree may lack some
 * of the tests, and most runners refuse to run anything when an address is wrong.
 */
#include "check/presets/presets.h"

#include <string.h>

/* Any character, in JavaScript, where a dot is not a newline. */
#define JS_ANY "[^]"

/* Adds one more alternative to a regular expression. */
static void
add_literal(GString *pattern, const char *text, gsize length, const char *any)
{
    if (pattern->len > 0)
        g_string_append_c(pattern, '|');
    for (const char *at = text; at < text + length; at = g_utf8_next_char(at)) {
        if (strchr("\\^$.|?*+()[]{}", *at) != NULL)
            g_string_append_c(pattern, '\\');
        if (g_utf8_get_char(at) == CASES_UNPRINTABLE)
            g_string_append(pattern, any);
        else
            g_string_append_len(pattern, at, g_utf8_next_char(at) - at);
    }
}

static void
add_option(GStrvBuilder *arguments, const char *before, const char *value, const char *after)
{
    g_autofree char *option = g_strconcat(before, value, after, NULL);

    g_strv_builder_add(arguments, option);
}

static const char *
after_last(const char *text, const char *separator)
{
    const char *last = g_strrstr(text, separator);

    return last != NULL ? last + strlen(separator) : text;
}

/* By function, whatever its parameters; a module that did not load is named by dots alone. */
void
pytest_select(char *const *names, gsize count, GStrvBuilder *arguments)
{
    g_autoptr(GString) words = g_string_new(NULL);

    for (gsize i = 0; i < count; i++) {
        g_autofree char *bare = g_strndup(names[i], strcspn(names[i], "["));
        const char *word = after_last(after_last(bare, "::"), ".");

        if (*word == '\0' || strpbrk(word, " ()\"',=") != NULL)
            return; /* -k cannot say it. */
        g_string_append_printf(words, "%s%s", i > 0 ? " or " : "", word);
    }
    g_strv_builder_add_many(arguments, "-k", words->str, NULL);
}

void
ctest_select(char *const *names, gsize count, GStrvBuilder *arguments)
{
    g_autoptr(GString) pattern = g_string_new(NULL);

    for (gsize i = 0; i < count; i++)
        add_literal(pattern, names[i], strlen(names[i]), ".");
    g_strv_builder_add(arguments, "-R");
    add_option(arguments, "^(", pattern->str, ")$");
}

/* A name is "file > suite > title", or just the file if that failed to load. */
static void
select_titles(char *const *names, gsize count, GStrvBuilder *arguments)
{
    g_autoptr(GString) pattern = g_string_new(NULL);

    for (gsize i = 0; i < count; i++) {
        const char *title = after_last(names[i], CASES_NESTING);

        if (title == names[i] || *title == '\0')
            return;
        add_literal(pattern, title, strlen(title), JS_ANY);
    }
    add_option(arguments, "--testNamePattern=(", pattern->str, ")$");
}

static gsize
file_length(const char *name)
{
    const char *end = strstr(name, CASES_NESTING);

    return end != NULL ? (gsize)(end - name) : strlen(name);
}

void
jest_select(char *const *names, gsize count, GStrvBuilder *arguments)
{
    g_autoptr(GString) files = g_string_new(NULL);

    for (gsize i = 0; i < count; i++)
        add_literal(files, names[i], file_length(names[i]), JS_ANY);
    select_titles(names, count, arguments);
    add_option(arguments, "(", files->str, ")$");
    g_strv_builder_add(arguments, "--passWithNoTests");
}

void
vitest_select(char *const *names, gsize count, GStrvBuilder *arguments)
{
    select_titles(names, count, arguments);
    for (gsize i = 0; i < count; i++) {
        g_autofree char *file = g_strndup(names[i], file_length(names[i]));

        g_strv_builder_add(arguments, after_last(file, "/") + strspn(after_last(file, "/"), "-"));
    }
}

/* A subtest runs only if its parents do. A title may have the separator, so no end is anchored. */
void
node_select(char *const *names, gsize count, GStrvBuilder *arguments)
{
    g_autoptr(GString) pattern = g_string_new(NULL);

    for (gsize i = 0; i < count; i++) {
        g_auto(GStrv) titles = g_strsplit(names[i], CASES_NESTING, -1);

        /* Node writes a newline in a title as \n, so only what precedes a backslash is certain. */
        for (char **title = titles; *title != NULL; title++)
            add_literal(pattern, *title, strcspn(*title, "\\"), JS_ANY);
    }
    add_option(arguments, "--test-name-pattern=(", pattern->str, ")");
}

/* A name is "package::Test/subtest", or just the package if no test explains its failure. */
void
go_select(char *const *names, gsize count, GStrvBuilder *arguments)
{
    g_autoptr(GString) pattern = g_string_new(NULL);

    for (gsize i = 0; i < count; i++) {
        const char *test = strstr(names[i], "::");

        if (test == NULL)
            return;
        add_literal(pattern, test + 2, strcspn(test + 2, "/"), ".");
    }
    add_option(arguments, "-run=^(", pattern->str, ")$");
}

/* A name is "program > test". Rustdoc splits filters at spaces: its tests go by their file. */
void
cargo_select(char *const *names, gsize count, GStrvBuilder *arguments)
{
    for (gsize i = 0; i < count; i++)
        if (strstr(names[i], CASES_NESTING) == NULL)
            return;
    g_strv_builder_add(arguments, "--");
    for (gsize i = 0; i < count; i++) {
        const char *test = names[i] + file_length(names[i]) + strlen(CASES_NESTING);
        g_autofree char *filter = g_strndup(test, strcspn(test, " "));

        g_strv_builder_add(arguments, filter);
    }
}
