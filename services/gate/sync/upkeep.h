/* Keeps the mirror from growing for ever. */
#pragma once

#include "sync/locked_mirror.h"

/* Removes refs older than `request->keep_ms`, but for those of its tasks and its intent. */
gboolean upkeep_expire(const LockedMirror *locked, const TargetRequest *request, GError **error);
