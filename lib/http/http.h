/* One HTTP exchange. It blocks: in a service, use it from a job. */
#pragma once

#include <glib.h>

typedef struct {
    const char *url;            /* http or https */
    const char *method;         /* unset: POST if there is a body, else GET */
    const char *const *headers; /* "Name: value"; NULL-terminated, or NULL */
    const char *body;
    gint64 timeout_ms; /* for all of it; unset, 30 s. Connecting gets 10 s at most. */
    gsize most_bytes;  /* of the reply's body; unset, 16 MiB */
} HttpRequest;

typedef struct {
    int status;
    char *body; /* NUL-terminated */
    gsize size;
    GHashTable *headers; /* lower-case name → value */
} HttpReply;

void http_reply_free(HttpReply *reply);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpReply, http_reply_free)

/*
 * The server's reply, whatever its status. ERROR_UNAVAILABLE if none came; ERROR_INVALID for a bad
 * URL or header, or a reply that is too large. No message repeats the URL, which may be a secret.
 *
 * A GET follows redirects, and leaves its headers behind when one leads to another origin. Any
 * other method follows only a 307 or 308 within its origin.
 */
HttpReply *http_call(const HttpRequest *request, GError **error);

/* Lends the value under a lower-case `name`, or NULL. */
const char *http_header(const HttpReply *reply, const char *name);

static inline gboolean
http_succeeded(const HttpReply *reply)
{
    return reply->status >= 200 && reply->status < 300;
}
