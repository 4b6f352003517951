/*
 * Makes the tasks agree with git, after a power cut has taken the last writes of the store or of
 * the mirror. It is part of each full sync, which comes before any batch.
 */
#pragma once

#include "sync/locked_mirror.h"

/*
 * In the job, once the target is fetched. Adds `corrections` for the request's tasks to `synced`.
 */
gboolean reconcile_tasks(const LockedMirror *locked, const TargetRequest *request, Synced *synced,
                         GError **error);
