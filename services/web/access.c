#include "access.h"

#include "base/error.h"
#include "weblink/weblink.h"

#include <gio/gio.h>
#include <string.h>

/* Refuses host names that DNS rebinding could point at us. Any port is allowed, for tunnels. */
static gboolean
is_our_host(const AccessPolicy *policy, const char *host)
{
    g_autoptr(GSocketConnectable) parsed = g_network_address_parse(host, 0, NULL);

    if (parsed == NULL)
        return FALSE;

    const char *name = g_network_address_get_hostname(G_NETWORK_ADDRESS(parsed));
    g_autoptr(GInetAddress) address = g_inet_address_new_from_string(name);

    if (policy->name != NULL && g_ascii_strcasecmp(name, policy->name) == 0)
        return TRUE;
    if (address == NULL)
        return g_ascii_strcasecmp(name, "localhost") == 0;
    return policy->any_address || g_inet_address_get_is_loopback(address);
}

static gboolean
is_origin_of(const char *origin, const char *host)
{
    return (g_str_has_prefix(origin, "http://") || g_str_has_prefix(origin, "https://")) &&
           g_ascii_strcasecmp(strstr(origin, "//") + 2, host) == 0;
}

/* Takes the same time however much of a guess is right. */
static gboolean
starts_with_token(const char *text, const char *token)
{
    gsize length = strlen(token);
    guchar difference = 0;

    if (strcspn(text, "/") != length)
        return FALSE;
    for (gsize i = 0; i < length; i++)
        difference |= text[i] ^ token[i];
    return difference == 0;
}

const char *
access_admit(const AccessPolicy *policy, const char *path, const char *host, const char *origin,
             GError **error)
{
    gsize end = 1 + strlen(policy->token);

    if (g_str_equal(path, "/" WEBLINK_DOOR) || g_str_equal(path, "/" WEBLINK_DOOR ".js"))
        return path + 1;
    if (*path != '/' || !starts_with_token(path + 1, policy->token) || path[end] != '/')
        fail(error, ERROR_INVALID, "This needs the whole link that `nightshift web` prints.");
    else if (host == NULL || !is_our_host(policy, host))
        fail(error, ERROR_INVALID, "To use this host name, set NIGHTSHIFT_WEB_HOST to it.");
    else if (origin != NULL && !is_origin_of(origin, host))
        fail(error, ERROR_INVALID, "Other sites may not use the dashboard.");
    else
        return path + end + 1;
    return NULL;
}
