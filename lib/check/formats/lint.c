/*
 * Findings as `path:line: message`, with or without a column, or as tsc's
 * `path(line,column): message`. Other lines are commentary.
 */
#include "base/text.h"
#include "check/formats/formats.h"

#include <string.h>

#define LONGEST_LINE 2000

void
lint_add(CaseList *cases, const char *path, const char *place, const char *message)
{
    static GRegex *positions;

    formats_regex(&positions, "(?i)(\\b(?:lines?|row|col|column)[ :#]{0,2}|(?<=[\\w)]):)\\d+\\b"
                              "(?:(?:-|, ?| and | to )\\d+\\b)*|(?<=[ (\\[])\\d+(?=:\\d)");

    const char *relative = cases_relative_path(cases, path);
    g_autofree char *placeless = g_regex_replace(positions, message, -1, 0, "\\1N", 0, NULL);
    g_autofree char *name = g_strconcat(relative, ": ", placeless, NULL);
    g_autofree char *whole = g_strconcat(relative, ":", place, ": ", message, NULL);

    cases_add(cases, name, CASE_FAILED, whole);
}

/* "Started at 12:30:45" has the shape of a finding too. */
static gboolean
ends_with_hour(const char *path)
{
    static GRegex *hour;

    return g_regex_match(formats_regex(&hour, "(?:^|[\\s\\[(]|-\\d\\dT)\\d\\d?$"), path, 0, NULL);
}

gboolean
lint_read(char *report, CaseList *cases, GError **error G_GNUC_UNUSED)
{
    static GRegex *pattern;

    formats_regex(&pattern,
                  "^(\\S.*?)(?|:(\\d+(?::\\d+)?)(?::|(?= ))|\\((\\d+,\\d+)\\):)\\s*(.*)$");
    for (char *line; cases->cut_short == NULL && (line = formats_next_line(&report));) {
        line[strnlen(line, LONGEST_LINE)] = '\0';

        g_autofree char *plain = text_printable(line);
        g_auto(GStrv) finding = formats_match(pattern, plain);

        if (finding != NULL && !ends_with_hour(finding[1]))
            lint_add(cases, finding[1], finding[2], finding[3]);
    }
    return TRUE;
}
