/*
 * Builds a YamlNode tree from libyaml's events. An alias is expanded by copying its anchor's nodes.
 * Every node, copied or not, counts against the limits, so a small file cannot expand without
 * bound.
 */
#include "yaml/document.h"

#include "base/list.h"
#include "base/text.h"
#include "userfile.h"

#include <string.h>
#include <yaml.h>

#define MERGE_KEY "<<"
#define MOST_KEYS 1000
#define QUOTE_IT "if it is text, put the whole value in single quotes"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(yaml_event_t, yaml_event_delete)

typedef struct {
    yaml_parser_t yaml;
    const char *text;
    gsize size;
    guint first_line;
    YamlNode here; /* the place of the latest event */
    GHashTable *anchors;
    gsize nodes, bytes; /* made so far, copies included */
} YamlParser;

static const char *
syntax_advice(const YamlParser *parser)
{
    static const struct {
        const char *problem, *advice;
    } known[] = {
        { "tab character", "indent with spaces" },
        { "cannot start any token", "indent with spaces, not tabs; " QUOTE_IT },
        { "mapping values are not allowed", "check the indentation, and quote text that has ': '" },
        { "alphabetic or numeric", "quote text that starts with * or &, as in '*.lock'" },
        { "expected ':'", "write 'key: value', with a space after the colon" },
        { "expected ',' or", "close the bracket, and quote text that has , [ ] { } or ': '" },
        { "end of stream", "close the quote" },
        { "escape", "use single quotes around text with a backslash" },
    };

    if (parser->size >= 3 && memcmp(parser->text, "```", 3) == 0)
        return "remove the ``` lines around it";
    if (memmem(parser->text, parser->size, NO_BREAK_SPACE, strlen(NO_BREAK_SPACE)) != NULL)
        return "the file has no-break spaces, as text from a web page does: make them plain ones";
    for (gsize i = 0; i < G_N_ELEMENTS(known); i++)
        if (strstr(parser->yaml.problem, known[i].problem) != NULL)
            return known[i].advice;
    return "check the indentation; " QUOTE_IT;
}

static gboolean
fail_syntax(YamlParser *parser, GError **error)
{
    const yaml_parser_t *yaml = &parser->yaml;

    if (yaml->problem == NULL)
        return fail_at(error, &parser->here, "this cannot be read as YAML");
    if (yaml->error == YAML_READER_ERROR) {
        parser->here.line = parser->first_line;
        for (gsize i = 0; i < yaml->problem_offset; i++)
            parser->here.line += parser->text[i] == '\n';
        return fail_at(error, &parser->here, "%s; save the file as UTF-8 text", yaml->problem);
    }

    /* libyaml notices an unclosed quote or bracket only lines later. */
    gboolean left_open = yaml->context != NULL &&
                         (strstr(yaml->context, "flow") || strstr(yaml->context, "quoted") ||
                          strstr(yaml->context, "simple key"));

    parser->here.line =
        parser->first_line + (left_open ? yaml->context_mark : yaml->problem_mark).line;
    return fail_at(error, &parser->here, "%s; %s", yaml->problem, syntax_advice(parser));
}

static gboolean
next_event(YamlParser *parser, yaml_event_t *event, GError **error)
{
    yaml_event_delete(event);
    if (!yaml_parser_parse(&parser->yaml, event))
        return fail_syntax(parser, error);
    parser->here.line = parser->first_line + event->start_mark.line;
    return TRUE;
}

/* Counts `node` and all below it against the limits. */
static gboolean
count_against_limits(YamlParser *parser, const YamlNode *node, guint depth, GError **error)
{
    parser->bytes += strlen(text_or(node->text, "")) + strlen(text_or(node->key, ""));
    if (depth > DOCUMENT_DEEPEST)
        return fail_at(error, &parser->here, "this is nested more than %d deep", DOCUMENT_DEEPEST);
    if (++parser->nodes > DOCUMENT_MOST_NODES || parser->bytes > 4 * DOCUMENT_MOST_BYTES)
        return fail_at(error, &parser->here,
                       "there are more than %d values or 4 MB here, with aliases expanded",
                       DOCUMENT_MOST_NODES);
    FOR_EACH (YamlNode, child, node->children)
        if (!count_against_limits(parser, child, depth + 1, error))
            return FALSE;
    return TRUE;
}

static YamlNode *
expand_alias(YamlParser *parser, const char *name, guint depth, GError **error)
{
    const YamlNode *anchored = g_hash_table_lookup(parser->anchors, name);

    if (anchored == NULL) {
        fail_at(error, &parser->here, "no anchor &%s comes before *%s; " QUOTE_IT, name, name);
        return NULL;
    }
    return count_against_limits(parser, anchored, depth, error) ? node_copy(anchored) : NULL;
}

static gboolean
fill_scalar(YamlNode *node, const yaml_event_t *event, GError **error)
{
    static const char *const nulls[] = { "", "~", "null", "Null", "NULL", NULL };
    const char *value = (const char *)event->data.scalar.value;

    if (!g_utf8_validate_len(value, event->data.scalar.length, NULL))
        return fail_at(error, node, "this text has a NUL or a broken character in it");
    if (event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE || !g_strv_contains(nulls, value)) {
        node->kind = NODE_TEXT;
        node->text = g_strdup(value);
    }
    return TRUE;
}

static gboolean
add_entry(YamlNode *map, const YamlNode *key, YamlNode *value, GError **error)
{
    g_autoptr(YamlNode) owned = value;

    if (key->kind != NODE_TEXT)
        return fail_at(error, key, "a key must be a plain word; " QUOTE_IT);

    const YamlNode *first = node_get(map, key->text);

    if (first != NULL)
        return fail_at(error, key, "'%s' is given twice, first on line %u; keep one", key->text,
                       first->line);
    if (map->children->len >= MOST_KEYS)
        return fail_at(error, key, "a section can have at most %d keys", MOST_KEYS);
    value->key = g_strdup(key->text);
    value->line = key->line;
    g_ptr_array_add(map->children, g_steal_pointer(&owned));
    return TRUE;
}

/* `<<: *defaults` adds the keys that the mapping lacks. */
static gboolean
merge_into(YamlNode *map, const YamlNode *source, GError **error)
{
    if (source->kind != NODE_MAP && source->kind != NODE_LIST)
        return fail_at(error, source, "'<<' takes a mapping, as in <<: *defaults");
    FOR_EACH (YamlNode, child, source->children) {
        const YamlNode key = { NODE_TEXT, .text = child->key, .file = child->file, child->line };

        if (source->kind == NODE_LIST) {
            if (!merge_into(map, child, error))
                return FALSE;
        } else if (node_get(map, child->key) == NULL) {
            YamlNode *value = node_copy(child);

            g_clear_pointer(&value->key, g_free);
            if (!add_entry(map, &key, value, error))
                return FALSE;
        }
    }
    return TRUE;
}

static YamlNode *parse_node(YamlParser *parser, const yaml_event_t *event, guint depth,
                            GError **error);

static gboolean
fill_children(YamlParser *parser, YamlNode *parent, guint depth, GError **error)
{
    g_auto(yaml_event_t) event = { 0 };
    g_autoptr(YamlNode) key = NULL;

    while (next_event(parser, &event, error)) {
        if (event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT) {
            g_autoptr(YamlNode) merged = node_take(parent, MERGE_KEY);

            return merged == NULL || merge_into(parent, merged, error);
        }

        YamlNode *child = parse_node(parser, &event, depth + 1, error);

        if (child == NULL)
            return FALSE;
        if (parent->kind == NODE_LIST)
            g_ptr_array_add(parent->children, child);
        else if (key == NULL)
            key = child;
        else if (add_entry(parent, key, child, error))
            g_clear_pointer(&key, node_free);
        else
            return FALSE;
    }
    return FALSE;
}

static YamlNode *
parse_node(YamlParser *parser, const yaml_event_t *event, guint depth, GError **error)
{
    if (event->type == YAML_ALIAS_EVENT)
        return expand_alias(parser, (const char *)event->data.alias.anchor, depth, error);

    /* Scalars, sequences and mappings all begin with these two members. */
    const char *anchor = (const char *)event->data.scalar.anchor;
    const char *tag = (const char *)event->data.scalar.tag;
    g_autoptr(YamlNode) node = node_new(NODE_EMPTY, NULL, &parser->here);

    if (tag != NULL) { /* `run: ! grep TODO` would lose its negation. */
        fail_at(error, node, "YAML reads a leading ! as a tag; " QUOTE_IT);
        return NULL;
    }
    if (event->type != YAML_SCALAR_EVENT)
        node->kind = event->type == YAML_SEQUENCE_START_EVENT ? NODE_LIST : NODE_MAP;
    else if (!fill_scalar(node, event, error))
        return NULL;
    if (!count_against_limits(parser, node, depth, error))
        return NULL;
    if (event->type != YAML_SCALAR_EVENT && !fill_children(parser, node, depth, error))
        return NULL;
    if (anchor != NULL)
        g_hash_table_insert(parser->anchors, g_strdup(anchor), node_copy(node));
    return g_steal_pointer(&node);
}

static YamlNode *
parse_stream(YamlParser *parser, GError **error)
{
    g_auto(yaml_event_t) event = { 0 };
    g_autoptr(YamlNode) root = node_new(NODE_EMPTY, NULL, &parser->here);

    while (next_event(parser, &event, error)) {
        if (event.type == YAML_STREAM_END_EVENT)
            return g_steal_pointer(&root);
        if (event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        if (!next_event(parser, &event, error))
            return NULL;

        g_autoptr(YamlNode) next = parse_node(parser, &event, 0, error);

        if (next == NULL)
            return NULL;
        if (next->kind == NODE_EMPTY)
            continue;
        if (root->kind != NODE_EMPTY) {
            fail_at(error, next, "a second YAML document starts here; remove the --- above");
            return NULL;
        }
        node_free(root);
        root = g_steal_pointer(&next);
    }
    return NULL;
}

YamlNode *
document_parse(const char *file, guint first_line, const char *text, gsize size, GError **error)
{
    g_autoptr(GHashTable) anchors =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)node_free);
    YamlParser parser = {
        .text = text,
        .size = size,
        .first_line = first_line,
        .here = { .file = g_intern_string(file), .line = first_line },
        .anchors = anchors,
    };

    yaml_parser_initialize(&parser.yaml);
    yaml_parser_set_input_string(&parser.yaml, (const guchar *)text, size);

    YamlNode *root = parse_stream(&parser, error);

    yaml_parser_delete(&parser.yaml);
    return root;
}
