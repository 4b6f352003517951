#include "gateway/request.h"

#include "base/error.h"
#include "base/list.h"
#include "gateway/policy.h"

#include <string.h>

#define TOKEN G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "!#$%&'*+-.^_`|~"

static const char *const dropped_headers[] = {
    "host", "connection", "keep-alive", "proxy-connection", "proxy-authorization", NULL,
};
static const char *const credential_headers[] = {
    "authorization", "x-api-key", "api-key", "x-goog-api-key", NULL,
};

void
request_free(GatewayRequest *request)
{
    if (request == NULL)
        return;
    g_free(request->method);
    g_free(request->version);
    g_free(request->host);
    g_free(request->path);
    g_ptr_array_unref(request->headers);
    g_free(request);
}

gsize
request_head_size(const char *bytes, gsize size)
{
    const char *end = memmem(bytes, size, "\r\n\r\n", 4);

    return end != NULL ? (gsize)(end + 4 - bytes) : 0;
}

/* A lone CR or LF could end a line for the next server, though it did not for us. */
static gboolean
has_control_characters(const char *line)
{
    for (; *line != '\0'; line++)
        if (g_ascii_iscntrl(*line) && *line != '\t')
            return TRUE;
    return FALSE;
}

static gboolean
parse_authority(GatewayRequest *request, const char *text, gsize size, int default_port)
{
    g_autofree char *authority = g_strndup(text, size);

    request->host = policy_parse_rule(authority, &request->port);
    if (request->port == 0)
        request->port = default_port;
    return request->host != NULL && *request->host != '*' && request->port != 0;
}

static gboolean
parse_target(GatewayRequest *request, const char *target)
{
    if (g_str_equal(request->method, "CONNECT"))
        return parse_authority(request, target, strlen(target), 0);
    if (*target == '/') {
        request->path = g_strdup(target);
        return TRUE;
    }
    request->is_secure = g_str_has_prefix(target, "https://");
    if (!request->is_secure && !g_str_has_prefix(target, "http://"))
        return FALSE;

    const char *authority = strstr(target, "//") + 2;
    const char *path = authority + strcspn(authority, "/?");

    request->path = g_strconcat(*path == '/' ? "" : "/", path, NULL);
    return parse_authority(request, authority, path - authority, request->is_secure ? 443 : 80);
}

static gboolean
parse_request_line(GatewayRequest *request, const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", 4);

    if (g_strv_length(words) != 3 || *words[0] == '\0' || strchr(line, '\t') != NULL ||
        words[0][strspn(words[0], TOKEN)] != '\0' ||
        (!g_str_equal(words[2], "HTTP/1.1") && !g_str_equal(words[2], "HTTP/1.0")))
        return FALSE;
    request->method = g_strdup(words[0]);
    request->version = g_strdup(words[2]);
    return parse_target(request, words[1]);
}

static char *
header_name(const char *header)
{
    return g_ascii_strdown(header, (gssize)strspn(header, TOKEN));
}

/* A body must have one length, or two servers could disagree about where it ends. */
static gboolean
parse_header(GatewayRequest *request, const char *line, guint *lengths)
{
    g_autofree char *name = header_name(line);

    if (*name == '\0' || line[strlen(name)] != ':')
        return FALSE;

    g_autofree char *value = g_strstrip(g_strdup(line + strlen(name) + 1));

    if (!g_strv_contains(dropped_headers, name))
        g_ptr_array_add(request->headers, g_strdup(line));
    request->upgrades |= g_str_equal(name, "upgrade");
    if (g_str_equal(name, "transfer-encoding")) {
        request->body_size = REQUEST_OPEN_ENDED;
        return ++*lengths == 1;
    }
    return !g_str_equal(name, "content-length") ||
           (++*lengths == 1 && g_ascii_isdigit(*value) &&
            g_ascii_string_to_signed(value, 10, 0, G_MAXINT64, &request->body_size, NULL));
}

static gboolean
parse_lines(GatewayRequest *request, char *const *lines, GError **error)
{
    guint lengths = 0;

    if (lines[0] == NULL || has_control_characters(lines[0]) ||
        !parse_request_line(request, lines[0]))
        return fail(error, ERROR_INVALID, "the request line is malformed");
    for (char *const *line = lines + 1; *line != NULL; line++)
        if (has_control_characters(*line) || !parse_header(request, *line, &lengths))
            return fail(error, ERROR_INVALID, "a header is malformed");
    if (request->upgrades || request->path == NULL)
        request->body_size = REQUEST_OPEN_ENDED;
    return TRUE;
}

GatewayRequest *
request_parse(const char *head, gsize size, GError **error)
{
    if (size == 0 || request_head_size(head, size) != size || memchr(head, '\0', size) != NULL) {
        fail(error, ERROR_INVALID, "this is not an HTTP request");
        return NULL;
    }

    g_autofree char *text = g_strndup(head, size - 4);
    g_auto(GStrv) lines = g_strsplit(text, "\r\n", -1);
    g_autoptr(GatewayRequest) request = g_new0(GatewayRequest, 1);

    request->headers = g_ptr_array_new_with_free_func(g_free);
    return parse_lines(request, lines, error) ? g_steal_pointer(&request) : NULL;
}

void
request_insert_key(GatewayRequest *request, const char *placeholder, const char *key)
{
    for (guint i = 0; i < request->headers->len; i++) {
        g_autofree char *name = header_name(request->headers->pdata[i]);

        if (!g_strv_contains(credential_headers, name))
            continue;

        GString *header = g_string_new(request->headers->pdata[i]);

        g_string_replace(header, placeholder, key, 1);
        g_free(request->headers->pdata[i]);
        request->headers->pdata[i] = g_string_free(header, FALSE);
    }
}

GString *
request_format(const GatewayRequest *request, const char *target, const char *authority)
{
    GString *head = g_string_new(NULL);

    g_string_printf(head, "%s %s %s\r\nHost: %s\r\nConnection: %s\r\n", request->method, target,
                    request->version, authority, request->upgrades ? "Upgrade" : "close");
    FOR_EACH (char, header, request->headers)
        g_string_append_printf(head, "%s\r\n", header);
    return g_string_append(head, "\r\n");
}
