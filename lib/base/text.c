#include "base/text.h"

#include <string.h>

#define ESCAPE '\033'
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define LONGEST_FILE_NAME 200
#define LONGEST_COMPARED 128

const char *
text_line_end(const char *text)
{
    return g_str_has_suffix(text, "\n") ? "" : "\n";
}

gsize
text_mark_length(const char *text)
{
    return g_str_has_prefix(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
}

gboolean
text_set(char **owned, const char *text)
{
    if (g_strcmp0(*owned, text) == 0)
        return FALSE;

    char *old = *owned; /* `text` may be a part of it. */

    *owned = g_strdup(text);
    g_free(old);
    return TRUE;
}

gboolean
text_among(const char *wanted, char *const *list, gsize count)
{
    for (gsize i = 0; i < count; i++)
        if (g_str_equal(list[i], wanted))
            return TRUE;
    return FALSE;
}

char *
text_join(const char *separator, char *const *list, gsize count)
{
    GString *joined = g_string_new(NULL);

    for (gsize i = 0; i < count; i++)
        g_string_append_printf(joined, "%s%s", i > 0 ? separator : "", list[i]);
    return g_string_free(joined, FALSE);
}

char *
text_join_some(const GPtrArray *list, guint most, gsize width)
{
    GString *joined = g_string_new(NULL);

    for (guint i = 0; i < MIN(list->len, most); i++) {
        g_autofree char *line = text_one_line(list->pdata[i], width);

        g_string_append_printf(joined, "%s%s", i > 0 ? ", " : "", line);
    }
    if (list->len > most)
        g_string_append_printf(joined, " and %u more", list->len - most);
    return g_string_free(joined, FALSE);
}

const char **
text_vector(char *const *list, gsize count)
{
    const char **vector = g_new0(const char *, count + 1);

    for (gsize i = 0; i < count; i++)
        vector[i] = list[i];
    return vector;
}

void
text_append_indented(GString *out, const char *indent, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);

    for (char **line = lines; *line != NULL; line++)
        g_string_append_printf(out, "%s%s\n", indent, *line);
}

/* Controls, and the marks that reorder what a terminal shows. */
static gboolean
is_unprintable(gunichar c)
{
    return (g_unichar_iscntrl(c) && c != '\n' && c != '\t') || (c >= 0x202a && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

char *
text_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text_or(text, ""), -1);
    GString *printable = g_string_sized_new(strlen(valid));

    for (const char *at = valid; *at != '\0'; at = g_utf8_next_char(at)) {
        if (at[0] == ESCAPE && at[1] == '[') { /* Colours: drop the parameters too. */
            at += 1 + strspn(at + 2, "0123456789;:?");
            at += g_ascii_isalpha(at[1]);
        } else if (!is_unprintable(g_utf8_get_char(at))) {
            g_string_append_len(printable, at, g_utf8_next_char(at) - at);
        }
    }
    return g_string_free(printable, FALSE);
}

char *
text_one_line(const char *text, gsize most)
{
    g_autofree char *line = g_strstrip(g_strdelimit(text_printable(text), "\n\t", ' '));

    if ((gsize)g_utf8_strlen(line, -1) <= most)
        return g_steal_pointer(&line);
    *g_utf8_offset_to_pointer(line, (glong)MAX(most, 1) - 1) = '\0';
    return g_strconcat(line, "…", NULL);
}

char *
text_tail(const char *text, gsize most)
{
    gsize length = strlen(text);

    if (length <= most)
        return text_printable(text);

    const char *start = text + length - most;
    const char *newline = strchr(start, '\n');
    g_autofree char *tail = text_printable(newline != NULL && newline[1] ? newline + 1 : start);

    return g_strconcat("[earlier output left out]\n", tail, NULL);
}

char *
text_file_name(const char *id)
{
    GString *name = g_string_new(NULL);

    for (const char *at = id; *at != '\0'; at++) {
        if (g_ascii_isalnum(*at) || *at == '_' || *at == '-')
            g_string_append_c(name, *at);
        else
            g_string_append_printf(name, "%%%02X", (guchar)*at);
    }
    if (name->len > LONGEST_FILE_NAME) {
        g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, id, -1);

        g_string_truncate(name, LONGEST_FILE_NAME - strlen(digest));
        g_string_append(name, digest);
    }
    return g_string_free(name, FALSE);
}

static gsize
edit_distance(const char *a, const char *b)
{
    gsize row[LONGEST_COMPARED + 1];
    gsize width = strnlen(b, LONGEST_COMPARED);

    for (gsize j = 0; j <= width; j++)
        row[j] = j;
    for (gsize i = 0; a[i] != '\0' && i < LONGEST_COMPARED; i++) {
        gsize diagonal = row[0]++;

        for (gsize j = 1; j <= width; j++) {
            gsize replace = diagonal + (g_ascii_tolower(a[i]) != g_ascii_tolower(b[j - 1]));
            gsize insert = MIN(row[j], row[j - 1]) + 1;

            diagonal = row[j];
            row[j] = MIN(replace, insert);
        }
    }
    return row[width];
}

const char *
text_closest(const char *typed, const char *const *choices)
{
    const char *closest = NULL;
    gsize best = strlen(typed) > 3 ? 3 : 2;

    for (; *choices != NULL; choices++) {
        gsize distance = edit_distance(typed, *choices);

        if (distance < best) {
            best = distance;
            closest = *choices;
        }
    }
    return closest;
}

static gboolean
is_in_word(char letter)
{
    return g_ascii_isalnum(letter) || letter == '_';
}

gboolean
text_names(const char *text, const char *name)
{
    const gsize length = strlen(name);

    for (const char *at = text; length > 0 && (at = strstr(at, name)) != NULL; at++)
        if ((at == text || !is_in_word(at[-1])) && !is_in_word(at[length]))
            return TRUE;
    return FALSE;
}
