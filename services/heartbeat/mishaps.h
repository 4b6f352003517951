/* The errors of our own that tasks have met lately. */
#pragma once

#include "facts.h"

/*
 * An array of Mishap, starting with those among the latest events, so that a restart forgets none.
 */
GPtrArray *mishaps_recall(Store *store, gint64 now);

void mishaps_hear(GPtrArray *mishaps, const Event *event, gint64 now);
