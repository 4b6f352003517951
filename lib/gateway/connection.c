/*
 * A connection carries one request, or one tunnel. Its destination is settled once, from the port
 * that it came to or from the head of its request, and all later bytes can only go there.
 */
#include "gateway/connection.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/list.h"
#include "gateway/relay.h"
#include "gateway/request.h"

#include <errno.h>
#include <netinet/in.h>
#include <poll.h>
#include <string.h>

#define HEAD_TIMEOUT_MS (30 * SECOND_MS)
#define LINGER_MS SECOND_MS
#define ESTABLISHED "HTTP/1.1 200 Connection established\r\n\r\n"

typedef struct {
    GatewayGuard *guard;
    int client, stop;
    GString *early; /* what the client has sent that is not yet passed on */
} GatewayConnection;

/* Adds to `early`. FALSE at the end of the input, at the deadline, or when the gateway stops. */
static gboolean
receive(GatewayConnection *connection, gint64 deadline)
{
    struct pollfd events[] = { { connection->client, POLLIN }, { connection->stop, POLLIN } };
    char bytes[16384];
    int ready = 0;

    for (gint64 left_ms; ready == 0 && (left_ms = deadline - clock_awake()) > 0;)
        ready = poll(events, 2, (int)MIN(left_ms, CLOCK_AWAKE_POLL_MS));
    if (ready <= 0 || events[1].revents != 0)
        return FALSE;

    gssize size = recv(connection->client, bytes, sizeof bytes, 0);

    g_string_append_len(connection->early, bytes, MAX(size, 0));
    return size > 0 || (size < 0 && errno == EAGAIN);
}

static void
say(const GatewayConnection *connection, const char *text)
{
    send(connection->client, text, strlen(text), MSG_NOSIGNAL);
}

/* The status line has the reason too, since few clients show the body of a failed CONNECT. */
static void
refuse(const GatewayConnection *connection, int status, const char *reason)
{
    g_autofree char *reply =
        g_strdup_printf("HTTP/1.1 %d Nightshift: %s\r\nContent-Type: text/plain\r\n"
                        "Content-Length: %zu\r\nConnection: close\r\n\r\nNightshift: %s\n",
                        status, reason, strlen("Nightshift: \n") + strlen(reason), reason);

    say(connection, reply);
}

static GatewayRequest *
read_request(GatewayConnection *connection, GError **error)
{
    const gint64 deadline = clock_awake() + HEAD_TIMEOUT_MS;
    GString *early = connection->early;
    gsize size;

    while ((size = request_head_size(early->str, early->len)) == 0) {
        if (early->len >= REQUEST_LONGEST_HEAD || !receive(connection, deadline)) {
            fail(error, ERROR_INVALID, "the head of the request does not end");
            return NULL;
        }
    }

    GatewayRequest *request = request_parse(early->str, size, error);

    g_string_erase(early, 0, (gssize)size);
    return request;
}

static void
tunnel(const GatewayConnection *connection, Outbound *server)
{
    relay_run(&(RelaySpec){ connection->client, server, connection->early, REQUEST_OPEN_ENDED,
                            .stop = connection->stop });
}

static char *
host_header(const OutboundSpec *where)
{
    char *authority = policy_rule(where->host, where->port);

    if (where->port == (where->with_tls ? 443 : 80))
        *strrchr(authority, ':') = '\0';
    return authority;
}

static void
forward(GatewayConnection *connection, GatewayRequest *request, const OutboundSpec *where,
        Outbound *server)
{
    g_autofree char *authority = host_header(where);
    g_autofree char *url = g_strconcat("http://", authority, request->path, NULL);
    gint64 left = request->body_size;

    if (outbound_login(server) != NULL)
        g_ptr_array_add(request->headers, g_strdup(outbound_login(server)));

    g_autoptr(GString) first =
        request_format(request, outbound_takes_urls(server) ? url : request->path, authority);

    if (left != REQUEST_OPEN_ENDED) {
        g_string_truncate(connection->early, left);
        left -= (gint64)connection->early->len;
    }
    g_string_append_len(first, connection->early->str, (gssize)connection->early->len);
    relay_run(&(RelaySpec){ connection->client, server, first, left, TRUE, connection->stop });
}

/* Frees the addresses. A request with no known end is tunnelled, or a second could follow it. */
static void
pass_on(GatewayConnection *connection, GatewayRequest *request, OutboundSpec where)
{
    g_autoptr(GError) error = NULL;

    where.is_plain_http = !where.with_tls && request->body_size != REQUEST_OPEN_ENDED;

    g_autoptr(Outbound) server = outbound_open(&where, connection->guard->stop, &error);

    g_resolver_free_addresses(where.addresses);
    if (server == NULL) {
        g_autofree char *reason =
            g_strdup_printf("cannot connect to %s: %s", where.host, error->message);

        refuse(connection, 502, reason);
    } else if (request->path != NULL) {
        forward(connection, request, &where, server);
    } else {
        say(connection, ESTABLISHED);
        tunnel(connection, server);
    }
}

static void
serve_as_proxy(GatewayConnection *connection, GatewayRequest *request)
{
    OutboundSpec where = { request->host, request->port, request->is_secure };

    if (guard_admit(connection->guard, where.host, where.port, &where.addresses)) {
        pass_on(connection, request, where);
        return;
    }

    g_autofree char *rule = policy_rule(where.host, where.port);
    g_autofree char *reason = gateway_explain(rule);

    refuse(connection, 403, reason);
}

static void
serve_route(GatewayConnection *connection, GatewayRequest *request)
{
    const char *path = NULL;
    const ModelRoute *route = routes_find(connection->guard->spec.routes, request->path, &path);

    /* A server answers TRACE with the request, which would then have the key in it. */
    if (route == NULL || g_ascii_strcasecmp(request->method, "TRACE") == 0) {
        refuse(connection, 404, "this is the sandbox's proxy, which has no such page");
        return;
    }

    OutboundSpec where = { g_uri_get_host(route->upstream), g_uri_get_port(route->upstream),
                           g_str_equal(g_uri_get_scheme(route->upstream), "https") };

    if (where.port <= 0)
        where.port = where.with_tls ? 443 : 80;
    where.addresses = guard_resolve(connection->guard, where.host);
    memmove(request->path, path, strlen(path) + 1);
    FOR_EACH (ModelRoute, same, connection->guard->spec.routes->list)
        if (same->key != NULL && g_str_equal(same->url, route->url))
            request_insert_key(request, same->placeholder, same->key);
    pass_on(connection, request, where);
}

static gboolean
is_for_us(const GatewayRequest *request, int own_port)
{
    return request->host == NULL ||
           (request->port == own_port && policy_is_localhost(request->host));
}

static void
serve_request(GatewayConnection *connection, int own_port)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GatewayRequest) request = read_request(connection, &error);

    /* A CLI that ignores `no_proxy` asks for a tunnel to its own model route. */
    if (request != NULL && request->path == NULL && is_for_us(request, own_port)) {
        say(connection, ESTABLISHED);
        request_free(request);
        request = read_request(connection, &error);
    }
    if (request == NULL)
        refuse(connection, 400, error->message);
    else if (request->path != NULL && is_for_us(request, own_port))
        serve_route(connection, request);
    else
        serve_as_proxy(connection, request);
}

static void
serve_local_port(GatewayConnection *connection, int port)
{
    OutboundSpec where = { "localhost", port };

    if (!guard_admit(connection->guard, where.host, port, &where.addresses))
        return;

    g_autoptr(Outbound) server = outbound_open(&where, connection->guard->stop, NULL);

    g_resolver_free_addresses(where.addresses);
    if (server != NULL)
        tunnel(connection, server);
}

/* Closing with input unread resets the connection, and the client may lose the end of our reply. */
static void
linger(GatewayConnection *connection)
{
    const gint64 deadline = clock_awake() + LINGER_MS;

    shutdown(connection->client, SHUT_WR);
    while (receive(connection, deadline))
        g_string_truncate(connection->early, 0);
}

void
connection_serve(GatewayGuard *guard, int client, int stop)
{
    g_autoptr(GString) early = g_string_new(NULL);
    GatewayConnection connection = { guard, client, stop, early };
    struct sockaddr_in6 own = { 0 }; /* IPv4 has its port in the same place. */

    getsockname(client, (struct sockaddr *)&own, &(socklen_t){ sizeof own });

    const int port = ntohs(own.sin6_port);

    if (port == GATEWAY_PORT || (guard->spec.routes != NULL && port == guard->spec.routes->port))
        serve_request(&connection, port);
    else
        serve_local_port(&connection, port);
    linger(&connection);
}

char *
gateway_explain(const char *rule)
{
    g_autofree char *host = policy_short_rule(rule);
    g_autofree char *line = policy_config_line((char *[]){ (char *)rule }, 1);

    return g_strdup_printf("%s is not allowed in this sandbox. Only the user can allow it, with "
                           "`%s` in nightshift.yml",
                           host, line);
}
