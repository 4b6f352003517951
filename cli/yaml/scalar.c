#include "yaml/scalar.h"

#include "base/error.h"

#include <string.h>

#define DIGITS "0123456789"
#define LARGEST_AMOUNT 1e15

gboolean
scalar_parse_boolean(const char *text, gboolean *out_value, GError **error)
{
    static const char *const words[] = { "false", "true", "no", "yes", "off", "on" };

    for (gsize i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(text, words[i]) == 0) {
            *out_value = i % 2 == 1;
            return TRUE;
        }
    }
    return fail(error, ERROR_INVALID, "'%s' is neither true nor false", text);
}

gboolean
scalar_parse_count(const char *text, guint64 most, guint64 *out_value, GError **error)
{
    if (text[0] == '\0' || text[strspn(text, DIGITS)] != '\0' || (text[0] == '0' && text[1]))
        return fail(error, ERROR_INVALID, "'%s' is not a whole number such as 3", text);
    if (!g_ascii_string_to_unsigned(text, 10, 0, most, out_value, NULL))
        return fail(error, ERROR_INVALID, "%s is too large", text);
    return TRUE;
}

/* Returns what follows a leading decimal number, or NULL. */
static const char *
read_decimal(const char *text, double *out_value)
{
    char *rest;
    double value = g_ascii_strtod(text, &rest);

    if (rest == text || rest != text + strspn(text, DIGITS ".") || value > LARGEST_AMOUNT)
        return NULL;
    *out_value = value;
    return rest;
}

gboolean
scalar_parse_amount(const char *text, double *out_value, GError **error)
{
    const char *rest = read_decimal(text, out_value);

    if (rest == NULL || *rest != '\0')
        return fail(error, ERROR_INVALID, "'%s' is not a number such as 12 or 2.50", text);
    return TRUE;
}

/* The bytes in one `unit`, or 0. */
static double
unit_bytes(const char *unit)
{
    static const char prefixes[] = "kmgt";
    static const char *const endings[] = { "", "b", "ib", NULL };
    g_autofree char *lower = g_ascii_strdown(unit, -1);
    const char *prefix = lower[0] != '\0' ? strchr(prefixes, lower[0]) : NULL;

    if (prefix == NULL || !g_strv_contains(endings, lower + 1))
        return g_str_equal(lower, "b") ? 1 : 0;
    return (double)(G_GUINT64_CONSTANT(1024) << (10 * (prefix - prefixes)));
}

gboolean
scalar_parse_size(const char *text, guint64 *out_bytes, GError **error)
{
    double count = 0;
    const char *unit = read_decimal(text, &count);
    double scale = unit != NULL ? unit_bytes(unit + strspn(unit, " ")) : 0;

    if ((scale == 0 && !g_str_equal(text, "0")) || count * scale > LARGEST_AMOUNT)
        return fail(error, ERROR_INVALID, "'%s' is not a size such as 512MB or 2GB", text);
    *out_bytes = (guint64)(count * scale);
    return TRUE;
}
