/* The items of a turn. Pure. */
#pragma once

#include "alert.pb-c.h"
#include "decision.pb-c.h"
#include "task.pb-c.h"

#include <glib.h>

#define ITEMS_LARGEST_GROUP 20

/*
 * A mark identifies one stay on the board. A task that fails again, or an alert that reopens, gets
 * a new mark.
 */
char *items_task_mark(const Task *task);
char *items_alert_mark(const Alert *alert);

/* The name of an alert's item. */
char *items_alert_name(const Alert *alert);

/* Adds the `most` oldest items to `turn`. Tasks that failed for one cause are one item. */
void items_gather(Turn *turn, const GPtrArray *tasks, const GPtrArray *alerts, guint most);
