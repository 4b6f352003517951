/* The JSON reports of jest, which vitest writes too, and of eslint. */
#include "base/error.h"
#include "base/json.h"
#include "check/presets/presets.h"

#define ESLINT_ERROR 2

/* JavaScript's strings may contain a NUL or half of a surrogate pair; jansson's may not. */
static json_t *
parse(const char *report, GError **error)
{
    static GRegex *unfit;
    json_error_t why;

    formats_regex(&unfit, "(?i)(?:\\\\\\\\|\\\\ud[89ab]..\\\\ud[c-f]..)(*SKIP)(*FAIL)|"
                          "\\\\u(?:0000|d[89a-f]..)");

    g_autofree char *fit = g_regex_replace_literal(unfit, report, -1, 0, "\\ufffd", 0, NULL);
    json_t *value = json_loads(fit, 0, &why);

    if (value == NULL)
        fail(error, ERROR_INVALID, "line %d: %s", why.line, why.text);
    return value;
}

static CaseKind
add_test(CaseList *cases, const char *path, const json_t *test)
{
    g_autoptr(GString) name = g_string_new(path);
    const char *status = json_get_text(test, "status");
    CaseKind kind = g_str_equal(status, "passed")   ? CASE_PASSED
                    : g_str_equal(status, "failed") ? CASE_FAILED
                                                    : CASE_SKIPPED;
    json_t *suite;
    gsize i;

    json_array_foreach(json_object_get(test, "ancestorTitles"), i,
                       suite) if (json_string_length(suite) > 0)
        g_string_append_printf(name, CASES_NESTING "%s", json_string_value(suite));
    g_string_append_printf(name, CASES_NESTING "%s", json_get_text(test, "title"));
    cases_add(cases, name->str, kind,
              json_string_value(json_array_get(json_object_get(test, "failureMessages"), 0)));
    return kind;
}

static void
add_test_file(CaseList *cases, const json_t *file)
{
    const char *path = cases_relative_path(cases, json_get_text(file, "name"));
    gboolean explained = FALSE;
    json_t *test;
    gsize i;

    json_array_foreach(json_object_get(file, "assertionResults"), i, test) explained |=
        add_test(cases, path, test) == CASE_FAILED;
    if (!explained && g_str_equal(json_get_text(file, "status"), "failed"))
        cases_add(cases, path, CASE_ERRORED, json_get_text(file, "message"));
}

gboolean
jest_read(char *report, CaseList *cases, GError **error)
{
    g_autoptr(json_t) results = parse(report, error);
    json_t *files = json_object_get(results, "testResults"), *file;
    gsize i;

    if (results == NULL)
        return FALSE;
    if (!json_is_array(files))
        return fail(error, ERROR_INVALID, "it holds no testResults");
    json_array_foreach(files, i, file) add_test_file(cases, file);
    if (json_is_true(json_object_get(results, "wasInterrupted")))
        cases_cut_short(cases, "it was interrupted");
    return TRUE;
}

static void
add_finding(CaseList *cases, const char *path, const json_t *finding)
{
    const char *rule = json_get_text(finding, "ruleId");
    g_autofree char *line =
        g_strdup_printf("%" JSON_INTEGER_FORMAT, json_get_integer(finding, "line"));
    g_autofree char *message =
        g_strconcat(rule, *rule != '\0' ? " " : "", json_get_text(finding, "message"), NULL);

    lint_add(cases, path, line, message);
}

/* Warnings do not fail eslint, so they are no findings. */
gboolean
eslint_read(char *report, CaseList *cases, GError **error)
{
    g_autoptr(json_t) files = parse(report, error);
    json_t *file, *finding;
    gsize i, j;

    if (files == NULL)
        return FALSE;
    if (!json_is_array(files))
        return fail(error, ERROR_INVALID, "it is not a list of files");
    json_array_foreach(files, i, file)
        json_array_foreach(json_object_get(file, "messages"), j,
                           finding) if (json_get_integer(finding, "severity") == ESLINT_ERROR)
            add_finding(cases, json_get_text(file, "filePath"), finding);
    return TRUE;
}
