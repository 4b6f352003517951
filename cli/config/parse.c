/* Rewrites the short forms into the one long form that the schemas describe. */
#include "config/loader.h"

#include "base/list.h"
#include "yaml/schema.h"

#include <string.h>

/* Turns the value of `node` into the value of its one key. */
static void
wrap(YamlNode *node, const char *key)
{
    YamlNode *inner = node_new(NODE_TEXT, key, node);

    inner->text = g_steal_pointer(&node->text);
    node->kind = NODE_MAP;
    g_ptr_array_add(node->children, inner);
}

static YamlNode *
section(YamlNode *parent, const char *key)
{
    if (node_get(parent, key) == NULL)
        g_ptr_array_add(parent->children, node_new(NODE_EMPTY, key, parent));

    YamlNode *found = node_get(parent, key);

    if (found->kind == NODE_EMPTY)
        found->kind = NODE_MAP;
    return found;
}

/* `board: NAME` is short for `roles: {board: NAME}`. */
static gboolean
move_board_role(YamlNode *top, GError **error)
{
    const YamlNode *board = node_get(top, "board");

    if (board == NULL || board->kind != NODE_TEXT)
        return TRUE;

    YamlNode *roles = section(top, "roles");

    if (node_get(roles, "board") != NULL)
        return fail_at(error, board, "the board's agent is also given under roles; keep one");
    g_ptr_array_add(roles->children, node_take(top, "board"));
    return TRUE;
}

static void
add_items(YamlNode *list, const YamlNode *items)
{
    if (items->kind == NODE_TEXT || items->kind == NODE_MAP)
        g_ptr_array_add(list->children, node_copy(items));
    if (items->kind == NODE_LIST)
        FOR_EACH (YamlNode, item, items->children)
            g_ptr_array_add(list->children, node_copy(item));
}

/* A repository's own value overrides the top level's, but `protect` lists are joined. */
static void
inherit(YamlNode *repo, const YamlNode *shared)
{
    if (node_get(repo, shared->key) == NULL) {
        g_ptr_array_add(repo->children, node_copy(shared));
    } else if (g_str_equal(shared->key, "protect")) {
        g_autoptr(YamlNode) own = node_take(repo, "protect");
        YamlNode *both = node_new(NODE_LIST, "protect", own);

        add_items(both, shared);
        add_items(both, own);
        g_ptr_array_add(repo->children, both);
    }
}

static void
expand_repo(YamlNode *repo, const YamlNode *shared)
{
    if (repo->kind == NODE_TEXT)
        wrap(repo, strchr(repo->text, ':') != NULL ? "url" : "path");
    if (repo->kind == NODE_LIST) /* The schema refuses it. */
        return;
    repo->kind = NODE_MAP;
    FOR_EACH (YamlNode, value, shared->children)
        inherit(repo, value);

    YamlNode *checks = node_get(repo, "checks");

    if (checks != NULL && checks->kind == NODE_TEXT && !node_is_none(checks))
        wrap(checks, "tests");
}

static gboolean
move_repo_keys(YamlNode *top, const char *root, GError **error)
{
    g_auto(GStrv) keys = schema_keys(PB_TYPE(repo_config), NULL);
    g_autoptr(YamlNode) shared = node_new(NODE_MAP, NULL, top);
    YamlNode *repos = section(top, "repos");

    for (char **key = keys; *key != NULL; key++)
        if (node_get(top, *key) != NULL)
            g_ptr_array_add(shared->children, node_take(top, *key));
    if (repos->kind != NODE_MAP)
        return fail_at(error, repos, "repos: expected a name for each, as in app: {path: ../app}");

    const YamlNode *place = node_near(shared, node_get(shared, "url") != NULL ? "url" : "path");
    g_autofree char *name = config_default_repo_name(root, place->text);

    if (repos->children->len == 0)
        section(repos, name);
    else if (place != shared)
        return fail_at(error, place, "'%s' belongs to one of the repos; move it there", place->key);
    FOR_EACH (YamlNode, repo, repos->children)
        expand_repo(repo, shared);
    return TRUE;
}

static gboolean
expand_short_forms(YamlNode *top, const char *root, GError **error)
{
    g_auto(GStrv) keys = schema_keys(PB_TYPE(repo_config), PB_TYPE(config));

    if (top->kind == NODE_TEXT || top->kind == NODE_LIST)
        return fail_at(error, top, "expected 'key: value' lines, such as target: main");
    top->kind = NODE_MAP;
    return schema_check_keys(top, (const char *const *)keys, error) &&
           move_board_role(top, error) && move_repo_keys(top, root, error);
}

/* Fills in default sections, except two whose absence means that the feature is off. */
static void
add_sections(Config *config, const YamlNode *document)
{
    schema_add_sections(config);
    if (node_get(document, "github") == NULL)
        pb_clear(&config->github);
    if (node_get(node_get(document, "roles"), "prompts") == NULL)
        pb_clear(&config->roles->prompts);
}

gboolean
config_parse(ConfigLoader *loader, const char *shown, const char *text, gsize size, GError **error)
{
    loader->config = pb_new(config);
    loader->document = document_parse(shown, 1, text, size, error);
    if (loader->document == NULL)
        return FALSE;
    if (loader->document->kind == NODE_EMPTY)
        loader->document->line = 0;
    if (!expand_short_forms(loader->document, loader->root, error) ||
        !schema_read(loader->document, loader->config, error))
        return FALSE;
    add_sections(loader->config, loader->document);
    return config_check_values(loader, error);
}
