#include "notify/settings.h"

#include "base/error.h"
#include "base/pb.h"
#include "base/text.h"
#include "notify/secrets.h"

#define MOST_ITEMS 100

static void
anchor(char **cwd, const char *root)
{
    g_autofree char *absolute = g_canonicalize_filename(text_or(*cwd, "."), root);

    pb_set(cwd, absolute);
}

/* The message does not repeat the value, which may be nearly a secret. */
static gboolean
check_address(const char *key, const char *address, GError **error)
{
    if (address == NULL || secrets_is_name(address) ||
        g_regex_match_simple("^https?://[^/\\s]\\S*$", address, G_REGEX_CASELESS, 0))
        return TRUE;
    return fail(error, ERROR_INVALID,
                "%s: give a whole URL (https://...), or $NAME for a variable that holds one", key);
}

gboolean
settings_finish_channel(NotifyConfig *channel, const char *root, GError **error)
{
    int ways = (channel->command != NULL) + (channel->webhook != NULL) + (channel->ntfy != NULL) +
               (channel->slack != NULL);

    if (ways != 1 || g_strcmp0(channel->command, "") == 0)
        return fail(error, ERROR_INVALID,
                    "notify: each entry takes one of command, webhook, ntfy and slack");
    if (channel->token != NULL && channel->webhook == NULL && channel->ntfy == NULL)
        return fail(error, ERROR_INVALID, "notify: token goes with webhook or ntfy");
    if (channel->cwd != NULL && channel->command == NULL)
        return fail(error, ERROR_INVALID, "notify: cwd goes with command");
    if (channel->command != NULL)
        anchor(&channel->cwd, root);
    return check_address("webhook", channel->webhook, error) &&
           check_address("ntfy", channel->ntfy, error) &&
           check_address("slack", channel->slack, error);
}

gboolean
settings_finish_heartbeat(HeartbeatConfig *heartbeat, const char *root, GError **error)
{
    if (heartbeat->interval_ms <= 0)
        return fail(error, ERROR_INVALID, "heartbeat: interval must be more than 0");
    for (gsize i = 0; i < heartbeat->n_probes; i++) {
        ProbeConfig *probe = heartbeat->probes[i];

        if (text_is_empty(probe->run))
            return fail(error, ERROR_INVALID, "the probe '%s' needs a command: add run: ...",
                        probe->name);
        if (probe->timeout_ms <= 0)
            return fail(error, ERROR_INVALID, "the probe '%s': timeout must be more than 0",
                        probe->name);
        anchor(&probe->cwd, root);
    }
    return check_address("dead_man_url", heartbeat->dead_man_url, error);
}

gboolean
settings_check_board(const BoardConfig *board, GError **error)
{
    if (board->turn_timeout_ms <= 0)
        return fail(error, ERROR_INVALID, "board: turn_timeout must be more than 0");
    if (board->items == 0 || board->items > MOST_ITEMS)
        return fail(error, ERROR_INVALID, "board: items must be from 1 to %d", MOST_ITEMS);
    return TRUE;
}
