/*
 * Who may use the dashboard. Agents can reach loopback, so every path starts with the token. It is
 * not a cookie, because browsers send those to every port of a host. Only WEBLINK_DOOR, a fixed
 * page that holds nothing, is open to all. Pure.
 */
#pragma once

#include <glib.h>

typedef struct {
    char *token;
    const char *name;     /* one more host name to answer to, or NULL */
    gboolean any_address; /* not bound to loopback, so reached by addresses that we cannot list */
} AccessPolicy;

/* Lends what follows "/TOKEN/" in `path`; or NULL, with the reason. The headers may be NULL. */
const char *access_admit(const AccessPolicy *policy, const char *path, const char *host,
                         const char *origin, GError **error);
