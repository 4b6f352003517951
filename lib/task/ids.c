#include "task/ids.h"

#include <string.h>

#define NAME_PUNCTUATION "._-/+#@"
#define LONGEST_WORDS 48
#define LONGEST_COMPOSED 1024
#define DIGEST_LENGTH 6

/* These tell "C++" from "C#" and "a < b" from "a > b". */
#define MEANINGFUL_SYMBOLS "+#<>=&|%"

/* Normalizing is quadratic on a run of accents, so a long text is cut and given a digest. */
static char *
compose(const char *text)
{
    gsize length = strnlen(text, LONGEST_COMPOSED);
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    g_autofree char *composed = g_utf8_normalize(valid, -1, G_NORMALIZE_NFC);

    return text[length] == '\0' ? g_steal_pointer(&composed) : id_with_digest(composed, text);
}

static char *
keep_words(const char *text, const char *punctuation)
{
    GString *id = g_string_new(NULL);
    gboolean gap = FALSE;

    for (const char *at = text; *at != '\0'; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        gboolean inner = g_unichar_ismark(c) || strchr(punctuation, *at) != NULL;

        if (!g_unichar_isalnum(c) && !(inner && id->len > 0)) {
            gap = id->len > 0;
            continue;
        }
        if (gap && c != '-' && id->str[id->len - 1] != '-')
            g_string_append_c(id, '-');
        g_string_append_unichar(id, c);
        gap = FALSE;
    }
    return g_string_free(id, FALSE);
}

char *
id_with_digest(const char *id, const char *text)
{
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);

    return g_strdup_printf("%s-%.*s", *id != '\0' ? id : "task", DIGEST_LENGTH, digest);
}

/* Cuts `id` in place, after a whole word if it can. Returns whether it did. */
static gboolean
shorten(char *id, glong most)
{
    if (g_utf8_strlen(id, -1) <= most)
        return FALSE;

    char *end = g_utf8_offset_to_pointer(id, most);
    char *dash = g_strrstr_len(id, end - id + 1, "-");

    *(dash != NULL && dash - id > most / 2 ? dash : end) = '\0';
    return TRUE;
}

char *
id_from_name(const char *name)
{
    g_autofree char *composed = compose(name);
    g_autofree char *id = keep_words(composed, NAME_PUNCTUATION);

    if (g_utf8_strlen(id, -1) <= ID_LONGEST)
        return g_steal_pointer(&id);
    shorten(id, ID_LONGEST - DIGEST_LENGTH - 1);
    return id_with_digest(id, composed);
}

/* Only the symbols that matter, so that other punctuation and spacing can change freely. */
static char *
meaningful_symbols(const char *text)
{
    GString *symbols = g_string_new(NULL);

    for (const char *at = text; *at != '\0'; at = g_utf8_next_char(at))
        if (strchr(MEANINGFUL_SYMBOLS, *at) != NULL)
            g_string_append_c(symbols, *at);
    return g_string_free(symbols, FALSE);
}

char *
id_from_words(const char *sentence)
{
    g_autofree char *composed = compose(sentence);
    g_autofree char *lower = g_utf8_strdown(composed, -1);
    g_autofree char *id = keep_words(lower, "");
    g_autofree char *symbols = meaningful_symbols(lower);
    g_autofree char *whole = g_strconcat(*id != '\0' ? id : lower, symbols, NULL);

    if (shorten(id, LONGEST_WORDS) || *symbols != '\0' || *id == '\0')
        return id_with_digest(id, whole);
    return g_steal_pointer(&id);
}
