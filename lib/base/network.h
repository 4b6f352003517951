/*
 * A stack over several machines. The hub listens where NIGHTSHIFT_LISTEN says: Redis on that port,
 * and the bus on the next two. A runner is told the way by the file that `nightshift keys` prints.
 */
#pragma once

#include <glib.h>

/* In the hub's state folder. */
#define NETWORK_PASSWORD_FILE "keys/redis"
#define NETWORK_BUS_KEY_FILE "keys/bus"
#define NETWORK_RUNNERS_FOLDER "keys/runners"

typedef struct {
    char *host;
    int port;
    char *password; /* or NULL */
} Address;

void network_address_clear(Address *address);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Address, network_address_clear)

/* "HOST:PORT" or "SCHEME://:PASSWORD@HOST:PORT". An error names `what`, and never the text. */
gboolean network_parse(const char *what, const char *text, Address *out_address, GError **error);

/* The same for the value of an environment variable. */
gboolean network_parse_variable(const char *name, Address *out_address, GError **error);

/* Where to listen, with Redis's password; no host if nowhere. Without keys, it is refused. */
gboolean network_listen_address(Address *out_address, GError **error);

/* The hub's Redis password, or NULL if it has no keys. */
char *network_password(void);
