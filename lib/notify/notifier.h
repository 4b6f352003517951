/*
 * Empties the outbox from within a service. Each notification is sent under a lease, so two
 * services may do so at once. Delivery is at least once: a crash in mid-send repeats it.
 */
#pragma once

#include "service/service.h"

typedef struct Notifier Notifier;

Notifier *notifier_new(Service *service);
void notifier_free(Notifier *notifier);

/* Returns whether to step. */
gboolean notifier_hear(Notifier *notifier, const Event *event);

/* Reads nothing while there is no news. */
void notifier_step(Notifier *notifier);

/* For when the store is down. Whatever is undelivered once it is back joins the outbox. */
void notifier_tell_directly(Notifier *notifier, const char *rule, const char *subject,
                            const char *message);
