#include "access.h"

#define TOKEN "0123456789abcdef0123456789abcdef"
#define HOME "/" TOKEN "/"
#define HERE "127.0.0.1:8722"

static const struct Case {
    const char *name, *path, *host, *origin;
    gboolean any_address;
    const char *want; /* NULL: refused */
} cases[] = {
    { "the-link-opens", HOME, HERE, .want = "" },
    { "its-files-open", HOME "app.js", HERE, .want = "app.js" },
    { "its-own-page-may-post", HOME "command", HERE, "http://" HERE, .want = "command" },
    { "a-tunnel-may-change-the-port", HOME, "LocalHost:9000", .want = "" },
    { "ipv6-loopback-is-loopback", HOME, "[::1]:8722", .want = "" },
    { "a-named-proxy-may-add-tls", HOME, "box.example", "https://box.example", .want = "" },
    { "an-open-bind-takes-any-address", HOME, "192.0.2.7:8722", .any_address = TRUE, .want = "" },
    { "no-token", "/", HERE },
    { "no-path", "", HERE },
    { "a-file-without-the-token", "/app.js", HERE },
    { "a-wrong-token", "/0123456789abcdef0123456789abcdee/", HERE },
    { "the-start-of-the-token", "/0123456789abcdef/", HERE },
    { "more-than-the-token", "/" TOKEN "0/", HERE },
    { "the-token-without-its-slash", "/" TOKEN, HERE },
    { "no-host", HOME, NULL },
    { "an-empty-host", HOME, "" },
    { "a-rebound-name", HOME, "other.example:8722" },
    { "a-name-that-starts-like-ours", HOME, "localhost.other.example" },
    { "a-rebound-name-on-an-open-bind", HOME, "other.example:8722", .any_address = TRUE },
    { "another-address-on-loopback", HOME, "192.0.2.7:8722" },
    { "another-site", HOME "command", HERE, "http://other.example" },
    { "another-port-of-loopback", HOME "command", HERE, "http://127.0.0.1:3000" },
    { "a-sandboxed-frame", HOME "command", HERE, "null" },
};

static void
test_admit(gconstpointer data)
{
    const struct Case *c = data;
    const AccessPolicy policy = { TOKEN, "box.example", c->any_address };
    g_autoptr(GError) error = NULL;

    g_assert_cmpstr(access_admit(&policy, c->path, c->host, c->origin, &error), ==, c->want);
    g_assert_true((error != NULL) == (c->want == NULL));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/access/", cases[i].name, NULL);

        g_test_add_data_func(path, &cases[i], test_admit);
    }
    return g_test_run();
}
