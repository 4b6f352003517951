#include "slot/filter/secrets.h"

#include "base/json.h"
#include "base/list.h"

#include <string.h>

#define SHORTEST_LINE 8
#define SHORTEST_VALUE 6
#define SHORTEST_KEY 12
#define STARS "*****" /* Shorter than any secret, so that masked text fits where it was. */
#define ELLIPSIS "…"
/* A word that is this long, and has a digit in it, is a key or a password wherever it stands. */
#define TOKEN "(?=[\\w+/-]*\\d)[\\w+/-]{12,}"

static void
add_piece(GPtrArray *secrets, const char *start, gsize length, gsize shortest)
{
    if (length >= shortest)
        g_ptr_array_add(secrets, g_strndup(start, length));
}

/* What follows the first = or :, without the quotes and commas around it. */
static void
add_value(GPtrArray *secrets, const char *line)
{
    const char *value = line + strcspn(line, "=:");

    value += strspn(value, "=:> \t\"'");

    gsize length = strlen(value);

    while (length > 0 && strchr("\"',; ", value[length - 1]) != NULL)
        length--;
    add_piece(secrets, value, length, SHORTEST_VALUE);
}

static void
add_tokens(GPtrArray *secrets, const GRegex *token, const char *line)
{
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(token, line + strcspn(line, "=: "), 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(secrets, g_match_info_fetch(match, 0));
}

void
secrets_add(GPtrArray *secrets, GBytes *plain)
{
    g_autoptr(GRegex) token = g_regex_new(TOKEN, G_REGEX_RAW, 0, NULL);
    gsize size;
    const char *data = g_bytes_get_data(plain, &size);

    for (gsize start = 0, end = 0; start < size; start = ++end) {
        while (end < size && data[end] != '\n' && data[end] != '\0')
            end++;

        g_autofree char *line = g_strstrip(g_strndup(data + start, end - start));

        add_piece(secrets, line, strlen(line), SHORTEST_LINE);
        add_value(secrets, line);
        add_tokens(secrets, token, line);
    }
}

static void
mark_secret(const char *secret, const char *bytes, gsize size, gboolean *hidden)
{
    const char *end = bytes + size;

    for (const char *at = bytes; (at = memmem(at, end - at, secret, SHORTEST_VALUE)) != NULL;
         at++) {
        gsize same = 0;

        while (secret[same] != '\0' && at + same < end && at[same] == secret[same])
            same++;

        const gboolean was_cut = (gsize)(end - at) >= same + strlen(ELLIPSIS) &&
                                 memcmp(at + same, ELLIPSIS, strlen(ELLIPSIS)) == 0;

        for (gsize i = 0; i < same && (secret[same] == '\0' || was_cut); i++)
            hidden[at - bytes + i] = TRUE;
    }
}

GString *
secrets_mask(const GPtrArray *secrets, const char *bytes, gsize size)
{
    g_autofree gboolean *hidden = g_new0(gboolean, size + 1);
    GString *masked = g_string_sized_new(size);

    FOR_EACH (char, secret, secrets)
        mark_secret(secret, bytes, size, hidden);
    for (gsize i = 0; i < size; i++) {
        if (!hidden[i])
            g_string_append_c(masked, bytes[i]);
        else if (!hidden[i + 1])
            g_string_append(masked, STARS);
    }
    return masked;
}

/* A short password could be an ordinary word, so it counts only beside its user. */
static void
add_url_password(GPtrArray *secrets, const char *value)
{
    g_autoptr(GRegex) url = g_regex_new("://([^\\s/:@]*:([^\\s/@]+)@)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(url, value, 0, &match))
        return;

    g_autofree char *with_user = g_match_info_fetch(match, 1);
    g_autofree char *password = g_match_info_fetch(match, 2);
    g_autofree char *decoded = g_uri_unescape_string(password, NULL);

    add_piece(secrets, with_user, strlen(with_user), SHORTEST_VALUE);
    add_piece(secrets, password, strlen(password), SHORTEST_LINE);
    if (decoded != NULL && !g_str_equal(decoded, password))
        add_piece(secrets, decoded, strlen(decoded), SHORTEST_LINE);
}

void
secrets_add_value(GPtrArray *secrets, const char *value)
{
    g_autoptr(json_t) string = json_string(value);
    g_autofree char *quoted = string != NULL ? json_dumps(string, JSON_ENCODE_ANY) : NULL;

    add_url_password(secrets, value);
    add_piece(secrets, value, strlen(value), SHORTEST_KEY);
    if (quoted != NULL && strlen(quoted) - 2 > strlen(value) && strlen(value) >= SHORTEST_KEY)
        add_piece(secrets, quoted + 1, strlen(quoted) - 2, SHORTEST_KEY);
}

/* The length of the longest end of `text` that is the start of `secret`, and not all of it. */
static gsize
unfinished_length(const GString *text, const char *secret)
{
    gsize length = MIN(text->len, strlen(secret) - 1);

    while (length > 0 && memcmp(text->str + text->len - length, secret, length) != 0)
        length--;
    return length;
}

/* Moves `cut` back to the start of any secret that lies across it. */
static gsize
cut_between_secrets(const GPtrArray *secrets, const GString *text, gsize cut)
{
    for (gsize before = G_MAXSIZE; cut > 0 && cut < text->len && cut != before;) {
        before = cut;
        FOR_EACH (char, secret, secrets) {
            const gsize from = cut - MIN(cut, strlen(secret) - 1);
            const char *at = memmem(text->str + from, text->len - from, secret, strlen(secret));

            cut = at != NULL ? MIN(cut, (gsize)(at - text->str)) : cut;
        }
    }
    return cut;
}

GString *
secrets_mask_piece(const GPtrArray *secrets, GString *pending, const char *bytes, gsize size)
{
    gsize unfinished = 0;

    g_string_append_len(pending, bytes, (gssize)size);
    FOR_EACH (char, secret, secrets)
        unfinished = MAX(unfinished, unfinished_length(pending, secret));

    const gsize cut =
        size > 0 ? cut_between_secrets(secrets, pending, pending->len - unfinished) : pending->len;
    GString *masked = secrets_mask(secrets, pending->str, cut);

    g_string_erase(pending, 0, (gssize)cut);
    return masked;
}

char *
secrets_longest_line(const char *secret)
{
    const char *longest = secret;

    for (const char *at = secret; (at = strchr(at, '\n')) != NULL;)
        if (strcspn(++at, "\n") > strcspn(longest, "\n"))
            longest = at;
    return g_strndup(longest, strcspn(longest, "\n"));
}

gboolean
secrets_is_in(const char *secret, const char *bytes, gsize size)
{
    g_autofree char *line = secrets_longest_line(secret);

    return size > 0 && memmem(bytes, size, line, strlen(line)) != NULL;
}

gboolean
secrets_any_is_in(const GPtrArray *secrets, const char *bytes, gsize size)
{
    FOR_EACH (char, secret, secrets)
        if (secrets_is_in(secret, bytes, size))
            return TRUE;
    return FALSE;
}
