/*
 * A run is green only if it ended in time, exited with 0, and its report names no failure. It is
 * `broken` if the result cannot be trusted to list the failures: the report is unreadable or cut
 * short, no test ran, or the exit status is not explained by it. Only a full run with a report that
 * is not broken is `complete`.
 *
 * A full run in which every test fails is broken too, since it would excuse any change. It is still
 * `complete`, so that a change that breaks every test is told which they are.
 */
#include "check/judge.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/excerpt.h"
#include "base/text.h"
#include "check/config.h"
#include "check/presets/presets.h"

#include <signal.h>

#define NAMES_IN_SUMMARY 3
#define LONGEST_SUMMARY 300
#define LONGEST_FAILURES 6000
#define LONGEST_OUTPUT 4000

static ReportReader
reader_for(const CheckConfig *check)
{
    const CheckPreset *preset = check_preset_find(check->preset);

    if (preset != NULL && preset->read != NULL)
        return preset->read;
    if (check->format == CHECK_CONFIG__FORMAT__JUNIT)
        return junit_read;
    return check->format == CHECK_CONFIG__FORMAT__TAP ? tap_read : lint_read;
}

/* When pytest stops early (-x, an import error, pytest.exit), only its output says so. */
static void
note_early_stop(const char *output, CaseList *cases)
{
    static GRegex *banner;
    g_autofree char *plain = text_printable(output);
    g_auto(GStrv) stop = formats_match(
        formats_regex(&banner,
                      "(?m)^!+ ((?:stopping after|Interrupted:|xdist|_pytest|Keyboard).*) !+$"),
        plain);

    if (stop != NULL)
        cases_cut_short(cases, "pytest stopped early: %s", stop[1]);
}

static gboolean
read_report(const CheckConfig *check, const CheckOutput *run, CaseList *cases, GError **error)
{
    if (run->report_fault != NULL)
        return fail(error, ERROR_INVALID, "%s", run->report_fault);

    g_autofree char *text = g_utf8_make_valid(run->report, (gssize)run->report_size);
    char *start = text + text_mark_length(text);

    if (*start == '\0' && check->format != CHECK_CONFIG__FORMAT__LINT)
        return fail(error, ERROR_INVALID, "nothing was written to $NIGHTSHIFT_REPORT");
    if (check->format == CHECK_CONFIG__FORMAT__JUNIT && run->status != 0)
        note_early_stop(run->output, cases);
    return reader_for(check)(start, cases, error);
}

static guint
count_failed(const CheckResult *result)
{
    guint failed = 0;

    for (gsize i = 0; i < result->n_cases; i++)
        failed += result->cases[i]->failed;
    return failed;
}

static char *
describe_cases(const CheckResult *result, guint total)
{
    guint failed = count_failed(result), named = 0, skipped = 0;
    GString *text = g_string_new(NULL);

    for (gsize i = 0; i < result->n_cases; i++)
        skipped += result->cases[i]->skipped;
    total -= skipped;
    if (result->findings)
        g_string_printf(text, "%u finding%s", failed, text_plural(failed));
    else if (failed > 0)
        g_string_printf(text, "%u of %u test%s failed", failed, total, text_plural(total));
    else
        g_string_printf(text, "%u test%s passed", total, text_plural(total));
    for (gsize i = 0; i < result->n_cases && named <= NAMES_IN_SUMMARY; i++)
        if (result->cases[i]->failed > 0 && ++named > 0)
            g_string_append_printf(text, "%s%s", named == 1 ? ": " : ", ",
                                   named > NAMES_IN_SUMMARY ? "…" : result->cases[i]->name);
    return g_string_free(text, FALSE);
}

/* Sets `broken` for a run in a named format that ended in time, and returns the summary. */
static char *
judge_report(const CheckConfig *check, CheckResult *result, const CaseList *cases,
             const GError *unreadable)
{
    int status = result->status;
    gboolean any_failed = count_failed(result) > 0;

    if (status > 128 && status <= 128 + SIGSYS) {
        result->broken = CHECK_RESULT__BROKEN__CUT_SHORT;
        return g_strdup_printf("it was killed (exit %d)", status);
    }
    if (unreadable != NULL) {
        result->broken = CHECK_RESULT__BROKEN__UNREADABLE;
        return g_strdup_printf("exit %d, and no readable report: %s", status, unreadable->message);
    }
    if (cases->cut_short != NULL) {
        result->broken = CHECK_RESULT__BROKEN__CUT_SHORT;
        return g_strdup(cases->cut_short);
    }
    /* A rerun may rightly be of nothing but a file that does not load. */
    if (cases->ran == 0 && !result->findings && !(result->partial && any_failed)) {
        result->broken = CHECK_RESULT__BROKEN__NO_TESTS;
        return g_strdup_printf("no test ran (exit %d)", status);
    }
    if (status != 0 && !any_failed) {
        result->broken = CHECK_RESULT__BROKEN__UNEXPLAINED;
        return g_strdup_printf("exit %d, though its report names no failure", status);
    }

    g_autofree char *tally = describe_cases(result, cases->count);

    if (cases->passed > 0 || result->partial || !check_runs_tests(check))
        return g_steal_pointer(&tally);
    result->broken = CHECK_RESULT__BROKEN__NONE_PASSED;
    return g_strconcat("no test passes; ", tally, NULL);
}

static char *
judge_run(const CheckConfig *check, const CheckOutput *run, CheckResult *result)
{
    g_autoptr(CaseList) cases = cases_new(run->root);
    g_autoptr(GError) unreadable = NULL;
    gboolean named = check->format != CHECK_CONFIG__FORMAT__EXIT;

    if (named && read_report(check, run, cases, &unreadable))
        cases_move_to_result(cases, result);
    if (run->timed_out) {
        g_autofree char *limit = clock_format_duration(check->timeout_ms);

        return g_strdup_printf("timed out after %s", limit);
    }
    if (run->status == 126 || run->status == 127) {
        result->broken = CHECK_RESULT__BROKEN__CANNOT_RUN;
        return g_strdup_printf("a command was not %s (exit %d)",
                               run->status == 127 ? "found" : "executable", run->status);
    }
    if (named)
        return judge_report(check, result, cases, unreadable);
    return run->status == 0 ? g_strdup("passed") : g_strdup_printf("exit %d", run->status);
}

static void
append_failures(GString *excerpt, const CheckResult *result)
{
    for (gsize i = 0; i < result->n_cases && excerpt->len < LONGEST_FAILURES; i++) {
        const TestCase *test = result->cases[i];

        if (test->failed > 0 && result->findings)
            g_string_append_printf(excerpt, "%s\n", text_or(test->message, test->name));
        else if (test->failed > 0)
            g_string_append_printf(excerpt, "FAILED %s\n%s%s", test->name, test->message,
                                   *test->message != '\0' ? "\n\n" : "");
    }
}

/*
 * The failures, then the end of the output. With no output and no failure message, use the end of
 * the report, to which the command may have redirected a compiler's errors.
 */
static char *
make_excerpt(const CheckResult *result, const CheckOutput *run)
{
    GString *excerpt = g_string_new(NULL);
    gsize size = MIN(run->report_size, 2 * LONGEST_OUTPUT);
    g_autofree char *report_end =
        size > 0 ? g_utf8_make_valid(run->report + run->report_size - size, (gssize)size) : NULL;

    append_failures(excerpt, result);

    gboolean explained = FALSE;

    for (gsize i = 0; i < result->n_cases; i++)
        explained |= *result->cases[i]->message != '\0';

    g_autofree char *tail = excerpt_with_tail(
        text_or(run->output, explained ? "" : text_or(report_end, "")), LONGEST_OUTPUT);

    return g_string_free(g_string_append(excerpt, tail), FALSE);
}

CheckResult *
check_judge(const CheckConfig *check, const CheckOutput *run)
{
    CheckResult *result = check_result_new(check);

    result->status = run->status;
    result->timed_out = run->timed_out;
    result->partial = run->partial;

    g_autofree char *summary = judge_run(check, run, result);
    gboolean sound = !result->timed_out && (result->broken == CHECK_RESULT__BROKEN__NOT ||
                                            result->broken == CHECK_RESULT__BROKEN__NONE_PASSED);

    result->summary = text_one_line(summary, LONGEST_SUMMARY);
    result->green = sound && result->status == 0 && count_failed(result) == 0;
    result->complete = sound && !result->partial && check->format != CHECK_CONFIG__FORMAT__EXIT;
    if (!result->green)
        result->excerpt = make_excerpt(result, run);
    return result;
}

GStrv
check_rerun_arguments(const CheckConfig *check, char *const *names, gsize count)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    const CheckPreset *preset = check_preset_find(check->preset);

    if (preset != NULL)
        preset->select(names, count, arguments);
    for (gsize i = 0; preset == NULL && i < count; i++)
        g_strv_builder_add(arguments, names[i]);
    return g_strv_builder_end(arguments);
}
