/*
 * A line's headers are the nearest line above it with less indentation, the nearest above that with
 * less again, and so on. The first of them that is not a branch or a loop is taken for its
 * function.
 */
#include "proof/read/line_setting.h"

#include "proof/read/pattern.h"

#include <string.h>

#define FARTHEST_HEADER 300
#define LONGEST_SIGNATURE 12

#define BRANCH                                                                                     \
    "^\\s*(\\} ?)?(if|else|elif|match|switch|case|default)\\b|"                                    \
    "^\\s*(_|\\d+|[A-Z].*|\"\\x01*\") => \\{"
#define CONTROL                                                                                    \
    "^\\s*\\w+:\\s*$|^\\s*(\\} ?|async )?"                                                         \
    "(for|while|loop|do|try|catch|except|finally|with|select|unsafe|synchronized)\\b(?!\\.)"
#define WHILE "^\\s*(while\\b|loop\\b|do\\b|for [^;:]*\\{|for \\([^;]*; ?;)"
#define HANDLER "^\\s*(\\} ?)?(except|catch)\\b|\\berr != nil"

#define ONE_LINE_FUNCTION                                                                          \
    "^(?!\\s*(\\} ?)?(if|else|for|while|switch|match|case|catch|let)\\b)"                          \
    "(?=.*\\b(fn|return) )[^=]*\\(.*\\{ .* \\}\\s*$"

#define IMPORT                                                                                     \
    "^\\s*(import\\b|from \\S+ import|(pub(\\(\\w+\\))? )?(use|mod|package|using) \\w|"            \
    "extern crate|export (\\*|\\{)|__all__)|\\brequire\\("
#define DIRECTIVE                                                                                  \
    "^\\s*(#(?!\\s*define \\w+ )|@\\w+(?!.*[;{]\\s*$)|if (__name__|(\\w+\\.)?TYPE_CHECKING))"
#define TYPE_DECLARATION                                                                           \
    "\\bTypeVar\\(|^\\s*((export|declare|pub(\\(\\w+\\))?) )*"                                     \
    "(type \\w|typedef |interface \\w[^(]*$|(struct|enum) \\w+ \\{)"
#define LOGGING                                                                                    \
    "^\\s*((self|this|\\w)\\.)?_?((trace|debug|info|warn|error)!|(?i:log)(_\\w+)?|"                \
    "(?i:s?log|logger|logging|console|tracing|warnings)(\\.|::)(?!append|push|add)\\w+!?)\\("
#define ASSERTION "^\\s*(assert |(debug_|static_)?assert\\w*!?\\()"
#define INERT IMPORT "|" DIRECTIVE "|" TYPE_DECLARATION "|" LOGGING "|" ASSERTION

static const char *
readable(const FileVersion *version, guint line)
{
    return strnlen(version->masked[line], LONGEST_CODE_LINE + 1) <= LONGEST_CODE_LINE
               ? version->masked[line]
               : "";
}

static gboolean
is_blank(const char *line)
{
    return line[strspn(line, " \t\r")] == '\0';
}

/* The nearest line of code above (`step` is -1) or below (1), or "". */
static const char *
neighbour(const FileVersion *version, guint line, int step)
{
    for (guint i = line + step, tried = 0; i < version->n_lines && tried < FARTHEST_HEADER;
         i += step, tried++)
        if (!is_blank(readable(version, i)))
            return version->masked[i];
    return "";
}

/* In C, the return type may have the line above to itself. */
static char *
signature_at(const FileVersion *version, guint first)
{
    GString *signature = g_string_new(NULL);

    if (first > 0 && pattern_is_in("^\\w[\\w *]*\\s*$", readable(version, first - 1)))
        first--;
    for (guint i = first; i < MIN(version->n_lines, first + LONGEST_SIGNATURE); i++) {
        g_string_append_printf(signature, "%s ", readable(version, i));
        if (pattern_is_in("[{:;]\\s*$", readable(version, i)))
            break;
    }
    return g_strdelimit(g_string_free(signature, FALSE), "\r", ' ');
}

/* Whether it can open a block, unlike a lone brace, the end of a signature or a directive. */
static gboolean
can_be_header(const char *line)
{
    const char *start = line + strspn(line, " \t");

    return !is_blank(line) && strchr("{)#\x01", *start) == NULL &&
           !g_str_has_prefix(start, "where");
}

/* In Go, the cases of a `switch` on no value are conditions, and are indented like it. */
static gboolean
is_case_of_bare_switch(const FileVersion *version, guint line)
{
    const gsize indent = strspn(version->masked[line], " \t");

    if (!pattern_is_in("^\\s*case ", version->masked[line]))
        return FALSE;
    for (guint i = line; i-- > 0 && line - i < FARTHEST_HEADER;) {
        const char *above = readable(version, i);

        if (strspn(above, " \t") == indent && g_str_has_prefix(above + indent, "switch"))
            return pattern_is_in("(switch|;) \\{\\s*$", above);
    }
    return FALSE;
}

static gboolean
checks_allocation(const FileVersion *version, guint line)
{
    return pattern_is_in("^\\s*if ?\\((!|.*== NULL)", version->masked[line]) &&
           pattern_is_in("alloc\\w* ?\\(", neighbour(version, line, -1));
}

static void
read_header(const FileVersion *version, guint line, LineSetting *setting)
{
    const char *header = version->masked[line];

    setting->is_inert |= pattern_is_in(INERT, header);
    setting->in_handler |= pattern_is_in(HANDLER, header) || checks_allocation(version, line);
    if (pattern_is_in(CONTROL, header)) {
        setting->in_while |= pattern_is_in(WHILE, header);
        setting->is_last = FALSE;
    } else if (!pattern_is_in(BRANCH, header)) {
        setting->signature = signature_at(version, line);
    }
}

LineSetting
line_setting(const FileVersion *version, guint line)
{
    const char *own = version->masked[line], *below = neighbour(version, line, 1);
    gsize indent = strspn(own, " \t");
    LineSetting setting = {
        .is_inert = pattern_is_in(INERT, own),
        .in_handler = checks_allocation(version, line),
        .is_last = pattern_is_in("^\\s*\\}", below) || pattern_is_in(" => .*,\\s*$", own),
        .decides = pattern_is_in("^\\s*\\? ", below) || is_case_of_bare_switch(version, line),
        .starts = !pattern_is_in("([-(\\[,=+*/&|?.\\\\]|=>| and| or)\\s*$(?<!\\+\\+|--)",
                                 neighbour(version, line, -1)),
        .ends = !pattern_is_in("^\\s*([.?:)\\]]|[-+*/|&]+ |and |or )", below),
    };

    if (pattern_is_in(ONE_LINE_FUNCTION, own))
        setting.signature = g_strndup(own, strcspn(own, "{") + 1);
    for (guint i = line;
         i-- > 0 && indent > 0 && setting.signature == NULL && line - i < FARTHEST_HEADER;) {
        if (strspn(readable(version, i), " \t") < indent && can_be_header(readable(version, i))) {
            indent = strspn(version->masked[i], " \t");
            read_header(version, i, &setting);
        }
    }
    if (setting.signature == NULL)
        setting.signature = g_strdup("");
    return setting;
}

void
line_setting_clear(LineSetting *setting)
{
    g_free(setting->signature);
}
