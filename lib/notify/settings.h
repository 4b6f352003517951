/* The config's `notify`, `heartbeat` and `board`, beyond their types. Pure. */
#pragma once

#include "config/config.pb-c.h"

#include <glib.h>

/*
 * Each checks one section, which is on the heap, and refuses it with ERROR_INVALID. Commands get
 * an absolute `cwd`, from the folder `root`.
 */
gboolean settings_finish_channel(NotifyConfig *channel, const char *root, GError **error);
gboolean settings_finish_heartbeat(HeartbeatConfig *heartbeat, const char *root, GError **error);
gboolean settings_check_board(const BoardConfig *board, GError **error);
