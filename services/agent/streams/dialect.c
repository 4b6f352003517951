#include "streams/dialect.h"

#include "base/text.h"

#include <string.h>

#define LARGEST_NUMBER 1e12
#define LARGEST_STATUS 999

Dialect
dialect_of(const char *preset)
{
    static const struct {
        const char *preset;
        Dialect dialect;
    } dialects[] = {
        { "claude", dialect_claude }, { "codex", dialect_codex }, { "opencode", dialect_opencode },
        { "gemini", dialect_gemini }, { "qwen", dialect_qwen },   { "pi", dialect_pi },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(dialects); i++)
        if (g_strcmp0(dialects[i].preset, preset) == 0)
            return dialects[i].dialect;
    return NULL;
}

const json_t *
field(const json_t *object, const char *path)
{
    for (const char *dot; (dot = strchr(path, '.')) != NULL; path = dot + 1)
        object = json_object_getn(object, path, dot - path);
    return json_object_get(object, path);
}

const char *
field_text(const json_t *object, const char *path)
{
    return text_or(json_string_value(field(object, path)), "");
}

gboolean
field_is(const json_t *object, const char *path, const char *text)
{
    return g_str_equal(field_text(object, path), text);
}

double
field_number(const json_t *object, const char *path)
{
    double number = json_number_value(field(object, path));

    return CLAMP(number, 0, LARGEST_NUMBER);
}

guint64
field_count(const json_t *object, const char *path)
{
    return (guint64)field_number(object, path);
}

int
field_status(const json_t *object, const char *path)
{
    guint64 status = field_count(object, path);

    return (int)MIN(status, LARGEST_STATUS);
}

int
status_in_output(const char *output)
{
    static const char *const leads[] = { "Exit code ", "Exit Code: ", "Command exited with code " };

    for (gsize i = 0; i < G_N_ELEMENTS(leads); i++) {
        const char *lead =
            g_str_has_prefix(output, leads[i]) ? output : g_strrstr(output, leads[i]);

        if (lead != NULL && (lead == output || lead[-1] == '\n'))
            return (int)(g_ascii_strtoull(lead + strlen(leads[i]), NULL, 10) & 0xff);
    }
    return 0;
}

Usage
usage_with_cached_input(const json_t *object, const char *input, const char *cached,
                        const char *output)
{
    guint64 all = field_count(object, input), from_cache = field_count(object, cached);

    return (Usage){ .input = all - MIN(all, from_cache),
                    .cache_read = from_cache,
                    .output = field_count(object, output) };
}
