/* Values in JSON that an agent, a CLI or a server wrote, and that may have any shape. */
#pragma once

#include "base/json.h"

/* A path is keys joined by dots, and what is absent is NULL, "" or 0. */
const json_t *field(const json_t *object, const char *path);
const char *field_text(const json_t *object, const char *path);
gboolean field_is(const json_t *object, const char *path, const char *text);

/* Never negative, and small enough for any sum or conversion. */
double field_number(const json_t *object, const char *path);
guint64 field_count(const json_t *object, const char *path);
int field_status(const json_t *object, const char *path);
