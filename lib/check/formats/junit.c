/* JUnit XML. Only cases count: the totals in the headers are often wrong. */
#include "base/error.h"
#include "base/text.h"
#include "check/formats/formats.h"

#include <expat.h>
#include <string.h>

/* New releases of expat prefer XML_GetCurrentLineNumber64, which Debian 12's lacks. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define DEEPEST 100
#define LONGEST_OUTPUT (300 * 1000)

typedef struct {
    XML_Parser parser;
    CaseList *cases;
    guint depth;
    gboolean saw_suite;
    char *suite;

    char *name; /* of the open case, or NULL */
    guint case_depth;
    CaseKind kind;
    GString *message;
    gboolean in_message;
} JunitParser;

static const char *
attribute(const char **attributes, const char *name)
{
    for (; *attributes != NULL; attributes += 2)
        if (g_str_equal(attributes[0], name))
            return attributes[1];
    return "";
}

static gboolean
has_failed(const JunitParser *junit)
{
    return junit->kind == CASE_FAILED || junit->kind == CASE_ERRORED;
}

static void
open_case(JunitParser *junit, const char *class, const char *name, const char *status)
{
    gboolean plain = *class == '\0' || g_str_equal(class, name);

    junit->name = plain ? g_strdup(name) : g_strconcat(class, "::", name, NULL);
    junit->case_depth = junit->depth;
    junit->kind = CASE_PASSED;
    g_string_truncate(junit->message, 0);
    if (g_str_has_prefix(status, "fail"))
        junit->kind = CASE_FAILED;
    else if (g_str_has_prefix(status, "error"))
        junit->kind = CASE_ERRORED;
    else if (g_strv_contains((const char *[]){ "disabled", "notrun", "skipped", NULL }, status))
        junit->kind = CASE_SKIPPED;
}

/* ctest calls these skipped, though nobody chose to skip them and it fails for them. */
static gboolean
could_not_start(const char *why)
{
    static const char *const reasons[] = { "Unable to find executable", "Required Files Missing",
                                           "Fixture dependency failed", NULL };

    return g_strv_contains(reasons, why);
}

static void
open_detail(JunitParser *junit, const char *element, const char *message)
{
    gboolean skipped = g_str_equal(element, "skipped");

    if (g_str_equal(element, "failure"))
        junit->kind = CASE_FAILED;
    else if (g_str_equal(element, "error") || (skipped && could_not_start(message)))
        junit->kind = CASE_ERRORED;
    else if (skipped && !has_failed(junit))
        junit->kind = CASE_SKIPPED;
    junit->in_message = has_failed(junit);
    if (junit->in_message && junit->message->len < CASES_LONGEST_MESSAGE)
        g_string_append_printf(junit->message, "%s\n", message);
}

static void
on_start(void *data, const char *element, const char **attributes)
{
    JunitParser *junit = data;
    const char *name = attribute(attributes, "name");

    if (++junit->depth > DEEPEST) {
        XML_StopParser(junit->parser, XML_FALSE);
        return;
    }
    if (g_str_has_prefix(element, "testsuite")) {
        junit->saw_suite = TRUE;
        text_set(&junit->suite, name);
    } else if (junit->name != NULL) {
        open_detail(junit, element, attribute(attributes, "message"));
    } else if (g_str_equal(element, "testcase")) {
        open_case(junit, attribute(attributes, "classname"), name, attribute(attributes, "status"));
    } else if (g_str_equal(element, "error") || g_str_equal(element, "failure")) {
        open_case(junit, "", text_or(junit->suite, "the suite"), "");
        open_detail(junit, "error", attribute(attributes, "message"));
    }
}

static void
on_text(void *data, const char *text, int length)
{
    JunitParser *junit = data;

    if (junit->in_message && junit->message->len < LONGEST_OUTPUT)
        g_string_append_len(junit->message, text, length);
}

/* Under ctest a case is a whole program, whose passing tests would crowd out its failure. */
static void
close_case(JunitParser *junit)
{
    static GRegex *passes;
    g_autofree char *message = g_regex_replace_literal(
        formats_regex(&passes, "(?m)^(\\S+:PASS|\\[ +(RUN|OK) +\\] .*|ok \\d+\\b.*)\\r?\\n"),
        junit->message->str, -1, 0, "", 0, NULL);

    cases_add(junit->cases, junit->name, junit->kind, text_or(message, junit->message->str));
    g_clear_pointer(&junit->name, g_free);
}

static void
on_end(void *data, const char *element G_GNUC_UNUSED)
{
    JunitParser *junit = data;

    junit->in_message = FALSE;
    if (junit->name != NULL && junit->depth == junit->case_depth)
        close_case(junit);
    junit->depth--;
}

/*
 * Drops what XML forbids and runners write all the same: control characters, raw or by number.
 * Under one root and without their declarations, several reports may follow each other.
 */
static char *
well_formed(const char *report)
{
    static GRegex *forbidden;

    formats_regex(&forbidden, "<\\?xml [^<>]{0,200}>|[\\x01-\\x08\\x0b\\x0c\\x0e-\\x1f]|"
                              "\\xef\\xbf[\\xbe\\xbf]|&#0*(?:[0-8]|1[124-9]|2\\d|3[01]);|"
                              "&#x0*(?i:[0-8bcef]|1[0-9a-f]|fff[ef]);");

    g_autofree char *allowed = g_regex_replace_literal(forbidden, report, -1, 0, "", 0, NULL);

    return g_strconcat("<reports>", allowed, "</reports>", NULL);
}

static gboolean
parse(JunitParser *junit, const char *xml, GError **error)
{
    XML_SetUserData(junit->parser, junit);
    XML_SetElementHandler(junit->parser, on_start, on_end);
    XML_SetCharacterDataHandler(junit->parser, on_text);
    if (XML_Parse(junit->parser, xml, (int)strlen(xml), XML_TRUE) == XML_STATUS_OK)
        return junit->saw_suite || fail(error, ERROR_INVALID, "it holds no <testsuite>");
    if (junit->depth > DEEPEST)
        return fail(error, ERROR_INVALID, "it nests more than %d deep", DEEPEST);
    return fail(error, ERROR_INVALID, "line %lu: %s", XML_GetCurrentLineNumber(junit->parser),
                XML_ErrorString(XML_GetErrorCode(junit->parser)));
}

gboolean
junit_read(char *report, CaseList *cases, GError **error)
{
    g_autofree char *xml = well_formed(report);
    g_autoptr(GString) message = g_string_new(NULL);
    JunitParser junit = { .parser = XML_ParserCreate("UTF-8"), .cases = cases, .message = message };
    gboolean read = parse(&junit, xml, error);

    XML_ParserFree(junit.parser);
    g_free(junit.suite);
    g_free(junit.name);
    return read;
}
