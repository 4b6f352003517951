/* libmicrohttpd on the GLib loop: requests that may be answered later, and server-sent events. */
#pragma once

#include "access.h"

#include <gio/gio.h>

#define HTTP_LARGEST_BODY (1024 * 1024)

#define HTTP_TEXT "text/plain; charset=utf-8"
#define HTTP_HTML "text/html; charset=utf-8"
#define HTTP_JSON "application/json"

typedef enum {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_CONFLICT = 409,
    HTTP_TOO_LARGE = 413,
    HTTP_UNAVAILABLE = 503,
} HttpStatus;

typedef struct Http Http;

/* It lasts until it has been answered, even if its client leaves first. */
typedef struct PageRequest PageRequest;

/*
 * Gets only requests that passed the access check, with `path` minus the token. It must answer each
 * exactly once.
 */
typedef void (*HttpHandler)(gpointer data, PageRequest *request, const char *method,
                            const char *path);

/* Borrows `guard`. */
Http *http_listen(GInetSocketAddress *address, const AccessPolicy *policy, HttpHandler handler,
                  gpointer data, GError **error);
void http_close(Http *http);
guint16 http_port(const Http *http);

/* These lend, and give "" for what is absent. */
const char *request_argument(const PageRequest *request, const char *name);
const char *request_body(const PageRequest *request);

void request_answer(PageRequest *request, HttpStatus status, const char *type, const char *body);

/* Answers with a stream of events that stays open. */
void request_subscribe(PageRequest *request);

/* To every stream. `line` holds no newline. */
void http_broadcast(Http *http, const char *event, const char *line);
gboolean http_has_subscribers(const Http *http);
