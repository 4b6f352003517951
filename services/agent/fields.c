#include "fields.h"

#include "base/text.h"

#include <string.h>

#define LARGEST_NUMBER 1e12
#define LARGEST_STATUS 999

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
