#include "check/tally.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_NAME 4000
#define MOST_MESSAGES 200

Tally *
tally_new(const char *root)
{
    Tally *tally = g_new0(Tally, 1);

    tally->root = root;
    tally->cases = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, pb_free);
    return tally;
}

void
tally_free(Tally *tally)
{
    g_hash_table_unref(tally->cases);
    g_free(tally->cut_short);
    g_free(tally);
}

static char *
printable_name(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, (gssize)strnlen(name, LONGEST_NAME));
    GString *printable = g_string_sized_new(strlen(valid));

    for (const char *at = valid; *at != '\0'; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);

        g_string_append_unichar(printable, g_unichar_iscntrl(c) ? TALLY_UNPRINTABLE : c);
    }
    return g_string_free(printable, FALSE);
}

static TestCase *
find_or_add(Tally *tally, const char *name)
{
    g_autofree char *printable = printable_name(name);
    TestCase *test = g_hash_table_lookup(tally->cases, printable);

    if (test == NULL) {
        test = pb_new(test_case);
        test->name = g_steal_pointer(&printable);
        g_hash_table_insert(tally->cases, test->name, test);
    }
    return test;
}

static void
set_message(Tally *tally, TestCase *test, const char *message)
{
    if (text_is_empty(message) || tally->messages++ >= MOST_MESSAGES)
        return;

    g_autofree char *start = g_strndup(message, TALLY_LONGEST_MESSAGE);

    test->message = g_strstrip(text_printable(start));
}

static void
add_failure(Tally *tally, TestCase *test, const char *message)
{
    guint place = test->passed + test->failed + test->skipped;

    if (place < 64)
        test->failed_at |= G_GUINT64_CONSTANT(1) << place;
    if (test->failed++ == 0)
        set_message(tally, test, message);
}

void
tally_add(Tally *tally, const char *name, CaseKind kind, const char *message)
{
    if (++tally->count > TALLY_MOST_CASES) {
        tally_cut_short(tally, "its report has more than %d cases", TALLY_MOST_CASES);
        return;
    }

    TestCase *test = find_or_add(tally, name);

    if (kind == CASE_FAILED || kind == CASE_ERRORED)
        add_failure(tally, test, message);
    else if (kind == CASE_SKIPPED)
        test->skipped++;
    else
        test->passed++;
    tally->ran += kind == CASE_PASSED || kind == CASE_FAILED;
}

void
tally_explain(Tally *tally, const char *name, const char *message)
{
    g_autofree char *printable = printable_name(name);
    TestCase *test = g_hash_table_lookup(tally->cases, printable);

    if (test != NULL && test->failed > 0 && *test->message == '\0')
        set_message(tally, test, message);
}

void
tally_cut_short(Tally *tally, const char *format, ...)
{
    va_list arguments;

    if (tally->cut_short != NULL)
        return;
    va_start(arguments, format);
    tally->cut_short = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

const char *
tally_relative(const Tally *tally, const char *path)
{
    gsize length = strlen(tally->root);

    if (g_str_has_prefix(path, tally->root) && path[length] == '/')
        path += length + 1;
    return g_str_has_prefix(path, "./") ? path + 2 : path;
}

static int
by_name(const void *a, const void *b)
{
    return strcmp((*(TestCase *const *)a)->name, (*(TestCase *const *)b)->name);
}

void
tally_move_cases(Tally *tally, CheckResult *result)
{
    GHashTableIter each;
    gpointer test;

    result->cases = g_new(TestCase *, g_hash_table_size(tally->cases) + 1);
    g_hash_table_iter_init(&each, tally->cases);
    while (g_hash_table_iter_next(&each, NULL, &test)) {
        result->cases[result->n_cases++] = test;
        g_hash_table_iter_steal(&each);
    }
    qsort(result->cases, result->n_cases, sizeof *result->cases, by_name);
}
