#include "proof/read/tokens.h"

#include "base/text.h"
#include "source/mask.h"

#include <string.h>

#define QUOTES "\"'`"

static gboolean
is_in_word(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || byte == '$' || (guchar)byte >= 0x80;
}

static guint
token_length(const char *masked)
{
    static const char inside[] = { MASK_STRING, '\r', '\n', '\0' };
    const char quote[] = { *masked, '\0' };
    guint length = 0;

    while (is_in_word(masked[length]))
        length++;
    if (*masked == MASK_STRING)
        return strspn(masked, inside);
    if (strchr(QUOTES, *masked) == NULL)
        return MAX(length, 1);
    length = strspn(masked, quote);

    const guint closing = length + strspn(masked + length, inside);

    return masked[closing] == *quote ? closing + strspn(masked + closing, quote) : length;
}

/* A bracket that is never closed encloses the rest of the file. */
static void
pair_brackets(SourceTokens *tokens)
{
    g_autofree guint *open = g_new(guint, tokens->count + 1);
    guint depth = 0;

    for (guint i = 0; i < tokens->count; i++) {
        const char first = tokens->masked[tokens->at[i].start];

        tokens->at[i].partner = i;
        if (strchr("([{", first) != NULL) {
            tokens->at[i].partner = tokens->count;
            open[depth++] = i;
        } else if (strchr(")]}", first) != NULL && depth > 0) {
            tokens->at[i].partner = open[--depth];
            tokens->at[open[depth]].partner = i;
        }
    }
}

SourceTokens *
tokens_new(Language language, const FileVersion *version, const gboolean *wanted)
{
    SourceTokens *tokens = g_new0(SourceTokens, 1);
    GArray *all = g_array_new(FALSE, FALSE, sizeof(SourceToken));
    char *masked = g_strjoinv("\n", version->masked);
    SourceToken token = { .start = text_mark_length(masked), .starts_line = TRUE };

    tokens->strings = g_string_chunk_new(4096);
    for (guint line_start = token.start; masked[token.start] != '\0'; token.start = token.end) {
        const gboolean is_space = g_ascii_isspace(masked[token.start]);

        token.end = token.start + (is_space ? 1 : token_length(masked + token.start));
        token.column = token.start - line_start;
        if (!is_space && (wanted == NULL || wanted[token.line])) {
            token.text = g_string_chunk_insert_len(tokens->strings, version->text + token.start,
                                                   token.end - token.start);
            g_array_append_val(all, token);
        }
        token.starts_line = is_space && (token.starts_line || masked[token.start] == '\n');
        for (guint i = token.start; i < token.end; i++) {
            token.line += masked[i] == '\n';
            line_start = masked[i] == '\n' ? i + 1 : line_start;
        }
    }
    token.text = "";
    tokens->count = token.partner = all->len;
    tokens->at = (SourceToken *)g_array_free(g_array_append_val(all, token), FALSE);
    tokens->language = language;
    tokens->text = version->text;
    tokens->masked = masked;
    pair_brackets(tokens);
    return tokens;
}

void
tokens_free(SourceTokens *tokens)
{
    g_string_chunk_free(tokens->strings);
    g_free(tokens->masked);
    g_free(tokens->at);
    g_free(tokens);
}

gboolean
token_is(const SourceToken *token, const char *choices)
{
    for (gsize length; *choices != '\0'; choices += length + (choices[length] == ' ')) {
        length = strcspn(choices, " ");
        if (strncmp(token->text, choices, length) == 0 && token->text[length] == '\0')
            return TRUE;
    }
    return FALSE;
}

gboolean
token_is_word(const SourceToken *token)
{
    return is_in_word(*token->text);
}

gboolean
token_is_string(const SourceToken *token)
{
    return strspn(token->text, QUOTES) > 0;
}

guint
tokens_skip(const SourceTokens *tokens, guint index, guint end)
{
    return MIN(MAX(index, tokens->at[index].partner) + 1, end);
}

void
tokens_spell(const SourceTokens *tokens, guint first, guint end, GString *out)
{
    for (guint i = first, outside = first; i < end; i++) {
        const SourceToken *token = &tokens->at[i];

        /* Outside brackets, Python's indentation is part of the code. */
        if (tokens->language == LANGUAGE_PYTHON && i == outside && i > first && token->starts_line)
            g_string_append_printf(out, "\n%u ", token->column);
        if (i == outside)
            outside = tokens_skip(tokens, i, end);
        for (const char *at = token->text; *at != '\0'; at++)
            if (*at != '\r')
                g_string_append_c(out, *at);
        g_string_append_c(out, ' ');
    }
}

gboolean
tokens_match(const SourceTokens *tokens, guint first, guint end, const GRegex *regex,
             GMatchInfo **out_match)
{
    const guint start = tokens->at[first].start;

    return g_regex_match_full(regex, tokens->masked + start,
                              first < end ? tokens->at[end - 1].end - start : 0, 0, 0, out_match,
                              NULL);
}
