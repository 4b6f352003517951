/* The order that `after` puts on tasks. Pure. */
#pragma once

#include "task.pb-c.h"

#include <glib.h>

/* Lends the brief of a task that was added earlier, or NULL. */
typedef const Brief *(*OrderLookup)(gpointer data, const char *id);

/*
 * Refuses (ERROR_INVALID) an id given twice, an `after` that names no task, and a circle.
 * `earlier` is NULL when there are no earlier tasks.
 */
gboolean order_check(Brief *const *briefs, gsize count, OrderLookup earlier, gpointer data,
                     GError **error);
