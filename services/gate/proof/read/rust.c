#include "proof/read/rust.h"

#include "base/list.h"
#include "proof/read/parts.h"
#include "proof/read/pattern.h"

#define TEST_FUNCTION "#\\[(\\w+::)*((rs)?test|test_case|quickcheck)\\b"
#define TEST_ONLY "#\\[cfg\\((all\\((.*, *)?)?test\\b"
#define TEST_FILE "^#!\\[cfg\\(test\\)\\]"
#define ATTRIBUTES "(?:#(?&group)\\s*+)*+"
#define ITEM                                                                                       \
    "(\\s*+)(?:#!(?&group)|" ATTRIBUTES                                                            \
    "(?:pub\\b(?&group)?\\s*+)?(?|(mod)\\s++(\\w++)\\s*+(?:;|\\{((?&inside))\\})|"                 \
    "([^;:=<(){}\\[\\]]*+(?:::\\w++)*+)(?:[^;(){}\\[\\]]++|(?!\\{)(?&group))*+(?:;|(?&group);?)))" \
    "(?(DEFINE)(?<group>[({\\[](?&inside)[)}\\]])(?<inside>(?:[^(){}\\[\\]]++|(?&group))*+))"

/* The line on which the item that starts at `first` ends: at its last brace, or at a semicolon. */
static guint
end_of_item(const FileVersion *version, guint first)
{
    int depth = 0;

    for (guint line = first; line < version->n_lines; line++) {
        for (const char *at = version->masked[line]; *at != '\0'; at++) {
            depth +=
                (*at == '{' || *at == '[' || *at == '(') - (*at == '}' || *at == ']' || *at == ')');
            if (depth < 0) /* It was a field or an arm, and what encloses it ends here. */
                return MAX(line, first + 1) - 1;
            if (depth == 0 && (*at == '}' || *at == ';'))
                return line;
        }
    }
    return version->n_lines - 1;
}

gboolean *
rust_test_lines(const FileDiff *file, const FileVersion *version)
{
    gboolean *is_test = g_new0(gboolean, version->n_lines + 1);

    for (guint line = 0; file->language == LANGUAGE_RUST && line < version->n_lines; line++) {
        const gboolean is_whole_file =
            !is_test[line] && pattern_is_in(TEST_FILE, version->masked[line]);
        guint first = line;

        if (!is_whole_file &&
            (is_test[line] ||
             !pattern_is_in("^\\s*(" TEST_ONLY "|" TEST_FUNCTION ")", version->masked[line])))
            continue;
        while (first > 0 && pattern_is_in("^\\s*#\\[.*\\]\\s*$", version->masked[first - 1]))
            first--;
        for (guint end = is_whole_file ? version->n_lines - 1 : end_of_item(version, line);
             first <= end; first++)
            is_test[first] = TRUE;
    }
    return is_test;
}

static gboolean
is_test_item(const Part *item)
{
    if (item == NULL)
        return FALSE;
    return pattern_is_in("\\A(#\\[.*\\s*)*?(" TEST_ONLY "|" TEST_FUNCTION "|mod tests?\\b)",
                         item->head) ||
           (pattern_is_in("^\\w+!$", item->key) && pattern_is_in(TEST_FUNCTION, item->text));
}

static PartChoice
choose_item(const PartPair *pair, gpointer data G_GNUC_UNUSED)
{
    const Part *ours = pair->ours, *theirs = pair->theirs;

    /* A helper of their tests that our code now uses too must stay in every build. */
    if (ours != NULL && is_test_item(theirs) && !is_test_item(ours) &&
        !pattern_is_in("#\\[cfg", ours->head) && !pattern_is_in(TEST_FUNCTION, theirs->text))
        return TAKE_OURS;
    if (is_test_item(ours) || is_test_item(theirs))
        return TAKE_THEIRS;
    return ours != NULL && ours->children != NULL ? TAKE_BY_PART : TAKE_OURS;
}

char *
rust_mix(const char *code, const char *tests)
{
    if (pattern_is_in(TEST_FILE, code) || pattern_is_in(TEST_FILE, tests))
        return NULL;
    return parts_mix(&(PartMixer){ ITEM, LANGUAGE_RUST, choose_item }, code, tests);
}

/* Maps the text of each test and helper, without its indentation, to the file. */
static void
add_test_items(const FileDiff *file, const FileVersion *version, GHashTable *items)
{
    g_autofree gboolean *is_test = rust_test_lines(file, version);

    for (guint line = 0; line < version->n_lines; line++) {
        if (!(is_test[line] || file->kind == PATH_TEST) ||
            pattern_is_in("^\\s*(#!?\\[cfg\\(test\\)\\]|mod \\w+ ?[{;]|\\})?\\s*$",
                          version->masked[line]))
            continue;

        const guint first = line;
        g_autoptr(GString) item = g_string_new("");

        line = end_of_item(version, first);
        for (guint i = first; i <= line; i++) {
            g_autofree char *copy = g_strdup(version->lines[i]);

            g_string_append(item, g_strstrip(copy));
        }
        if (!g_str_has_prefix(item->str, "use "))
            g_hash_table_insert(items, g_strdup(item->str), (gpointer)file);
    }
}

gboolean
rust_tests_only_moved(const GPtrArray *diff)
{
    g_autoptr(GHashTable) before = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) after = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    gboolean some_moved = FALSE;

    FOR_EACH (FileDiff, file, diff) {
        if (file->language == LANGUAGE_RUST) {
            add_test_items(file, &file->before, before);
            add_test_items(file, &file->after, after);
        }
    }
    FOR_EACH_PAIR (item, file, before) {
        if (!g_hash_table_contains(after, item))
            return FALSE;
        some_moved |= g_hash_table_lookup(after, item) != file;
    }
    FOR_EACH_PAIR (item, file, after) /* A new helper could stand in for the code under test. */
        if (!g_hash_table_contains(before, item) && !pattern_is_in(TEST_FUNCTION, item))
            return FALSE;
    return some_moved;
}

void
rust_add_test_modules(const FileDiff *file, GHashTable *names)
{
    const char *pattern = "#\\[cfg\\(test\\)\\]\\s*+(#\\[.*\\s*+)*(pub\\S* )?mod \\K\\w++(?=;)";
    g_autoptr(GPtrArray) found = pattern_extract_all(pattern, file->before.text);

    FOR_EACH (char, name, found)
        g_hash_table_add(names, g_strconcat(name, ".rs", NULL));
}
