/* Fills a protobuf message from YAML, by the rules at the top of proto/config/config.proto. */
#pragma once

#include "base/pb.h"
#include "yaml/document.h"

/* `message` is on the heap. After a failure it is half filled, and only good for freeing. */
gboolean schema_read(const YamlNode *node, gpointer message, GError **error);

/* The keys of a section, NULL-terminated, with `more` (or NULL) added. */
GStrv schema_keys(PbType type, PbType more);

/* Refuses the first key of `map` that is not one of `keys`. */
gboolean schema_check_keys(const YamlNode *map, const char *const *keys, GError **error);

/* Gives `message` each section that it lacks, at its defaults. */
void schema_add_sections(gpointer message);

/* "did you mean 'x'?" if `typed` is close to one of `choices`, else `intro` and all of them. */
char *schema_suggest(const char *typed, const char *const *choices, const char *intro);
