/* A real gateway between two sockets of the test's own, on loopback. */
#include "gateway/gateway.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <string.h>

#define KEY "the-real-key"

typedef struct {
    GatewayPolicy policy;
    ModelRoutes *routes, *model; /* The second is only a listener, which plays the model. */
    const ModelRoute *route;
    Gateway *gateway;
} Fixture;

static void
set_up(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    f->routes = routes_new(TRUE, NULL);
    f->model = routes_new(TRUE, NULL);

    g_autofree char *url = g_strdup_printf("http://127.0.0.1:%d/v1", f->model->port);

    f->route = routes_add(f->routes, url, KEY, NULL);
    f->gateway = gateway_new(&(GatewaySpec){ &f->policy, f->routes });
    gateway_serve(f->gateway, fcntl(f->routes->listener, F_DUPFD_CLOEXEC, 0));
}

static void
tear_down(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    if (f->gateway != NULL)
        gateway_finish(f->gateway, NULL, NULL);
    routes_free(f->routes);
    routes_free(f->model);
}

static void
say(Fd socket, const char *text)
{
    g_assert_cmpint(send(socket, text, strlen(text), MSG_NOSIGNAL), ==, strlen(text));
}

static Fd
call(const Fixture *f, const char *text)
{
    struct sockaddr_in address = { AF_INET, htons(f->routes->port), { htonl(INADDR_LOOPBACK) } };
    Fd client = socket(AF_INET, SOCK_STREAM, 0);

    g_assert_no_errno(connect(client, (struct sockaddr *)&address, sizeof address));
    say(client, text);
    return client;
}

static Fd
answer(const Fixture *f)
{
    poll(&(struct pollfd){ f->model->listener, POLLIN }, 1, -1);
    return accept(f->model->listener, NULL, NULL);
}

static void
expect(Fd socket, const char *text)
{
    g_autofree char *got = g_malloc0(strlen(text) + 1);

    recv(socket, got, strlen(text), MSG_WAITALL);
    g_assert_cmpstr(got, ==, text);
}

static void
test_route_adds_the_key_and_streams(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    const char *placeholder = f->route->placeholder;
    g_autofree char *request = g_strdup_printf(
        "POST /model-0/v1/chat?a=1 HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer %s\r\n"
        "X-Echo: %s\r\nContent-Length: 6\r\n\r\none",
        placeholder, placeholder);
    g_autofree char *forwarded = g_strdup_printf(
        "POST /v1/chat?a=1 HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nConnection: close\r\n"
        "Authorization: Bearer " KEY "\r\nX-Echo: %s\r\nContent-Length: 6\r\n\r\none",
        f->model->port, placeholder);
    g_auto(Fd) client = call(f, request);
    g_auto(Fd) model = answer(f);

    g_assert_true(g_str_has_suffix(f->route->url, "/model-0/v1"));
    expect(model, forwarded);
    say(client, "twoGET /smuggled HTTP/1.1\r\n\r\n");
    expect(model, "two");
    say(model, "HTTP/1.1 200 OK\r\n\r\nfirst");
    expect(client, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\nfirst");
    say(model, "second");
    expect(client, "second");

    gateway_finish(g_steal_pointer(&f->gateway), NULL, NULL);
    g_assert_cmpint(recv(client, &(char){ 0 }, 1, 0), ==, 0);
    g_assert_cmpint(recv(model, &(char){ 0 }, 1, 0), ==, 0);
}

static void
test_route_through_a_tunnel(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    g_autofree char *request =
        g_strdup_printf("CONNECT 127.0.0.1:%d HTTP/1.1\r\n\r\n", f->routes->port);
    g_auto(Fd) client = call(f, request);

    expect(client, "HTTP/1.1 200 Connection established\r\n\r\n");
    say(client, "GET /model-0/v1/models HTTP/1.1\r\n\r\n");

    g_auto(Fd) model = answer(f);

    expect(model, "GET /v1/models HTTP/1.1\r\n");
}

static const struct {
    const char *request, *status;
} refusals[] = {
    { "\r\n\r\n", "400" },
    { "GET /model-0/\r\n\r\n", "400" },
    { "GET /model-0/ HTTP/2\r\n\r\n", "400" },
    { "GET /model-0/ HTTP/1.1\r\nA: b\nHost: c\r\n\r\n", "400" },
    { "GET /model-0/ HTTP/1.1\r\nA: b\r\n folded\r\n\r\n", "400" },
    { "GET /model-0/ HTTP/1.1\r\nHost : a\r\n\r\n", "400" },
    { "PUT /model-0/ HTTP/1.1\r\nContent-Length: +1\r\n\r\n", "400" },
    { "PUT /model-0/ HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", "400" },
    { "GET ftp://localhost/ HTTP/1.1\r\n\r\n", "400" },
    { "GET http://a@localhost/ HTTP/1.1\r\n\r\n", "400" },
    { "CONNECT localhost HTTP/1.1\r\n\r\n", "400" },
    { "TRACE /model-0/ HTTP/1.1\r\n\r\n", "404" },
    { "GET /model-1/ HTTP/1.1\r\n\r\n", "404" },
    { "GET /model-0@localhost/ HTTP/1.1\r\n\r\n", "404" },
};

static void
test_refusals(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    g_autofree char *unlisted =
        g_strdup_printf("CONNECT localhost:%d HTTP/1.1\r\n\r\n", f->model->port);
    g_autofree char *endless = g_strnfill(100000, 'a');
    g_auto(Fd) outsider = call(f, unlisted);
    g_auto(Fd) talker = call(f, endless);

    expect(outsider, "HTTP/1.1 403");
    expect(talker, "HTTP/1.1 400");
    for (gsize i = 0; i < G_N_ELEMENTS(refusals); i++) {
        g_auto(Fd) client = call(f, refusals[i].request);

        g_test_message("%s", refusals[i].request);
        expect(client, "HTTP/1.1 ");
        expect(client, refusals[i].status);
    }
    g_assert_cmpint(accept(f->model->listener, NULL, NULL), ==, -1);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/gateway/route", Fixture, NULL, set_up, test_route_adds_the_key_and_streams,
               tear_down);
    g_test_add("/gateway/route-through-a-tunnel", Fixture, NULL, set_up,
               test_route_through_a_tunnel, tear_down);
    g_test_add("/gateway/refusals", Fixture, NULL, set_up, test_refusals, tear_down);
    return g_test_run();
}
