/* What Nightshift writes on issues, as Markdown. Pure. Agents' words are only ever quoted. */
#pragma once

#include "receipt/history.h"

/* For a task in needs_you. */
char *comment_on_parked(const Task *task);

char *comment_on_delivered(const Task *task);

/* `entry` may be NULL unless the standing is STANDING_LANDED. */
char *comment_on_landed(const char *commit, HistoryStanding standing, const HistoryEntry *entry,
                        const char *target);
