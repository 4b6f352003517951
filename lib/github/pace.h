/* GitHub's rate limits, kept in a file so that they bind every process and outlive a restart. */
#pragma once

#include "github/api.h"

/* Pure. How long `reply` tells us to send nothing, after `strikes` limits in a row; or 0. */
gint64 pace_wait_ms(const HttpReply *reply, gint64 now, guint strikes);

/* Takes note of a reply. Returns whether it was refused for a rate limit. */
gboolean pace_note(const Github *github, const HttpReply *reply);

/* Sleeps until a second has passed since the last write. */
void pace_write(const Github *github);
