/* Keeps the mirror from growing for ever. */
#pragma once

#include "target/held.h"

/* Removes refs older than `request->keep_ms`, but for those of its tasks and its intent. */
gboolean upkeep_expire(const Held *held, const TargetRequest *request, GError **error);
