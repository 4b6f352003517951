/*
 * Model routes keep API keys out of a sandbox. The CLI inside is given a route's `url` as its base
 * URL, and its `placeholder` as the key. The gateway sends each request on to the real base URL,
 * with the real key in place of the placeholder, which is worth nothing once the run has ended.
 */
#pragma once

#include "base/files.h"

/* Where the gateway listens in a sandbox that has its own network: above the ephemeral ports. */
#define GATEWAY_PORT 61080

typedef struct {
    char *url, *placeholder; /* for the sandbox */
    char *base_url;          /* as it was given */
    GUri *upstream;
    char *key; /* or NULL */
} ModelRoute;

typedef struct {
    GPtrArray *list; /* of ModelRoute */
    int port;
    Fd listener; /* on the machine's loopback, if the sandbox shares that; else -1 */
} ModelRoutes;

/* For one run. Most callers want sandbox_routes_new(). */
ModelRoutes *routes_new(gboolean shares_network, GError **error);
void routes_free(ModelRoutes *routes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ModelRoutes, routes_free)

/*
 * Lends a new route to an http or https URL. `key` may be NULL. No error repeats either. Routes to
 * the same URL share their `url`, and routes with the same key share their `placeholder`.
 */
const ModelRoute *routes_add(ModelRoutes *routes, const char *base_url, const char *key,
                             GError **error);

/* Lends the route that a request's `path` is for, and the path at its upstream; or NULL. */
const ModelRoute *routes_find(const ModelRoutes *routes, const char *path, const char **out_path);
