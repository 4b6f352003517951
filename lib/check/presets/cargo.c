/* The text of `cargo test`, which has no other format on stable Rust. */
#include "base/text.h"
#include "check/presets/presets.h"

#include <string.h>

/* Leaves out what changes by itself: a doctest's line. */
#define TEST_NAME "(.{1,1000}?)(?: ?\\(line \\d+\\))?"

#define LONGEST_QUOTE (CASES_LONGEST_MESSAGE * 3 / 4)

typedef struct {
    CaseList *cases;
    char *program;
    guint64 planned, seen;
    gboolean explained; /* the program has a failed test */
    gboolean quoting;   /* these lines are the failed tests' own output */
    char *quoted;       /* the test whose output `quote` is, or NULL */
    GString *quote;
} CargoParser;

static void
add_test(CargoParser *cargo, const char *test, const char *outcome)
{
    g_autofree char *name = g_strconcat(cargo->program, CASES_NESTING, test, NULL);
    gboolean failed = g_str_equal(outcome, "FAILED");

    cases_add(cargo->cases, name,
              failed                       ? CASE_FAILED
              : g_str_equal(outcome, "ok") ? CASE_PASSED
                                           : CASE_SKIPPED,
              NULL);
    cargo->explained |= failed;
    cargo->seen++;
}

/* The panic comes last, after whatever the test printed. */
static void
end_quote(CargoParser *cargo)
{
    if (cargo->quoted == NULL)
        return;

    g_autofree char *name = g_steal_pointer(&cargo->quoted);
    g_autofree char *message = text_tail(cargo->quote->str, LONGEST_QUOTE);

    cases_set_message(cargo->cases, name, message);
    g_string_truncate(cargo->quote, 0);
}

static void
read_quote(CargoParser *cargo, const char *line)
{
    static GRegex *pattern;
    g_auto(GStrv) heading =
        formats_match(formats_regex(&pattern, "^---- " TEST_NAME " stdout ----$"), line);

    if (heading != NULL || g_str_equal(line, "stack backtrace:") || g_str_equal(line, "failures:"))
        end_quote(cargo);
    if (heading != NULL)
        cargo->quoted = g_strconcat(cargo->program, CASES_NESTING, heading[1], NULL);
    else if (cargo->quoted != NULL)
        g_string_append_c(g_string_append(cargo->quote, line), '\n');
    cargo->quoting = !g_str_has_prefix(line, "test result: FAILED");
}

static void
end_program(CargoParser *cargo)
{
    end_quote(cargo);
    if (cargo->seen != cargo->planned)
        cases_cut_short(cargo->cases,
                        "%s reported %" G_GUINT64_FORMAT " of its %" G_GUINT64_FORMAT " tests",
                        cargo->program, cargo->seen, cargo->planned);
    g_free(cargo->program);
    *cargo = (CargoParser){ .cases = cargo->cases, .quote = cargo->quote };
}

/* A program's name leaves out its hash, which changes by itself. */
static gboolean
read_heading(CargoParser *cargo, const char *line)
{
    static GRegex *pattern;
    g_auto(GStrv) heading = formats_match(
        formats_regex(&pattern, "^ +(?:Running (?:unittests )?(.+) \\((?:[^()]*/)?([^/()]+)"
                                "-[0-9a-f]{16}\\)|(Doc-tests) (\\S+))$"),
        line);

    if (heading == NULL)
        return FALSE;
    end_program(cargo);
    cargo->program = *heading[3] != '\0' ? g_strconcat(heading[4], " doc", NULL)
                                         : g_strconcat(heading[2], " ", heading[1], NULL);
    return TRUE;
}

static void
read_progress(CargoParser *cargo, const char *line)
{
    static GRegex *test_pattern, *plan_pattern;
    g_auto(GStrv) test =
        formats_match(formats_regex(&test_pattern, "test " TEST_NAME
                                                   "(?: - (?:should panic|compile|compile fail))?"
                                                   " \\.\\.\\. (ok|FAILED|ignored)"),
                      line);
    g_auto(GStrv) plan =
        formats_match(formats_regex(&plan_pattern, "^running (\\d+) tests?$"), line);

    if (test != NULL)
        add_test(cargo, test[1], test[2]);
    else if (plan != NULL)
        cargo->planned += g_ascii_strtoull(plan[1], NULL, 10);
    else if (g_str_equal(line, "failures:"))
        cargo->quoting = TRUE;
    else if (!cargo->explained && strstr(line, "test failed, to rerun pass") != NULL)
        cases_add(cargo->cases, cargo->program, CASE_ERRORED, line);
}

gboolean
cargo_read(char *report, CaseList *cases, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GString) quote = g_string_new(NULL);
    CargoParser cargo = { .cases = cases, .quote = quote };

    for (char *line; (line = formats_next_line(&report));) {
        if (cargo.quoting)
            read_quote(&cargo, line);
        else if (!read_heading(&cargo, line) && cargo.program != NULL)
            read_progress(&cargo, line);
    }
    end_program(&cargo);
    return TRUE;
}
