/*
 * The Test Anything Protocol, up to version 14. Subtests are indented by four spaces and come
 * before the line that names their parent, so points wait in a list until their names are whole.
 * Buffered subtests come after their parent, in braces; at the closing one the parent is moved
 * behind them.
 */
#include "base/error.h"
#include "base/list.h"
#include "check/formats/formats.h"

#include <string.h>

#define INDENT 4
#define DEEPEST 32
#define LONGEST_LINE 4000

typedef struct {
    char *name;
    CaseKind kind;
    guint depth; /* of the outermost test in its name so far */
    GString *message;
} TapPoint;

typedef struct {
    gboolean has_plan;
    guint64 planned, seen;
    guint opener; /* from 1, the place in the list of the point whose brace is open; or 0 */
} TapLevel;

typedef struct {
    CaseList *cases;
    GPtrArray *points;
    TapLevel levels[DEEPEST + 2];
    gboolean after_point;
    gsize yaml_indent; /* of the open block of diagnostics, or 0 */
} TapParser;

static void
point_free(gpointer data)
{
    TapPoint *point = data;

    g_free(point->name);
    g_string_free(point->message, TRUE);
    g_free(point);
}

static TapPoint *
last_point(const TapParser *tap)
{
    return tap->points->len > 0 ? tap->points->pdata[tap->points->len - 1] : NULL;
}

static void
close_level(TapParser *tap, guint depth)
{
    TapLevel *level = &tap->levels[depth];

    if (level->has_plan && level->planned != level->seen)
        cases_cut_short(tap->cases,
                        "it planned %" G_GUINT64_FORMAT " tests and ran %" G_GUINT64_FORMAT,
                        level->planned, level->seen);
    *level = (TapLevel){ 0 };
}

static void
adopt_subtests(TapParser *tap, TapPoint *parent)
{
    for (guint i = tap->points->len; i-- > 0;) {
        TapPoint *child = tap->points->pdata[i];

        if (child->depth <= parent->depth)
            break;

        g_autofree char *own = child->name;

        child->name = g_strconcat(parent->name, CASES_NESTING, own, NULL);
        child->depth = parent->depth;
        if (parent->kind == CASE_SKIPPED)
            child->kind = CASE_SKIPPED;
        else if (parent->kind == CASE_PASSED)
            parent->kind = CASE_GROUP_PASSED;
    }
    close_level(tap, parent->depth + 1);
}

/* The description, unescaped and without its directive. */
static char *
read_description(const char *text, gboolean *out_skipped)
{
    GString *name = g_string_new(NULL);

    for (const char *at = text; *at != '\0'; at++) {
        if (at[0] == '\\' && (at[1] == '#' || at[1] == '\\')) {
            at++;
        } else if (*at == '#' && (at == text || at[-1] == ' ' || at[-1] == '\t')) {
            const char *word = at + 1 + strspn(at + 1, " \t");

            *out_skipped = g_ascii_strncasecmp(word, "skip", 4) == 0 ||
                           (g_ascii_strncasecmp(word, "todo", 4) == 0 && !g_ascii_isalpha(word[4]));
            if (*out_skipped || g_str_has_prefix(word, "time="))
                break;
        }
        g_string_append_c(name, *at);
    }
    return g_strchomp(g_string_free(name, FALSE));
}

static void
add_point(TapParser *tap, guint depth, gboolean ok, const char *description)
{
    TapPoint *point = g_new0(TapPoint, 1);
    gboolean skipped = FALSE;
    g_autofree char *name = read_description(description, &skipped);
    guint64 number = ++tap->levels[depth].seen;

    point->name = *name != '\0' ? g_strdup(cases_relative_path(tap->cases, name))
                                : g_strdup_printf("%" G_GUINT64_FORMAT, number);
    point->kind = skipped ? CASE_SKIPPED : ok ? CASE_PASSED : CASE_FAILED;
    point->depth = depth;
    point->message = g_string_new(NULL);
    adopt_subtests(tap, point);
    g_ptr_array_add(tap->points, point);
    tap->levels[depth].opener = g_str_has_suffix(description, "{") ? tap->points->len : 0;
    tap->after_point = TRUE;
}

static void
close_brace(TapParser *tap, guint depth)
{
    TapPoint *parent = g_ptr_array_steal_index(tap->points, tap->levels[depth].opener - 1);

    if (g_str_has_suffix(parent->name, " {"))
        parent->name[strlen(parent->name) - 2] = '\0';
    adopt_subtests(tap, parent);
    g_ptr_array_add(tap->points, parent);
    for (guint level = depth; level <= DEEPEST; level++)
        tap->levels[level].opener = 0;
}

static void
add_diagnostic(TapParser *tap, const char *text)
{
    TapPoint *point = last_point(tap);

    if (point != NULL && point->kind == CASE_FAILED && point->message->len < CASES_LONGEST_MESSAGE)
        g_string_append_printf(point->message, "%s\n", text);
}

/* Plans add up, so that the output of several programs may follow each other. */
static void
read_statement(TapParser *tap, guint depth, const char *text)
{
    static GRegex *point_pattern, *plan_pattern;
    g_auto(GStrv) point = formats_match(
        formats_regex(&point_pattern, "^(not )?ok(?:\\s+\\d+)?(?:\\s+-)?(?:\\s+(.*))?$"), text);
    g_auto(GStrv) plan =
        formats_match(formats_regex(&plan_pattern, "^1\\.\\.(\\d{1,9})\\s*(?:#|$)"), text);

    if (point != NULL) {
        add_point(tap, depth, *point[1] == '\0', point[2]);
    } else if (plan != NULL) {
        tap->levels[depth].has_plan = TRUE;
        tap->levels[depth].planned += g_ascii_strtoull(plan[1], NULL, 10);
    } else if (g_str_equal(text, "{") && tap->points->len > 0 && last_point(tap)->depth == depth) {
        tap->levels[depth].opener = tap->points->len;
    } else if (g_str_equal(text, "}") && tap->levels[depth].opener > 0) {
        close_brace(tap, depth);
    } else if (g_ascii_strncasecmp(text, "Bail out!", 9) == 0) {
        cases_cut_short(tap->cases, "it bailed out:%s", text[9] != '\0' ? text + 9 : " no reason");
    } else if (*text == '#' && !g_str_has_prefix(text, "# Subtest")) {
        add_diagnostic(tap, text + 1);
    }
}

static void
read_line(TapParser *tap, char *line)
{
    gsize indent = strspn(line, " ");
    char *text = line + indent;
    gboolean after_point = tap->after_point;

    text[strnlen(text, LONGEST_LINE)] = '\0';
    tap->after_point = FALSE;
    if (tap->yaml_indent > 0 && (indent >= tap->yaml_indent || *text == '\0')) {
        if (indent == tap->yaml_indent && g_str_equal(text, "..."))
            tap->yaml_indent = 0;
        else
            add_diagnostic(tap, line + MIN(indent, tap->yaml_indent));
        return;
    }
    tap->yaml_indent = after_point && g_str_equal(text, "---") ? indent : 0;
    if (indent % INDENT == 0 && indent / INDENT <= DEEPEST)
        read_statement(tap, indent / INDENT, text);
    else if (indent % INDENT == 0 && g_str_has_prefix(text, "not ok"))
        cases_cut_short(tap->cases, "its subtests nest more than %d deep", DEEPEST);
}

gboolean
tap_read(char *report, CaseList *cases, GError **error)
{
    g_autoptr(GPtrArray) points = g_ptr_array_new_with_free_func(point_free);
    TapParser tap = { .cases = cases, .points = points };

    for (char *line; points->len <= CASES_MOST && (line = formats_next_line(&report));)
        read_line(&tap, line);
    if (points->len == 0 && !tap.levels[0].has_plan && cases->cut_short == NULL)
        return fail(error, ERROR_INVALID, "it holds no TAP");
    FOR_EACH (TapPoint, point, points)
        cases_add(cases, point->name, point->kind, point->message->str);
    if (!tap.levels[0].has_plan)
        cases_cut_short(cases, "its report has no plan, such as 1..%u", points->len);
    close_level(&tap, 0);
    if (points->len > 0 && last_point(&tap)->depth > 0)
        cases_cut_short(cases, "its report ends within a subtest");
    return TRUE;
}
