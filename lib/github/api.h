/* Requests to GitHub. A `path` is relative to the repository's address, unless it is a URL. */
#pragma once

#include "base/json.h"
#include "github/github.h"
#include "http/http.h"

/* GitHub takes 65,536 characters. */
#define API_LONGEST_BODY 65000

struct Github {
    const GithubConfig *config;
    char *token;
    char *api;               /* without a final slash */
    char *folder;            /* for what all processes of the stack share */
    GHashTable *permissions; /* by login */
    int status;              /* of the latest reply; 0 if none came */
};

json_t *api_get(Github *github, const char *path, GError **error);

/* The items of every page. `key` names the list in a reply that is an object, or is NULL. */
json_t *api_list(Github *github, const char *path, const char *key, GError **error);

/* Takes `body`. Nothing is sent twice: after an error, look before writing again. */
json_t *api_write(Github *github, const char *method, const char *path, json_t *body,
                  GError **error);

/* The `repository` that a GraphQL query finds, given $owner, $name and $number. */
json_t *api_query(Github *github, const char *query, guint64 number, GError **error);

char *api_get_text(Github *github, const char *path, GError **error);

/* Whether the latest request was refused because there is no such thing. */
gboolean api_not_found(const Github *github);

/* A timestamp in milliseconds, or 0. */
gint64 api_time(const json_t *object, const char *key);

/* Lends the login of the user under `key`, or "". */
const char *api_login(const json_t *object, const char *key);
