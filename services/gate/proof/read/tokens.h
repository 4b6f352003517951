/* Source text as words, strings and punctuation, without its comments and layout. Pure. */
#pragma once

#include "proof/read/diff.h"

typedef struct {
    const char *text;
    guint start, end; /* offsets in the file */
    guint line, column;
    gboolean starts_line;
    guint partner; /* the index of the matching bracket; of any other token, its own */
} SourceToken;

typedef struct {
    Language language;
    const char *text; /* the version's, lent */
    char *masked;
    SourceToken *at; /* with an empty token after the last */
    guint count;
    GStringChunk *strings;
} SourceTokens;

/* Of the lines that `wanted` marks, or of all if it is NULL. */
SourceTokens *tokens_new(Language language, const FileVersion *version, const gboolean *wanted);
void tokens_free(SourceTokens *tokens);

/* Whether the token is one of `choices`, which have spaces between them. */
gboolean token_is(const SourceToken *token, const char *choices);
gboolean token_is_word(const SourceToken *token);
gboolean token_is_string(const SourceToken *token);

/* The index after token `index`, and after all that it encloses if it opens a bracket. */
guint tokens_skip(const SourceTokens *tokens, guint index, guint end);

/*
 * Appends tokens `first` up to `end`, in a form that is equal for code that differs only in layout.
 */
void tokens_spell(const SourceTokens *tokens, guint first, guint end, GString *out);

/* Searches the masked text of those tokens. `out_match` may be NULL. */
gboolean tokens_match(const SourceTokens *tokens, guint first, guint end, const GRegex *regex,
                      GMatchInfo **out_match);
