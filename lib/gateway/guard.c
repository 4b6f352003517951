#include "gateway/guard.h"

#include "base/text.h"

/* A command can make up any number of names. */
#define MOST_LEARNED 500
#define MOST_REFUSED 20

void
guard_init(GatewayGuard *guard, const GatewaySpec *spec)
{
    *guard = (GatewayGuard){ *spec, g_cancellable_new(),
                             .learned = g_ptr_array_new_with_free_func(g_free),
                             .refused = g_ptr_array_new_with_free_func(g_free) };
    g_mutex_init(&guard->finding);
    g_mutex_init(&guard->noting);
}

void
guard_clear(GatewayGuard *guard)
{
    g_object_unref(guard->stop);
    g_ptr_array_unref(guard->learned);
    g_ptr_array_unref(guard->refused);
    g_mutex_clear(&guard->finding);
    g_mutex_clear(&guard->noting);
}

GList *
guard_resolve(const GatewayGuard *guard, const char *host)
{
    g_autoptr(GResolver) resolver = g_resolver_get_default();

    return g_resolver_lookup_by_name(resolver, host, guard->stop, NULL);
}

static void
note(GatewayGuard *guard, GPtrArray *rules, guint most, const char *host, int port)
{
    g_autofree char *rule = policy_rule(host, port);

    g_mutex_lock(&guard->noting);
    if (rules->len < most && !text_among(rule, (char **)rules->pdata, rules->len))
        g_ptr_array_add(rules, g_steal_pointer(&rule));
    g_mutex_unlock(&guard->noting);
}

static gboolean
allows(GatewayGuard *guard, const char *host, int port, AddressKind kind)
{
    g_auto(GatewayPolicy) more = { .for_agent = guard->spec.policy->for_agent };

    if (policy_allows(guard->spec.policy, host, port, kind))
        return TRUE;
    if (guard->spec.find_more == NULL || policy_is_localhost(host))
        return FALSE;
    g_mutex_lock(&guard->finding);
    guard->spec.find_more(guard->spec.data, &more, guard->stop);
    g_mutex_unlock(&guard->finding);
    return policy_allows(&more, host, port, kind);
}

gboolean
guard_admit(GatewayGuard *guard, const char *host, int port, GList **out_addresses)
{
    gboolean allowed = allows(guard, host, port, ADDRESS_PUBLIC);
    GList *addresses = allowed ? guard_resolve(guard, host) : NULL;
    GatewayPolicy known = *guard->spec.policy;

    for (const GList *each = addresses; each != NULL && allowed; each = each->next)
        allowed = allows(guard, host, port, policy_address_kind(each->data));
    if (!allowed) {
        g_resolver_free_addresses(addresses);
        note(guard, guard->refused, MOST_REFUSED, host, port);
        return FALSE;
    }
    known.learning = FALSE;
    if (guard->spec.policy->learning && !policy_allows(&known, host, port, ADDRESS_PUBLIC))
        note(guard, guard->learned, MOST_LEARNED, host, port);
    *out_addresses = addresses;
    return TRUE;
}
