/*
 * Each side of a file is boiled down to its tokens, and the two are compared. Space survives only
 * between words, inside strings, and as the depth of each Python statement.
 */
#include "proof/read/code_change.h"

#include "base/list.h"
#include "base/text.h"
#include "proof/read/pattern.h"
#include "proof/read/rust.h"
#include "source/mask.h"

#include <string.h>

/* Attributes that speak only to the documentation or to the linter. */
#define RUST_REMARK "^\\s*#!?\\[(doc|allow|warn|deny)\\b[^\\]]*\\]\\s*$"
#define RUST_LINTS_START "^\\s*#!?\\[(allow|warn|deny)\\(\\s*$"
#define RUST_LINTS_PART "^[\\w\\s:,]*(\\)\\]\\s*)?$"

/* With #error below it, this only stops a build that mixes two releases. */
#define VERSION_GUARD "^\\s*#\\s*if(?:[\\s()|&]++|\\w*VERSION\\w* *!= *\\d+)++$"

typedef struct {
    Language language;
    GString *tokens;
    char last;       /* the last byte of masked text that was not a space */
    gboolean spaced; /* space has come since */
    int brackets;    /* that are open */
    GArray *indents; /* of the open Python blocks */
} TokenReader;

gboolean
line_declares_version(const char *line)
{
    /* The version of a protocol, or the oldest one supported, is behaviour. */
    return pattern_is_in("(?i)^\\s*((#define|export|pub|public|private|static|final|const|let|var|"
                         "string|char|int)[ *]+)*"
                         "(?!\\w*(min|max|api|schema|protocol|format|required|supported)_?version)"
                         "(\\w+_)?_*version(_?(info|tuple|string|major|minor|patch|micro))?_*(\\["
                         "\\]|: ?[\\w&' ]+| string)?( *= *| +)"
                         "([\"']v?\\d+\\.\\d[\\w.+-]*[\"']|\\(\\d+, ?\\d[\\w, "
                         "\"']*\\)|(?(6)\\d+|(?!)))( as const)?;?\\s*(#.*|/[/*].*)?$",
                         line + text_mark_length(line));
}

static gboolean
is_word(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

static void
start_python_statement(TokenReader *reader, gsize indent)
{
    GArray *open = reader->indents;

    while (open->len > 0 && g_array_index(open, gsize, open->len - 1) >= indent)
        g_array_set_size(open, open->len - 1);
    g_array_append_val(open, indent);
    g_string_append_printf(reader->tokens, "\n%u:", open->len);
}

static void
read_byte(TokenReader *reader, char masked, char original)
{
    const gboolean closes = strchr(")]}", masked) != NULL;
    const gboolean either_quote =
        reader->language == LANGUAGE_PYTHON || reader->language == LANGUAGE_JAVASCRIPT;

    if (reader->spaced && is_word(reader->last) && is_word(masked))
        g_string_append_c(reader->tokens, ' ');
    /* Formatters add a comma when they put a closing bracket on a line of its own. */
    if (reader->spaced && reader->last == ',' && closes)
        g_string_truncate(reader->tokens, reader->tokens->len - 1);
    g_string_append_c(reader->tokens, masked == '\'' && either_quote ? '"' : original);
    reader->brackets += (strchr("([{", masked) != NULL) - closes;
    reader->last = masked;
}

static void
read_line(TokenReader *reader, const char *masked, const char *line)
{
    const gsize start = text_mark_length(masked), indent = strspn(masked + start, " \t\r\f");

    if (reader->last == MASK_STRING)
        g_string_append_c(reader->tokens, '\n');
    else if (reader->language == LANGUAGE_PYTHON && reader->brackets <= 0 &&
             masked[start + indent] != '\0')
        start_python_statement(reader, indent);
    reader->spaced = TRUE;
    for (gsize i = start; masked[i] != '\0'; i++) {
        if (!g_ascii_isspace(masked[i]))
            read_byte(reader, masked[i], line[i]);
        reader->spaced = g_ascii_isspace(masked[i]);
    }
}

/* Whether the line has no effect on a program that builds. `in_lints` is kept from line to line. */
static gboolean
is_remark(const FileVersion *version, guint line, gboolean *in_lints)
{
    const char *masked = version->masked[line];

    if (*in_lints ? pattern_is_in(RUST_LINTS_PART, masked)
                  : pattern_is_in(RUST_LINTS_START, masked)) {
        *in_lints = strchr(masked, ']') == NULL;
        return TRUE;
    }
    *in_lints = FALSE;
    return line_declares_version(version->lines[line]) || pattern_is_in(RUST_REMARK, masked) ||
           (pattern_is_in(VERSION_GUARD, masked) && line + 1 < version->n_lines &&
            pattern_is_in("^\\s*#\\s*error\\b", version->masked[line + 1]));
}

static char *
tokens_of(const FileDiff *file, const FileVersion *version)
{
    g_autofree gboolean *is_test = rust_test_lines(file, version);
    g_autoptr(GArray) indents = g_array_new(FALSE, FALSE, sizeof(gsize));
    TokenReader reader = { file->language, g_string_new(NULL), .indents = indents };
    gboolean in_lints = FALSE;

    for (guint i = 0; i < version->n_lines; i++) {
        if (is_test[i] || is_remark(version, i, &in_lints))
            continue;
        /* In a language that we cannot read, any space may matter. So may Go's directives. */
        if (file->language == LANGUAGE_OTHER || g_str_has_prefix(version->lines[i], "//go:"))
            g_string_append_printf(reader.tokens, "%.*s\n", (int)strcspn(version->lines[i], "\r"),
                                   version->lines[i]);
        else
            read_line(&reader, version->masked[i], version->lines[i]);
    }
    return g_string_free(reader.tokens, FALSE);
}

gboolean
diff_changes_code(const GPtrArray *diff)
{
    FOR_EACH (FileDiff, file, diff) {
        if (file->kind != PATH_CODE)
            continue;

        g_autofree char *before = tokens_of(file, &file->before);
        g_autofree char *after = tokens_of(file, &file->after);

        if (file->binary || !g_str_equal(before, after))
            return TRUE;
    }
    return FALSE;
}
