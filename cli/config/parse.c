/* Rewrites the short forms into the one long form that the schemas describe. */
#include "config/parse.h"

#include "base/list.h"
#include "config/schema.h"

#include <string.h>

/* Turns the value of `node` into the value of its one key. */
static void
wrap(Node *node, const char *key)
{
    Node *inner = node_new(NODE_TEXT, key, node);

    inner->text = g_steal_pointer(&node->text);
    node->kind = NODE_MAP;
    g_ptr_array_add(node->children, inner);
}

static Node *
section(Node *parent, const char *key)
{
    if (node_get(parent, key) == NULL)
        g_ptr_array_add(parent->children, node_new(NODE_EMPTY, key, parent));

    Node *found = node_get(parent, key);

    if (found->kind == NODE_EMPTY)
        found->kind = NODE_MAP;
    return found;
}

/* `board: NAME` is short for `roles: {board: NAME}`. */
static gboolean
move_board_role(Node *top, GError **error)
{
    const Node *board = node_get(top, "board");

    if (board == NULL || board->kind != NODE_TEXT)
        return TRUE;

    Node *roles = section(top, "roles");

    if (node_get(roles, "board") != NULL)
        return fail_at(error, board, "the board's agent is also given under roles; keep one");
    g_ptr_array_add(roles->children, node_take(top, "board"));
    return TRUE;
}

static void
add_items(Node *list, const Node *items)
{
    if (items->kind == NODE_TEXT || items->kind == NODE_MAP)
        g_ptr_array_add(list->children, node_copy(items));
    if (items->kind == NODE_LIST)
        FOR_EACH (Node, item, items->children)
            g_ptr_array_add(list->children, node_copy(item));
}

/* A repository's own value wins, but protection only adds up. */
static void
inherit(Node *repo, const Node *shared)
{
    if (node_get(repo, shared->key) == NULL) {
        g_ptr_array_add(repo->children, node_copy(shared));
    } else if (g_str_equal(shared->key, "protect")) {
        g_autoptr(Node) own = node_take(repo, "protect");
        Node *both = node_new(NODE_LIST, "protect", own);

        add_items(both, shared);
        add_items(both, own);
        g_ptr_array_add(repo->children, both);
    }
}

static void
lengthen_repo(Node *repo, const Node *shared)
{
    if (repo->kind == NODE_TEXT)
        wrap(repo, strchr(repo->text, ':') != NULL ? "url" : "path");
    if (repo->kind == NODE_LIST) /* The schema refuses it. */
        return;
    repo->kind = NODE_MAP;
    FOR_EACH (Node, value, shared->children)
        inherit(repo, value);

    Node *checks = node_get(repo, "checks");

    if (checks != NULL && checks->kind == NODE_TEXT && !node_is_none(checks))
        wrap(checks, "tests");
}

static gboolean
move_repo_keys(Node *top, const char *root, GError **error)
{
    g_auto(GStrv) keys = schema_keys(PB_TYPE(repo_config), NULL);
    g_autoptr(Node) shared = node_new(NODE_MAP, NULL, top);
    Node *repos = section(top, "repos");

    for (char **key = keys; *key != NULL; key++)
        if (node_get(top, *key) != NULL)
            g_ptr_array_add(shared->children, node_take(top, *key));
    if (repos->kind != NODE_MAP)
        return fail_at(error, repos, "repos: expected a name for each, as in app: {path: ../app}");

    const Node *place = node_near(shared, node_get(shared, "url") != NULL ? "url" : "path");
    g_autofree char *name = config_lone_name(root, place->text);

    if (repos->children->len == 0)
        section(repos, name);
    else if (place != shared)
        return fail_at(error, place, "'%s' belongs to one of the repos; move it there", place->key);
    FOR_EACH (Node, repo, repos->children)
        lengthen_repo(repo, shared);
    return TRUE;
}

static gboolean
lengthen(Node *top, const char *root, GError **error)
{
    g_auto(GStrv) keys = schema_keys(PB_TYPE(repo_config), PB_TYPE(config));

    if (top->kind == NODE_TEXT || top->kind == NODE_LIST)
        return fail_at(error, top, "expected 'key: value' lines, such as target: main");
    top->kind = NODE_MAP;
    return schema_check_keys(top, (const char *const *)keys, error) &&
           move_board_role(top, error) && move_repo_keys(top, root, error);
}

/* Two sections mean something by their absence. */
static void
add_sections(Config *config, const Node *document)
{
    schema_add_sections(config);
    if (node_get(document, "github") == NULL)
        pb_clear(&config->github);
    if (node_get(node_get(document, "roles"), "prompts") == NULL)
        pb_clear(&config->roles->prompts);
}

gboolean
config_parse(Loading *loading, const char *shown, const char *text, gsize size, GError **error)
{
    loading->config = pb_new(config);
    loading->document = document_parse(shown, 1, text, size, error);
    if (loading->document == NULL)
        return FALSE;
    if (loading->document->kind == NODE_EMPTY)
        loading->document->line = 0;
    if (!lengthen(loading->document, loading->root, error) ||
        !schema_read(loading->document, loading->config, error))
        return FALSE;
    add_sections(loading->config, loading->document);
    return config_check_values(loading, error);
}

void
loading_clear(Loading *loading)
{
    g_clear_pointer(&loading->document, node_free);
    pb_clear(&loading->config);
}
