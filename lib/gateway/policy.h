/*
 * Where a sandbox may connect. Pure.
 *
 * A host is judged twice: by its name before any lookup, so that a refused name cannot carry data
 * out through DNS, and then by each address that the name has.
 */
#pragma once

#include <gio/gio.h>

typedef enum {
    ADDRESS_PUBLIC,
    ADDRESS_PRIVATE,
    ADDRESS_LOOPBACK,
    ADDRESS_LINK_LOCAL, /* with the other addresses at which clouds serve credentials */
} AddressKind;

/* Each list has rules, or is NULL. A rule is NAME, *.NAME or an address, with an optional :PORT. */
typedef struct {
    GPtrArray *listed;     /* by the user, or as the agent's model */
    GPtrArray *registries; /* of the user's package managers */
    GPtrArray *learned;    /* what the target's setup and checks were seen to reach */
    gboolean learning;     /* this run shows what those are */
    gboolean for_agent;
} GatewayPolicy;

void policy_clear(GatewayPolicy *policy);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GatewayPolicy, policy_clear)

/* `host` is in lower case. Before the lookup, ask with ADDRESS_PUBLIC. */
gboolean policy_allows(const GatewayPolicy *policy, const char *host, int port, AddressKind kind);

AddressKind policy_address_kind(GInetAddress *address);

/* Whether `host` is a name or an address, in a form that is safe to show anywhere. */
gboolean policy_is_host(const char *host);

/* The host of a rule in lower case, or NULL if it is no rule. Port 0 means any. */
char *policy_parse_rule(const char *rule, int *out_port);

/* The rule for just this host and port. */
char *policy_rule(const char *host, int port);

/* Adds a rule for the host and port of each http or https URL in `text`. */
void policy_add_urls(GPtrArray *rules, const char *text);

/* Whether the host is the machine itself, by one of the names that bypass the proxy. */
gboolean policy_is_localhost(const char *host);

/* A rule as people write it: without the port, if that is HTTP's or HTTPS's. */
char *policy_short_rule(const char *rule);

/* The line of nightshift.yml that allows what the rules name. */
char *policy_config_line(char *const *rules, gsize count);
