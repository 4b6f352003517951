#include "yaml/document.h"

#include "base/list.h"
#include "base/text.h"

#define LONGEST_MESSAGE 1000

YamlNode *
node_new(YamlNodeKind kind, const char *key, const YamlNode *place)
{
    YamlNode *node = g_new0(YamlNode, 1);

    node->kind = kind;
    node->key = g_strdup(key);
    node->children = g_ptr_array_new_with_free_func((GDestroyNotify)node_free);
    node->file = place->file;
    node->line = place->line;
    return node;
}

YamlNode *
node_copy(const YamlNode *node)
{
    YamlNode *copy = node_new(node->kind, node->key, node);

    copy->text = g_strdup(node->text);
    FOR_EACH (YamlNode, child, node->children)
        g_ptr_array_add(copy->children, node_copy(child));
    return copy;
}

void
node_free(YamlNode *node)
{
    if (node == NULL)
        return;
    g_ptr_array_unref(node->children);
    g_free(node->key);
    g_free(node->text);
    g_free(node);
}

YamlNode *
node_get(const YamlNode *map, const char *key)
{
    if (map == NULL)
        return NULL;
    FOR_EACH (YamlNode, child, map->children)
        if (g_strcmp0(child->key, key) == 0)
            return child;
    return NULL;
}

const YamlNode *
node_near(const YamlNode *map, const char *key)
{
    const YamlNode *child = node_get(map, key);

    return child != NULL ? child : map;
}

YamlNode *
node_take(YamlNode *map, const char *key)
{
    guint index;

    if (!g_ptr_array_find(map->children, node_get(map, key), &index))
        return NULL;
    return g_ptr_array_steal_index(map->children, index);
}

gboolean
node_is_none(const YamlNode *node)
{
    return node != NULL && node->kind == NODE_TEXT && g_ascii_strcasecmp(node->text, "none") == 0;
}

void
node_set_error(GError **error, const YamlNode *node, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *message = text_one_line(raw, LONGEST_MESSAGE);

    if (node->line == 0)
        fail(error, ERROR_INVALID, "%s", message);
    else
        fail(error, ERROR_INVALID, "%s:%u: %s", node->file, node->line, message);
}

/* The child whose key comes first among the words of `message`; else `node` itself. */
static const YamlNode *
find_mentioned(const YamlNode *node, const char *message)
{
    g_auto(GStrv) words = g_strsplit_set(message, " `'\".,:;", -1);

    for (char **word = words; *word != NULL; word++)
        if (node_get(node, *word) != NULL)
            return find_mentioned(node_get(node, *word), message);
    return node;
}

gboolean
node_propagate_error(const YamlNode *node, GError *cause, GError **error)
{
    const YamlNode *place = find_mentioned(node, cause->message);

    if (node->key != NULL && node->line != 0 && !g_str_has_prefix(cause->message, node->key))
        node_set_error(error, place, "%s: %s", node->key, cause->message);
    else
        node_set_error(error, place, "%s", cause->message);
    g_error_free(cause);
    return FALSE;
}
