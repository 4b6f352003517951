#include "base/network.h"

#include "base/error.h"
#include "base/files.h"
#include "base/site.h"
#include "base/text.h"

#include <string.h>

#define LAST_PORT (G_MAXUINT16 - 2)

void
network_address_clear(Address *address)
{
    g_clear_pointer(&address->host, g_free);
    g_clear_pointer(&address->password, g_free);
}

gboolean
network_parse(const char *what, const char *text, Address *out_address, GError **error)
{
    g_autofree char *whole = g_strconcat(strstr(text, "://") != NULL ? "" : "tcp://", text, NULL);
    g_autoptr(GUri) uri = g_uri_parse(whole, G_URI_FLAGS_HAS_PASSWORD, NULL);

    if (uri == NULL || text_is_empty(g_uri_get_host(uri)) || g_uri_get_port(uri) <= 0 ||
        g_uri_get_port(uri) > LAST_PORT)
        return fail(error, ERROR_INVALID, "%s needs a host and a port, such as 192.0.2.1:7420",
                    what);
    *out_address = (Address){ g_strdup(g_uri_get_host(uri)), g_uri_get_port(uri),
                              g_strdup(g_uri_get_password(uri)) };
    return TRUE;
}

gboolean
network_parse_variable(const char *name, Address *out_address, GError **error)
{
    return network_parse(name, text_or(g_getenv(name), ""), out_address, error);
}

char *
network_password(void)
{
    g_autofree char *path = site_path(NETWORK_PASSWORD_FILE);
    char *password = files_read(path);

    return password != NULL ? g_strstrip(password) : NULL;
}

gboolean
network_listen_address(Address *out_address, GError **error)
{
    if (text_is_empty(g_getenv(SITE_LISTEN_VARIABLE)))
        return TRUE;

    g_autofree char *password = network_password();
    g_autofree char *bus_key = site_path(NETWORK_BUS_KEY_FILE);

    if (text_is_empty(password) || !g_file_test(bus_key, G_FILE_TEST_EXISTS))
        return fail(error, ERROR_INVALID,
                    SITE_LISTEN_VARIABLE " is set, but nothing listens on TCP without keys; make "
                                         "them with `nightshift keys RUNNER HOST:PORT`");
    if (!network_parse_variable(SITE_LISTEN_VARIABLE, out_address, error))
        return FALSE;
    g_free(out_address->password);
    out_address->password = g_steal_pointer(&password);
    return TRUE;
}
