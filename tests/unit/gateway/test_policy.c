/* No test here opens a socket: the addresses are only text. */
#include "gateway/policy.h"

#include <string.h>

#define PUBLIC "203.0.113.7"

static const struct Address {
    const char *text;
    AddressKind kind;
} addresses[] = {
    { PUBLIC, ADDRESS_PUBLIC },
    { "2001:db8::1", ADDRESS_PUBLIC },
    { "172.32.0.1", ADDRESS_PUBLIC },
    { "::ffff:" PUBLIC, ADDRESS_PUBLIC },
    { "64:ff9b::" PUBLIC, ADDRESS_PUBLIC },
    { "10.0.0.1", ADDRESS_PRIVATE },
    { "172.31.255.255", ADDRESS_PRIVATE },
    { "192.168.1.1", ADDRESS_PRIVATE },
    { "100.64.0.1", ADDRESS_PRIVATE },
    { "fd12::1", ADDRESS_PRIVATE },
    { "255.255.255.255", ADDRESS_PRIVATE },
    { "ff02::1", ADDRESS_PRIVATE },
    { "::ffff:10.0.0.1", ADDRESS_PRIVATE },
    { "127.0.0.1", ADDRESS_LOOPBACK },
    { "127.9.9.9", ADDRESS_LOOPBACK },
    { "0.0.0.0", ADDRESS_LOOPBACK },
    { "::", ADDRESS_LOOPBACK },
    { "::1", ADDRESS_LOOPBACK },
    { "::ffff:127.0.0.1", ADDRESS_LOOPBACK },
    { "169.254.1.1", ADDRESS_LINK_LOCAL },
    { "fe80::1", ADDRESS_LINK_LOCAL },
    { "fd00:ec2::1", ADDRESS_LINK_LOCAL },
    { "64:ff9b::169.254.1.1", ADDRESS_LINK_LOCAL },
};

static void
test_addresses(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(addresses); i++) {
        g_autoptr(GInetAddress) address = g_inet_address_new_from_string(addresses[i].text);

        g_test_message("%s", addresses[i].text);
        g_assert_cmpint(policy_address_kind(address), ==, addresses[i].kind);
    }
}

/*
 * `allowed` has a letter for each kind of address that is: Public, pRivate, Loopback, linK-local.
 */
static const struct Case {
    const char *name, *host;
    int port;
    const char *allowed;
    gboolean for_agent, learning;
} cases[] = {
    { "unknown", "evil.example.net", 443, "" },
    { "listed", "docs.example.com", 8080, "PRL", .for_agent = TRUE },
    { "below-a-listed-name", "a.docs.example.com", 443, "" },
    { "ends-like-a-listed-name", "mydocs.example.com", 443, "" },
    { "listed-port", "db.example.com", 8443, "PRL" },
    { "other-port", "db.example.com", 443, "" },
    { "wildcard", "a.b.example.org", 443, "PR" },
    { "wildcard-at-a-listed-local-port", "a.example.org", 5432, "PRL" },
    { "wildcard-is-not-its-parent", "example.org", 443, "" },
    { "wildcard-needs-the-dot", "badexample.org", 443, "" },
    { "local-port-by-another-name", "::1", 5432, "PRLK" },
    { "other-local-port", "localhost", 5433, "" },
    { "listed-address", "192.0.2.1", 80, "PRLK" },
    { "registry", "mirror.example.com", 443, "PRL", .for_agent = TRUE },
    { "registry-at-another-port", "mirror.example.com", 22, "" },
    { "learned-for-a-check", "files.example.com", 443, "PR" },
    { "learned-for-an-agent", "files.example.com", 443, "P", .for_agent = TRUE },
    { "learning", "new.example.net", 443, "PR", .learning = TRUE },
};

static GPtrArray *
rules(const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    GPtrArray *list = g_ptr_array_new_with_free_func(g_free);

    for (char **word = words; *word != NULL; word++)
        g_ptr_array_add(list, g_strdup(*word));
    return list;
}

static void
test_allows(gconstpointer data)
{
    const struct Case *c = data;
    g_auto(GatewayPolicy) policy = {
        rules("Docs.Example.com. db.example.com:8443 *.example.org localhost:5432 192.0.2.1"),
        rules("mirror.example.com:443"),
        rules("files.example.com:443"),
        c->learning,
        c->for_agent,
    };

    for (AddressKind kind = ADDRESS_PUBLIC; kind <= ADDRESS_LINK_LOCAL; kind++)
        g_assert_cmpint(policy_allows(&policy, c->host, c->port, kind), ==,
                        strchr(c->allowed, "PRLK"[kind]) != NULL);
}

static void
test_bad_rules(void)
{
    static const char *const bad[] = {
        "",       "*",       "*.",          "a.*.com",       ":80",
        "a.com:", "a.com:0", "a.com:65536", "https://a.com", "a.com/path",
        "a b",    "a..com",  "2130706433",  "0x7f.1",        "127.1",
        "[",      "[]",      "u@a.com",     "fe80::1%eth0",  "\033[2J",
    };
    int port;

    for (gsize i = 0; i < G_N_ELEMENTS(bad); i++)
        g_assert_cmpstr(policy_parse_rule(bad[i], &port), ==, NULL);
}

static void
test_urls_and_lines(void)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(g_free);

    policy_add_urls(found, "\"https://me:secret@A.example.com/v1\", http://[::1]:11434/v1 "
                           "ftp://b.example.com http://[2001:db8::1]:81 http://localhost:5432");

    g_autofree char *line = policy_config_line((char **)found->pdata, found->len);

    g_assert_cmpstr(
        line, ==, "sandbox: {hosts: [a.example.com, \"[2001:db8::1]:81\"], ports: [11434, 5432]}");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/policy/", cases[i].name, NULL);

        g_test_add_data_func(path, &cases[i], test_allows);
    }
    g_test_add_func("/policy/addresses", test_addresses);
    g_test_add_func("/policy/bad-rules", test_bad_rules);
    g_test_add_func("/policy/urls-and-lines", test_urls_and_lines);
    return g_test_run();
}
