/*
 * A YAML document as a plain tree whose nodes know their lines. Aliases and merge keys are
 * expanded, within limits. Duplicate keys and tags, which libyaml lets through, are refused.
 */
#pragma once

#include "base/error.h"

#define DOCUMENT_MOST_BYTES (1024 * 1024)
#define DOCUMENT_MOST_NODES 20000
#define DOCUMENT_DEEPEST 16

typedef enum { NODE_EMPTY, NODE_TEXT, NODE_LIST, NODE_MAP } YamlNodeKind;

typedef struct {
    YamlNodeKind kind;
    char *key;           /* in its mapping; else NULL */
    char *text;          /* of NODE_TEXT */
    GPtrArray *children; /* of YamlNode; empty but for lists and mappings */
    const char *file;    /* interned */
    guint line;          /* of its key, if it has one; 0 for what no file says */
} YamlNode;

/* The root of `text`, which begins on `first_line` of `file`; or ERROR_INVALID. */
YamlNode *document_parse(const char *file, guint first_line, const char *text, gsize size,
                         GError **error);

/* A new node with the file and line of `place`. */
YamlNode *node_new(YamlNodeKind kind, const char *key, const YamlNode *place);
YamlNode *node_copy(const YamlNode *node);
void node_free(YamlNode *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(YamlNode, node_free)

/* Lends the value under `key`, or NULL. Accepts NULL. */
YamlNode *node_get(const YamlNode *map, const char *key);

/* As node_get(), but lends `map` itself in place of NULL: the nearest line to blame. */
const YamlNode *node_near(const YamlNode *map, const char *key);

/* Removes the value under `key` and returns it, or NULL. */
YamlNode *node_take(YamlNode *map, const char *key);

/* Whether it is the word `none`. Accepts NULL. */
gboolean node_is_none(const YamlNode *node);

/* Sets ERROR_INVALID, with the node's file and line before the message, and is FALSE. */
#define fail_at(error, node, ...) failed((node_set_error(error, node, __VA_ARGS__), 0))
void node_set_error(GError **error, const YamlNode *node, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* Moves `cause` to `error` as the fault of `node`, or of the key in it that it names. FALSE. */
gboolean node_propagate_error(const YamlNode *node, GError *cause, GError **error);
