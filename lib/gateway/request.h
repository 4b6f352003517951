/* The head of an HTTP/1 request from a sandbox, which may be hostile. Pure. */
#pragma once

#include <glib.h>

#define REQUEST_LONGEST_HEAD 65536

/* The body is chunked, or another protocol follows the head. */
#define REQUEST_OPEN_ENDED (-1)

typedef struct {
    char *method, *version;
    char *host; /* NULL unless the request is for a proxy; passes policy_is_host() */
    int port;
    char *path;         /* with its query; NULL for CONNECT */
    gboolean is_secure; /* the URL says https, so the proxy has to speak TLS */
    GPtrArray *headers; /* "Name: value", without Host and those that are only for the proxy */
    gboolean upgrades;
    gint64 body_size;
} GatewayRequest;

/* The size of the head that `bytes` begin with, or 0 if it has not ended yet. */
gsize request_head_size(const char *bytes, gsize size);

/* NULL, with a sentence that quotes none of the head, unless it is well formed. */
GatewayRequest *request_parse(const char *head, gsize size, GError **error);
void request_free(GatewayRequest *request);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GatewayRequest, request_free)

/* Replaces `placeholder` with `key`, only in the headers that carry credentials. */
void request_insert_key(GatewayRequest *request, const char *placeholder, const char *key);

/* The head to send on, for `target` at `authority`. It asks the server to close afterwards. */
GString *request_format(const GatewayRequest *request, const char *target, const char *authority);
