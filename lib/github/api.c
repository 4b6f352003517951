#include "github/api.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "base/site.h"
#include "base/text.h"
#include "github/pace.h"

#include <string.h>
#include <sys/stat.h>

#define MOST_PAGES 100
#define LARGEST_REPLY (64 * 1024 * 1024)
#define HTTP_NOT_MODIFIED 304
#define SHORTEST_TOKEN 8
#define PAGE_KEPT_MS (7 * DAY_MS)

Github *
github_new(const GithubConfig *config, GError **error)
{
    g_autofree char *token = g_strstrip(g_strdup(text_or(g_getenv(GITHUB_TOKEN_VARIABLE), "")));

    if (*token == '\0') {
        fail(error, ERROR_INVALID,
             "`github` needs a token: export " GITHUB_TOKEN_VARIABLE "=\"$(gh auth token)\"");
        return NULL;
    }

    Github *github = g_new0(Github, 1);

    github->config = config;
    github->token = g_steal_pointer(&token);
    github->api = g_strndup(config->api, strlen(config->api) - g_str_has_suffix(config->api, "/"));
    github->folder = site_path("github");
    github->permissions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return github;
}

void
github_free(Github *github)
{
    g_hash_table_unref(github->permissions);
    g_free(github->folder);
    g_free(github->api);
    g_free(github->token);
    g_free(github);
}

static char *
url_for(const Github *github, const char *path)
{
    if (g_str_has_prefix(path, "http"))
        return g_strdup(path);
    return g_strconcat(github->api, "/repos/", github->config->repo, "/", path, NULL);
}

/* A log or a proxy's error page may repeat the token. */
static void
hide_token(const Github *github, HttpReply *reply)
{
    if (strlen(github->token) < SHORTEST_TOKEN || strstr(reply->body, github->token) == NULL)
        return;

    g_autofree char *shown = reply->body;
    g_auto(GStrv) parts = g_strsplit(shown, github->token, -1);

    reply->body = g_strjoinv("[token]", parts);
    reply->size = strlen(reply->body);
}

static gboolean
refuse_for_limit(const Github *github, GError **error)
{
    g_autofree char *until = clock_format(clock_now() + github_limited_ms(github), "%H:%M:%S");

    return fail(error, ERROR_UNAVAILABLE, "GitHub's rate limit holds until %s", until);
}

static gboolean
refuse_for_status(const Github *github, const HttpReply *reply, GError **error)
{
    g_autoptr(json_t) body = json_loads(reply->body, 0, NULL);
    const json_t *detail = json_array_get(json_object_get(body, "errors"), 0);
    g_autofree char *words = text_one_line(
        text_or(json_get_text(detail, "message"), json_get_text(body, "message")), 200);
    const char *hint = reply->status == 401   ? "; check " GITHUB_TOKEN_VARIABLE
                       : reply->status == 404 ? "; check github.repo, and that the token may see it"
                                              : "";

    return fail(error,
                reply->status >= 500 || reply->status == 408 ? ERROR_UNAVAILABLE : ERROR_INVALID,
                "GitHub answered %d for %s: %s%s", reply->status, github->config->repo,
                text_or(words, "no reason given"), hint);
}

static HttpReply *
send_request(Github *github, HttpRequest request, const char *etag, GError **error)
{
    g_autofree char *authorization = g_strconcat("Authorization: Bearer ", github->token, NULL);
    g_autofree char *condition = etag != NULL ? g_strconcat("If-None-Match: ", etag, NULL) : NULL;
    const char *headers[] = { authorization, "Accept: application/vnd.github+json",
                              "X-GitHub-Api-Version: 2022-11-28",
                              request.body != NULL ? "Content-Type: application/json" : condition,
                              NULL };

    request.headers = headers;
    request.most_bytes = LARGEST_REPLY;
    return http_call(&request, error);
}

/* The reply, if it is a success or says that `etag` is still current. */
static HttpReply *
exchange(Github *github, HttpRequest request, const char *etag, GError **error)
{
    github->status = 0;
    if (github_limited_ms(github) > 0) {
        refuse_for_limit(github, error);
        return NULL;
    }

    g_autoptr(HttpReply) reply = send_request(github, request, etag, error);

    if (reply == NULL) {
        g_prefix_error(error, "cannot reach GitHub: ");
        return NULL;
    }
    github->status = reply->status;
    hide_token(github, reply);
    if (pace_note(github, reply))
        refuse_for_limit(github, error);
    else if (http_succeeded(reply) || (reply->status == HTTP_NOT_MODIFIED && etag != NULL))
        return g_steal_pointer(&reply);
    else
        refuse_for_status(github, reply, error);
    return NULL;
}

static json_t *
parse(const HttpReply *reply, GError **error)
{
    json_t *value = json_loadb(reply->body, reply->size, JSON_ALLOW_NUL, NULL);

    if (value == NULL)
        fail(error, ERROR_UNAVAILABLE, "GitHub's reply is not JSON; check github.api");
    return value;
}

static char *
next_link(const HttpReply *reply)
{
    g_autoptr(GRegex) next = g_regex_new("<([^>]*)>; *rel=\"next\"", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    return g_regex_match(next, text_or(http_header(reply, "link"), ""), 0, &match)
               ? g_match_info_fetch(match, 1)
               : NULL;
}

static void
remember(const char *file, const json_t *page)
{
    g_autofree char *folder = g_path_get_dirname(file);
    g_autofree char *text = json_line(page);

    if (*json_get_text(page, "etag") != '\0' && files_make_folder(folder, NULL))
        g_file_set_contents_full(file, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}

void
github_prune_cache(const Github *github)
{
    g_autofree char *folder = g_build_filename(github->folder, "pages", NULL);

    files_remove_old(folder, PAGE_KEPT_MS);
}

static gboolean
is_full_last_page(const json_t *page)
{
    return json_array_size(json_object_get(page, "body")) >= 100 &&
           *json_get_text(page, "next") == '\0';
}

/* {"body", "next", "etag"}. Each page is cached by its own address. */
static json_t *
get_page(Github *github, const char *url, GError **error)
{
    g_autofree char *name = g_compute_checksum_for_string(G_CHECKSUM_SHA256, url, -1);
    g_autofree char *file = g_build_filename(github->folder, "pages", name, NULL);
    g_autoptr(json_t) cached = json_load_file(file, JSON_ALLOW_NUL, NULL);
    /* A full page can gain a successor and keep its ETag. */
    const char *etag =
        cached != NULL && !is_full_last_page(cached) ? json_get_text(cached, "etag") : NULL;
    g_autoptr(HttpReply) reply = exchange(github, (HttpRequest){ .url = url }, etag, error);

    if (reply != NULL && reply->status == HTTP_NOT_MODIFIED)
        return g_steal_pointer(&cached);

    json_t *body = reply != NULL ? parse(reply, error) : NULL;

    if (body == NULL)
        return NULL;

    g_autofree char *next = next_link(reply);
    json_t *page = json_pack("{so so so}", "body", body, "next", json_text(next), "etag",
                             json_text(http_header(reply, "etag")));

    remember(file, page);
    return page;
}

json_t *
api_get(Github *github, const char *path, GError **error)
{
    g_autofree char *url = url_for(github, path);
    g_autoptr(json_t) page = get_page(github, url, error);

    return json_incref(json_object_get(page, "body"));
}

static gboolean
add_page(Github *github, char **url, const char *key, json_t *items, GError **error)
{
    g_autoptr(json_t) page = get_page(github, *url, error);
    json_t *body = json_object_get(page, "body");
    const char *next = json_get_text(page, "next");

    if (page == NULL)
        return FALSE;
    if (json_array_extend(items, key != NULL ? json_object_get(body, key) : body) != 0)
        return fail(error, ERROR_UNAVAILABLE, "GitHub's reply is not the list that was asked for");
    if (*next != '\0' && !(g_str_has_prefix(next, github->api) && next[strlen(github->api)] == '/'))
        return fail(error, ERROR_INVALID,
                    "GitHub's next page is not under github.api, so the token is not sent there");
    g_free(*url);
    *url = g_strdup(next);
    return TRUE;
}

json_t *
api_list(Github *github, const char *path, const char *key, GError **error)
{
    g_autofree char *sized =
        g_strconcat(path, strchr(path, '?') != NULL ? "&" : "?", "per_page=100", NULL);
    g_autofree char *url = url_for(github, sized);
    g_autoptr(json_t) items = json_array();

    for (guint pages = 0; *url != '\0'; pages++) {
        if (pages == MOST_PAGES) {
            fail(error, ERROR_INVALID, "a list of GitHub's has more than %d pages", MOST_PAGES);
            return NULL;
        }
        if (!add_page(github, &url, key, items, error))
            return NULL;
    }
    return g_steal_pointer(&items);
}

static json_t *
send_json(Github *github, const char *method, const char *path, json_t *body, GError **error)
{
    g_autoptr(json_t) taken = body;
    g_autofree char *url = url_for(github, path);
    g_autofree char *text = json_line(taken);
    g_autoptr(HttpReply) reply =
        exchange(github, (HttpRequest){ .url = url, .method = method, .body = text }, NULL, error);

    return reply != NULL ? parse(reply, error) : NULL;
}

json_t *
api_write(Github *github, const char *method, const char *path, json_t *body, GError **error)
{
    pace_write(github);
    return send_json(github, method, path, body, error);
}

json_t *
api_query(Github *github, const char *query, guint64 number, GError **error)
{
    /* Enterprise serves REST at /api/v3 and GraphQL at /api/graphql. */
    int root = (int)strlen(github->api) - (g_str_has_suffix(github->api, "/v3") ? 3 : 0);
    g_autofree char *url = g_strdup_printf("%.*s/graphql", root, github->api);
    g_auto(GStrv) repo = g_strsplit(github->config->repo, "/", 2);
    g_autoptr(json_t) reply =
        send_json(github, "POST", url,
                  json_pack("{ss s{ss ss sI}}", "query", query, "variables", "owner", repo[0],
                            "name", repo[1], "number", (json_int_t)number),
                  error);
    json_t *found = json_object_get(json_object_get(reply, "data"), "repository");

    if (json_is_object(found))
        return json_incref(found);
    if (reply != NULL)
        fail(error, github_limited_ms(github) > 0 ? ERROR_UNAVAILABLE : ERROR_INVALID,
             "GitHub did not answer a query about #%" G_GUINT64_FORMAT, number);
    return NULL;
}

char *
api_get_text(Github *github, const char *path, GError **error)
{
    g_autofree char *url = url_for(github, path);
    g_autoptr(HttpReply) reply = exchange(github, (HttpRequest){ .url = url }, NULL, error);

    return reply != NULL ? g_utf8_make_valid(reply->body, (gssize)reply->size) : NULL;
}

gboolean
api_not_found(const Github *github)
{
    return github->status == 404 || github->status == 410;
}

gint64
api_time(const json_t *object, const char *key)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(json_get_text(object, key), NULL);

    return time != NULL ? g_date_time_to_unix(time) * SECOND_MS : 0;
}

const char *
api_login(const json_t *object, const char *key)
{
    return json_get_text(json_object_get(object, key), "login");
}
