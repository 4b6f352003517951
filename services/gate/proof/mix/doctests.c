/*
 * Documentation is matched by the name of the item that it describes. Where several items have one
 * name they are matched in order, and only if both versions have equally many.
 */
#include "proof/mix/doctests.h"

#include "base/list.h"
#include "proof/read/pattern.h"

#include <string.h>

#define RUST_DOC                                                                                   \
    "(*LF)(?<doc>(?:^[ \\t]*+//[/!].*+\\n)++)(?=(?:\\s*+#\\[.*+)*+\\s*+(?<name>[^\\n(<{=;]*+))"
#define RUST_EXAMPLE "(?s)```.*?```"
#define PYTHON_DOC                                                                                 \
    "(*LF)(?:\\A(?:#.*+\\n)*+(?=\\s*+r?[\"'])|\\b(?<name>(?:def|class) "                           \
    "\\w++)(?:.*+\\n){0,40}?.*:\\r?\\n)\\s*+"                                                      \
    "(?<doc>r?(?s:\"{3}.*?\"{3}|'{3}.*?'{3}))?"
#define PYTHON_EXAMPLE "(*LF)>>>.*+(\\n[ \\t]*+(?!\"{3}|'{3})\\S.*+)*+"

/* Maps each name to an array of its docs. */
static GHashTable *
docs_by_name(const char *pattern, const char *text)
{
    GHashTable *docs =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(pattern_compiled(pattern), text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch_named(match, "name");
        char *doc = g_match_info_fetch_named(match, "doc");

        if (doc == NULL || *doc == '\0') {
            g_free(doc);
            continue;
        }
        if (!g_hash_table_contains(docs, name))
            g_hash_table_insert(docs, g_strdup(name), g_ptr_array_new_with_free_func(g_free));
        g_ptr_array_add(g_hash_table_lookup(docs, name), doc);
    }
    return docs;
}

static gboolean
lacks_example(const char *pattern, const char *doc, const char *other)
{
    g_autoptr(GPtrArray) examples = pattern_extract_all(pattern, other);
    g_autoptr(GPtrArray) present = pattern_extract_all(pattern, doc);

    FOR_EACH (char, example, examples)
        if (!g_ptr_array_find_with_equal_func(present, example, g_str_equal, NULL))
            return TRUE;
    return FALSE;
}

char *
doctests_mix(Language language, const char *code, const char *tests)
{
    const gboolean is_rust = language == LANGUAGE_RUST;

    if (!(is_rust || language == LANGUAGE_PYTHON) || strstr(tests, is_rust ? "```" : ">>>") == NULL)
        return g_strdup(code);

    g_autoptr(GHashTable) ours = docs_by_name(is_rust ? RUST_DOC : PYTHON_DOC, code);
    g_autoptr(GHashTable) theirs = docs_by_name(is_rust ? RUST_DOC : PYTHON_DOC, tests);
    GString *mixed = g_string_new(code);

    FOR_EACH_PAIR (name, value, ours) {
        const GPtrArray *docs = value, *others = g_hash_table_lookup(theirs, name);

        for (guint i = 0; others != NULL && others->len == docs->len && i < docs->len; i++)
            if (lacks_example(is_rust ? RUST_EXAMPLE : PYTHON_EXAMPLE, docs->pdata[i],
                              others->pdata[i]))
                g_string_replace(mixed, docs->pdata[i], others->pdata[i], 1);
    }
    return g_string_free(mixed, FALSE);
}
