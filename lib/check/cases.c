#include "check/cases.h"

#include "base/list.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_NAME 4000
#define MOST_MESSAGES 200

CaseList *
cases_new(const char *root)
{
    CaseList *cases = g_new0(CaseList, 1);

    cases->root = root;
    cases->by_name = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, pb_free);
    return cases;
}

void
cases_free(CaseList *cases)
{
    g_hash_table_unref(cases->by_name);
    g_free(cases->cut_short);
    g_free(cases);
}

static char *
printable_name(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, (gssize)strnlen(name, LONGEST_NAME));
    GString *printable = g_string_sized_new(strlen(valid));

    for (const char *at = valid; *at != '\0'; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);

        g_string_append_unichar(printable, g_unichar_iscntrl(c) ? CASES_UNPRINTABLE : c);
    }
    return g_string_free(printable, FALSE);
}

static TestCase *
find_or_add(CaseList *cases, const char *name)
{
    g_autofree char *printable = printable_name(name);
    TestCase *test = g_hash_table_lookup(cases->by_name, printable);

    if (test == NULL) {
        test = pb_new(test_case);
        test->name = g_steal_pointer(&printable);
        g_hash_table_insert(cases->by_name, test->name, test);
    }
    return test;
}

static void
set_message(CaseList *cases, TestCase *test, const char *message)
{
    if (text_is_empty(message) || cases->messages++ >= MOST_MESSAGES)
        return;

    g_autofree char *start = g_strndup(message, CASES_LONGEST_MESSAGE);

    test->message = g_strstrip(text_printable(start));
}

static void
add_failure(CaseList *cases, TestCase *test, const char *message)
{
    guint place = test->passed + test->failed + test->skipped;

    if (place < 64)
        test->failed_at |= G_GUINT64_CONSTANT(1) << place;
    if (test->failed++ == 0)
        set_message(cases, test, message);
}

void
cases_add(CaseList *cases, const char *name, CaseKind kind, const char *message)
{
    if (++cases->count > CASES_MOST) {
        cases_cut_short(cases, "its report has more than %d cases", CASES_MOST);
        return;
    }

    TestCase *test = find_or_add(cases, name);

    if (kind == CASE_FAILED || kind == CASE_ERRORED)
        add_failure(cases, test, message);
    else if (kind == CASE_SKIPPED)
        test->skipped++;
    else
        test->passed++;
    test->errored |= kind == CASE_ERRORED;
    cases->passed += kind == CASE_PASSED;
    cases->ran += kind == CASE_PASSED || kind == CASE_FAILED;
}

void
cases_set_message(CaseList *cases, const char *name, const char *message)
{
    g_autofree char *printable = printable_name(name);
    TestCase *test = g_hash_table_lookup(cases->by_name, printable);

    if (test != NULL && test->failed > 0 && *test->message == '\0')
        set_message(cases, test, message);
}

void
cases_cut_short(CaseList *cases, const char *format, ...)
{
    va_list arguments;

    if (cases->cut_short != NULL)
        return;
    va_start(arguments, format);
    cases->cut_short = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

const char *
cases_relative_path(const CaseList *cases, const char *path)
{
    gsize length = strlen(cases->root);

    if (g_str_has_prefix(path, cases->root) && path[length] == '/')
        path += length + 1;
    return g_str_has_prefix(path, "./") ? path + 2 : path;
}

static int
compare_names(const void *a, const void *b)
{
    return strcmp((*(TestCase *const *)a)->name, (*(TestCase *const *)b)->name);
}

void
cases_sort(CheckResult *result)
{
    if (result->n_cases > 0)
        qsort(result->cases, result->n_cases, sizeof *result->cases, compare_names);
}

void
cases_move_to_result(CaseList *cases, CheckResult *result)
{
    result->cases = g_new(TestCase *, g_hash_table_size(cases->by_name) + 1);
    FOR_EACH_PAIR (name, test, cases->by_name)
        result->cases[result->n_cases++] = test;
    g_hash_table_steal_all(cases->by_name);
    cases_sort(result);
}
