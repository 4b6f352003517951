#include "gateway/routes.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"

#include <netinet/in.h>
#include <string.h>

/* A route's URL has this and its number, and then the upstream's own path. */
#define PREFIX "/model-"

static void
route_free(gpointer data)
{
    ModelRoute *route = data;

    g_free(route->url);
    g_free(route->placeholder);
    g_free(route->base_url);
    g_uri_unref(route->upstream);
    g_free(route->key);
    g_free(route);
}

void
routes_free(ModelRoutes *routes)
{
    if (routes == NULL)
        return;
    if (routes->listener >= 0)
        files_close(routes->listener);
    g_ptr_array_unref(routes->list);
    g_free(routes);
}

static gboolean
listen_on_any_port(ModelRoutes *routes, GError **error)
{
    struct sockaddr_in address = { AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t size = sizeof address;

    routes->listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (routes->listener < 0 || bind(routes->listener, (struct sockaddr *)&address, size) != 0 ||
        listen(routes->listener, SOMAXCONN) != 0 ||
        getsockname(routes->listener, (struct sockaddr *)&address, &size) != 0)
        return fail_errno(error, "cannot listen for an agent's calls to its model");
    routes->port = ntohs(address.sin_port);
    return TRUE;
}

ModelRoutes *
routes_new(gboolean shares_network, GError **error)
{
    g_autoptr(ModelRoutes) routes = g_new(ModelRoutes, 1);

    *routes = (ModelRoutes){ g_ptr_array_new_with_free_func(route_free), GATEWAY_PORT, -1 };
    return !shares_network || listen_on_any_port(routes, error) ? g_steal_pointer(&routes) : NULL;
}

const ModelRoute *
routes_add(ModelRoutes *routes, const char *base_url, const char *key, GError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(base_url, G_URI_FLAGS_ENCODED, NULL);

    if (uri == NULL || text_is_empty(g_uri_get_host(uri)) ||
        (!g_str_equal(g_uri_get_scheme(uri), "http") &&
         !g_str_equal(g_uri_get_scheme(uri), "https"))) {
        fail(error, ERROR_INVALID, "the model's base URL is not an http or https URL");
        return NULL;
    }
    if (key != NULL && strpbrk(key, "\r\n") != NULL) {
        fail(error, ERROR_INVALID, "the model's key has a line break in it");
        return NULL;
    }

    ModelRoute *route = g_new0(ModelRoute, 1);
    g_autofree char *random = g_uuid_string_random();

    route->url = g_strdup_printf("http://127.0.0.1:%d" PREFIX "%u%s", routes->port,
                                 routes->list->len, g_uri_get_path(uri));
    route->placeholder = g_strconcat("nightshift-", random, NULL);
    FOR_EACH (ModelRoute, other, routes->list) {
        if (g_str_equal(other->base_url, base_url))
            text_set(&route->url, other->url);
        if (g_strcmp0(other->key, key) == 0)
            text_set(&route->placeholder, other->placeholder);
    }
    route->base_url = g_strdup(base_url);
    route->upstream = g_steal_pointer(&uri);
    route->key = g_strdup(key);
    g_ptr_array_add(routes->list, route);
    return route;
}

const ModelRoute *
routes_find(const ModelRoutes *routes, const char *path, const char **out_path)
{
    char *rest = NULL;

    if (routes == NULL || !g_str_has_prefix(path, PREFIX))
        return NULL;

    guint64 number = g_ascii_strtoull(path + strlen(PREFIX), &rest, 10);

    if (number >= routes->list->len || (*rest != '/' && *rest != '\0'))
        return NULL;
    *out_path = text_or(rest, "/");
    return routes->list->pdata[number];
}
