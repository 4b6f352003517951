#include "gateway/policy.h"
#include "gateway/request.h"
#include "gateway/routes.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What we send on must be one request, of the same length, to whoever parses it as we do. */
static void
check_forwarding(GatewayRequest *request)
{
    g_autoptr(ModelRoutes) routes = routes_new(FALSE, NULL);
    const char *path = request->path;

    routes_add(routes, "https://model.test/v1", "key", NULL);
    routes_find(routes, request->path, &path);
    request_insert_key(request, "placeholder", "key");

    g_autoptr(GString) head = request_format(request, path, "model.test");
    g_autoptr(GatewayRequest) again = request_parse(head->str, head->len, NULL);

    g_assert(again != NULL && again->host == NULL && again->body_size == request->body_size);
    g_assert(again->headers->len == request->headers->len);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *bytes = (const char *)data;
    g_autoptr(GatewayRequest) request = request_parse(bytes, request_head_size(bytes, size), NULL);

    if (request == NULL)
        return 0;
    if (request->host != NULL) {
        g_autofree char *rule = policy_rule(request->host, request->port);
        int port;
        g_autofree char *host = policy_parse_rule(rule, &port);

        g_assert(g_strcmp0(host, request->host) == 0 && port == request->port);
    }
    if (request->path != NULL)
        check_forwarding(request);
    return 0;
}
