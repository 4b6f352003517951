/* jansson, with scope-bound ownership and a mapping from protobuf messages. */
#pragma once

#include <glib.h>
#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* A string from any bytes; jansson's own constructor refuses invalid UTF-8. NULL is "". */
json_t *json_text(const char *text);

/* Lends the string under `key`, or "" if `object` has none. */
const char *json_get_text(const json_t *object, const char *key);

/* The whole number under `key`, or 0 if `object` has none. */
json_int_t json_get_integer(const json_t *object, const char *key);

/* Fields by name and enums as lower-case names. Absent messages and bytes are left out. */
json_t *json_from_message(gconstpointer message);
json_t *json_from_messages(const GPtrArray *messages);

/* One line, with ASCII only, so that it is safe on a terminal. Free it with g_free. */
char *json_line(const json_t *value);
