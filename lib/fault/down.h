/* Alerts for services that are dead or hung. The subject is the service's name. */
#pragma once

#include "service.pb-c.h"
#include "store/txn.h"

#define DOWN_RULE "service-down"
#define DOWN_REDIS "redis"

/* How long a night may go without one of its services, in seconds, when none was seen to die. */
#define DOWN_ABSENCE_S 15

/*
 * Opens an alert for every lost Instance. Once that has a successor, clears the alert and removes
 * the record: both at once, if the restart was quicker than we were. Returns whether any is left.
 */
gboolean down_review(Txn *txn);

/* How many of `instances` have that name, and are lost or are not. */
guint down_count(const GPtrArray *instances, const char *name, gboolean lost);

/* For a service that left without being lost. down_review() clears it. */
void down_report_absent(Txn *txn, const char *name);
