/* The ways to reach the user: the entries of `notify`. */
#pragma once

#include "config/config.pb-c.h"
#include "notify/errand.h"

/* For news that does not come from an event. */
Notification *notification_new(const char *rule, const char *subject, const char *message);

/* "webhook 2": for records and messages, since its address is a secret. */
char *channel_name(const Config *config, gsize index);

/* Lends the channel of that name, or the first one if the config has changed since; or NULL. */
const NotifyConfig *channel_find(const Config *config, const char *name);

/*
 * Where `notification` leads on the dashboard whose link is `link`; or NULL if this channel's
 * reader could not reach it. The token is left out unless the channel is set to carry it. Pure.
 */
char *channel_link(const NotifyConfig *channel, const Notification *notification, const char *link);

/* The call that delivers `notification`. */
Errand *channel_errand(const NotifyConfig *channel, const Notification *notification,
                       GError **error);

/* As errand_start(). */
ErrandCall *channel_start(const NotifyConfig *channel, const Notification *notification,
                          ErrandDone done, gpointer data);

/* Sends at once, without the store, running the main context until that has ended. For the CLI. */
gboolean channel_send(const NotifyConfig *channel, const char *rule, const char *subject,
                      const char *message, GError **error);
