#include "notify/channel.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/json.h"
#include "base/pb.h"
#include "base/site.h"
#include "base/text.h"
#include "notify/secrets.h"
#include "weblink/weblink.h"

#include <gio/gio.h>

#define TIMEOUT_MS (30 * SECOND_MS)
#define LONGEST_TITLE 150

typedef struct {
    gboolean ended;
    char *failure;
} SendResult;

Notification *
notification_new(const char *rule, const char *subject, const char *message)
{
    Notification *notification = pb_new(notification);

    notification->id = g_uuid_string_random();
    notification->at = clock_now();
    pb_set(&notification->rule, rule);
    pb_set(&notification->subject, subject);
    pb_set(&notification->message, message);
    return notification;
}

char *
channel_name(const Config *config, gsize index)
{
    const NotifyConfig *channel = config->notify[index];
    const char *kind = channel->command != NULL   ? "command"
                       : channel->webhook != NULL ? "webhook"
                       : channel->ntfy != NULL    ? "ntfy"
                                                  : "slack";

    return g_strdup_printf("%s %zu", kind, index + 1);
}

const NotifyConfig *
channel_find(const Config *config, const char *name)
{
    for (gsize i = 0; i < config->n_notify; i++) {
        g_autofree char *candidate = channel_name(config, i);

        if (g_str_equal(candidate, name))
            return config->notify[i];
    }
    return config->n_notify > 0 ? config->notify[0] : NULL;
}

static char *
title_of(const Notification *notification)
{
    g_autofree char *title =
        g_strdup_printf("Nightshift: %s (%s)", notification->subject, notification->rule);

    return text_one_line(title, LONGEST_TITLE);
}

static void
put_json(Errand *errand, json_t *taken)
{
    g_autoptr(json_t) value = taken;
    g_autofree char *line = json_line(value);

    pb_setf(&errand->input, "%s\n", line);
    pb_append(errand, headers, g_strdup("Content-Type: application/json"));
}

static void
format_for_scripts(Errand *errand, const Notification *notification)
{
    put_json(errand,
             json_pack("{so so so so sI ss*}", "rule", json_text(notification->rule), "subject",
                       json_text(notification->subject), "message",
                       json_text(notification->message), "id", json_text(notification->id), "at",
                       (json_int_t)notification->at, "url", text_or(notification->url, NULL)));
}

static void
format_for_ntfy(Errand *errand, const Notification *notification)
{
    g_autofree char *title = title_of(notification);

    pb_set(&errand->input, text_or(notification->message, title));
    pb_append(errand, headers, g_strconcat("Title: ", title, NULL));
    if (!text_is_empty(notification->url))
        pb_append(errand, headers, g_strconcat("Click: ", notification->url, NULL));
    pb_append(errand, headers, g_strdup("Content-Type: text/plain; charset=utf-8"));
}

/* Escaped, or an agent's "<!channel>" would wake everyone. */
static void
format_for_slack(Errand *errand, const Notification *notification)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *title = title_of(notification);

    g_string_printf(text, "%s\n%s", title, notification->message);
    g_string_replace(text, "&", "&amp;", 0);
    g_string_replace(text, "<", "&lt;", 0);
    g_string_replace(text, ">", "&gt;", 0);
    if (!text_is_empty(notification->url))
        g_string_append_printf(text, "\n<%s>", notification->url);
    put_json(errand, json_pack("{so sb}", "text", json_text(text->str), "mrkdwn", FALSE));
}

static gboolean
address(Errand *errand, const NotifyConfig *channel, GError **error)
{
    g_autofree char *url =
        secrets_reveal(text_or(channel->webhook, text_or(channel->ntfy, channel->slack)), error);

    pb_set(&errand->url, url);
    if (url == NULL || channel->token == NULL)
        return url != NULL;

    g_autofree char *token = secrets_reveal(channel->token, error);

    if (token != NULL)
        pb_append(errand, headers, g_strconcat("Authorization: Bearer ", token, NULL));
    return token != NULL;
}

static gboolean
is_loopback(const char *host)
{
    g_autoptr(GInetAddress) address = g_inet_address_new_from_string(host);

    return address != NULL ? g_inet_address_get_is_loopback(address)
                           : g_ascii_strcasecmp(host, "localhost") == 0;
}

char *
channel_link(const NotifyConfig *channel, const Notification *notification, const char *link)
{
    g_autoptr(GUri) uri = link != NULL ? g_uri_parse(link, G_URI_FLAGS_NONE, NULL) : NULL;

    /* Only a command runs on this machine. A user who sends the token may well have a tunnel. */
    if (uri == NULL ||
        (is_loopback(g_uri_get_host(uri)) && channel->command == NULL && !channel->dashboard_token))
        return NULL;

    g_autofree char *id = g_uri_escape_string(notification->subject, NULL, FALSE);
    g_autofree char *place =
        g_str_equal(notification->rule, "needs_you") ? g_strconcat("task/", id, NULL) : NULL;

    return g_uri_join(G_URI_FLAGS_ENCODED, "http", NULL, g_uri_get_host(uri), g_uri_get_port(uri),
                      channel->dashboard_token ? g_uri_get_path(uri) : "/" WEBLINK_DOOR, NULL,
                      place);
}

Errand *
channel_errand(const NotifyConfig *channel, const Notification *notification, GError **error)
{
    pb_autofree Errand *errand = pb_new(errand);

    errand->timeout_ms = TIMEOUT_MS;
    pb_set(&errand->command, channel->command);
    pb_set(&errand->cwd, channel->cwd);
    if (channel->command == NULL && !address(errand, channel, error))
        return NULL;
    if (channel->ntfy != NULL)
        format_for_ntfy(errand, notification);
    else if (channel->slack != NULL)
        format_for_slack(errand, notification);
    else
        format_for_scripts(errand, notification);
    return g_steal_pointer(&errand);
}

ErrandCall *
channel_start(const NotifyConfig *channel, const Notification *notification, ErrandDone done,
              gpointer data)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *link = site_state() != NULL ? weblink_read(NULL) : NULL;
    g_autofree char *url = channel_link(channel, notification, link);
    Notification linked = *notification;

    linked.url = url;

    pb_autofree Errand *errand = channel_errand(channel, &linked, &error);

    return errand != NULL ? errand_start(errand, done, data)
                          : errand_refuse(error->message, done, data);
}

static void
keep_result(gpointer data, const char *failure)
{
    *(SendResult *)data = (SendResult){ TRUE, g_strdup(failure) };
}

gboolean
channel_send(const NotifyConfig *channel, const char *rule, const char *subject,
             const char *message, GError **error)
{
    pb_autofree Notification *notification = notification_new(rule, subject, message);
    SendResult result = { 0 };

    channel_start(channel, notification, keep_result, &result);
    while (!result.ended)
        g_main_context_iteration(NULL, TRUE);

    g_autofree char *failure = result.failure;

    return failure == NULL || fail(error, ERROR_UNAVAILABLE, "%s", failure);
}
