#include "gateway/policy.h"

#include <string.h>

#define LONGEST_HOST 253

/* The first match counts. An address that is in none of these is public. */
static const struct {
    const char *mask;
    AddressKind kind;
} ranges[] = {
    { "127.0.0.0/8", ADDRESS_LOOPBACK },
    { "0.0.0.0/8", ADDRESS_LOOPBACK },
    { "::/127", ADDRESS_LOOPBACK },
    { "169.254.0.0/16", ADDRESS_LINK_LOCAL },
    { "fe80::/10", ADDRESS_LINK_LOCAL },
    { "100.100.100.200/32", ADDRESS_LINK_LOCAL },
    { "168.63.129.16/32", ADDRESS_LINK_LOCAL },
    { "192.0.0.0/24", ADDRESS_LINK_LOCAL },
    { "fd00:ec2::/32", ADDRESS_LINK_LOCAL },
    { "fd20:ce::254/128", ADDRESS_LINK_LOCAL },
    { "10.0.0.0/8", ADDRESS_PRIVATE },
    { "100.64.0.0/10", ADDRESS_PRIVATE },
    { "172.16.0.0/12", ADDRESS_PRIVATE },
    { "192.168.0.0/16", ADDRESS_PRIVATE },
    { "198.18.0.0/15", ADDRESS_PRIVATE },
    { "224.0.0.0/3", ADDRESS_PRIVATE },
    { "64:ff9b:1::/48", ADDRESS_PRIVATE },
    { "fc00::/6", ADDRESS_PRIVATE },
};

/* These end with an IPv4 address, which is where a connection goes. */
static const char *const carriers[] = { "::ffff:0:0/96", "64:ff9b::/96" };

void
policy_clear(GatewayPolicy *policy)
{
    g_clear_pointer(&policy->listed, g_ptr_array_unref);
    g_clear_pointer(&policy->registries, g_ptr_array_unref);
    g_clear_pointer(&policy->learned, g_ptr_array_unref);
}

static gboolean
is_within(GInetAddress *address, const char *range)
{
    g_autoptr(GInetAddressMask) mask = g_inet_address_mask_new_from_string(range, NULL);

    return g_inet_address_mask_matches(mask, address);
}

AddressKind
policy_address_kind(GInetAddress *address)
{
    g_autoptr(GInetAddress) carried = NULL;

    for (gsize i = 0; i < G_N_ELEMENTS(carriers); i++)
        if (is_within(address, carriers[i]))
            carried = g_inet_address_new_from_bytes(g_inet_address_to_bytes(address) + 12,
                                                    G_SOCKET_FAMILY_IPV4);
    for (gsize i = 0; i < G_N_ELEMENTS(ranges); i++)
        if (is_within(carried != NULL ? carried : address, ranges[i].mask))
            return ranges[i].kind;
    return ADDRESS_PUBLIC;
}

static gboolean
consists_of(const char *text, const char *characters)
{
    return *text != '\0' && text[strspn(text, characters)] == '\0';
}

gboolean
policy_is_host(const char *host)
{
    const char *dot = strrchr(host, '.');

    /* Resolvers read 2130706433 and 0x7f.1 as addresses, so no name may end with a number. */
    if (strchr(host, ':') != NULL || consists_of(dot != NULL ? dot + 1 : host, G_CSET_DIGITS) ||
        g_str_has_prefix(dot != NULL ? dot + 1 : host, "0x"))
        return consists_of(host, G_CSET_DIGITS "abcdef.:") && g_hostname_is_ip_address(host);
    return strlen(host) <= LONGEST_HOST && consists_of(host, G_CSET_a_2_z G_CSET_DIGITS "._-") &&
           *host != '.' && *host != '-' && !g_str_has_suffix(host, ".") &&
           strstr(host, "..") == NULL;
}

char *
policy_parse_rule(const char *rule, int *out_port)
{
    g_autofree char *lower = g_ascii_strdown(rule, -1);
    char *host = lower, *colon = strrchr(lower, ':');
    guint64 port = 0;

    if (colon != NULL && !g_str_has_suffix(lower, "]") && !g_hostname_is_ip_address(lower)) {
        if (!g_ascii_string_to_unsigned(colon + 1, 10, 1, G_MAXUINT16, &port, NULL))
            return NULL;
        *colon = '\0';
    }
    if (*host == '[' && g_str_has_suffix(host, "]")) {
        host++;
        host[strlen(host) - 1] = '\0';
    } else if (g_str_has_suffix(host, ".")) {
        host[strlen(host) - 1] = '\0';
    }
    *out_port = (int)port;
    return policy_is_host(g_str_has_prefix(host, "*.") ? host + 2 : host) ? g_strdup(host) : NULL;
}

char *
policy_rule(const char *host, int port)
{
    return g_strdup_printf(strchr(host, ':') != NULL ? "[%s]:%d" : "%s:%d", host, port);
}

void
policy_add_urls(GPtrArray *rules, const char *text)
{
    g_autoptr(GRegex) urls =
        g_regex_new("http(s?)://(?:[^\\s/\"'<>]*@)?([\\w.-]+|\\[[\\w:.]+\\])(:\\d+)?",
                    G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(urls, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *secure = g_match_info_fetch(match, 1);
        g_autofree char *authority = g_match_info_expand_references(match, "\\2\\3", NULL);
        int port;
        g_autofree char *host = policy_parse_rule(authority, &port);

        if (host != NULL)
            g_ptr_array_add(rules, policy_rule(host, port != 0 ? port : *secure ? 443 : 80));
    }
}

gboolean
policy_is_localhost(const char *host)
{
    static const char *const names[] = { "localhost", "127.0.0.1", "::1", "0.0.0.0", NULL };

    return g_strv_contains(names, host);
}

typedef enum { MATCH_NONE, MATCH_WILDCARD, MATCH_EXACT } RuleMatch;

static RuleMatch
best_match(const GPtrArray *rules, const char *host, int port)
{
    RuleMatch best = MATCH_NONE;

    for (guint i = 0; rules != NULL && i < rules->len; i++) {
        int only_port;
        g_autofree char *name = policy_parse_rule(rules->pdata[i], &only_port);

        if (name == NULL || (only_port != 0 && only_port != port))
            continue;
        if (g_str_equal(name, host) || (policy_is_localhost(name) && policy_is_localhost(host)))
            return MATCH_EXACT;
        if (*name == '*' && g_str_has_suffix(host, name + 1))
            best = MATCH_WILDCARD;
    }
    return best;
}

gboolean
policy_allows(const GatewayPolicy *policy, const char *host, int port, AddressKind kind)
{
    const RuleMatch listed = best_match(policy->listed, host, port);
    const gboolean named =
        listed == MATCH_EXACT || best_match(policy->registries, host, port) != MATCH_NONE;
    const gboolean used = policy->learning || best_match(policy->learned, host, port) != MATCH_NONE;

    switch (kind) {
    case ADDRESS_PUBLIC:
        return named || listed == MATCH_WILDCARD || used;
    case ADDRESS_PRIVATE:
        return named || listed == MATCH_WILDCARD || (used && !policy->for_agent);
    case ADDRESS_LOOPBACK: /* Whoever can add a name under a wildcard can point it here. */
        return named || (listed == MATCH_WILDCARD &&
                         best_match(policy->listed, "localhost", port) == MATCH_EXACT);
    case ADDRESS_LINK_LOCAL:
        return listed == MATCH_EXACT && g_hostname_is_ip_address(host);
    }
    return FALSE;
}

char *
policy_short_rule(const char *rule)
{
    int port;
    g_autofree char *host = policy_parse_rule(rule, &port);

    if (host == NULL || policy_is_localhost(host) || (port != 80 && port != 443))
        return g_strdup(rule);
    return g_steal_pointer(&host);
}

static void
append_item(GString *list, const char *key, const char *item)
{
    const gboolean is_plain = strchr(item, ':') == NULL;

    if (list->len == 0)
        g_string_printf(list, "%s: [", key);
    else
        g_string_overwrite(list, list->len - 1, ", ");
    g_string_append_printf(list, is_plain ? "%s]" : "\"%s\"]", item);
}

char *
policy_config_line(char *const *rules, gsize count)
{
    g_autoptr(GString) hosts = g_string_new(NULL);
    g_autoptr(GString) ports = g_string_new(NULL);

    for (gsize i = 0; i < count; i++) {
        int port;
        g_autofree char *host = policy_parse_rule(rules[i], &port);
        g_autofree char *shorter = policy_short_rule(rules[i]);

        if (host != NULL && policy_is_localhost(host) && port != 0)
            append_item(ports, "ports", strrchr(rules[i], ':') + 1);
        else
            append_item(hosts, "hosts", shorter);
    }
    return g_strdup_printf("sandbox: {%s%s%s}", hosts->str,
                           hosts->len > 0 && ports->len > 0 ? ", " : "", ports->str);
}
