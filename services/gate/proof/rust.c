#include "proof/rust.h"

/* The line on which the item that starts at `first` ends: at its last brace, or at a semicolon. */
static guint
end_of_item(const FileVersion *version, guint first)
{
    int depth = 0;

    for (guint line = first; line < version->n_lines; line++) {
        for (const char *at = version->masked[line]; *at != '\0'; at++) {
            depth += (*at == '{' || *at == '[' || *at == '(') - (*at == '}' || *at == ']' || *at == ')');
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
    static GRegex *attribute;
    gboolean *is_test = g_new0(gboolean, version->n_lines + 1);

    if (attribute == NULL)
        attribute = g_regex_new("^\\s*#\\[(cfg\\((all\\()?test\\b|(\\w+::)*(rs)?test\\b)", G_REGEX_RAW, 0, NULL);
    for (guint line = 0; file->language == LANGUAGE_RUST && line < version->n_lines; line++)
        if (!is_test[line] && g_regex_match(attribute, version->masked[line], 0, NULL))
            for (guint i = line, end = end_of_item(version, line); i <= end; i++)
                is_test[i] = TRUE;
    return is_test;
}
