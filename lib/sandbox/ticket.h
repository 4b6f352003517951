/*
 * A place in the queue for a resource, among all processes that share the state folder. A ticket
 * is a locked file named by its time, so it dies with its process.
 */
#pragma once

#include <glib.h>

typedef struct Ticket Ticket;

Ticket *ticket_take(const char *resource, GError **error);
void ticket_free(Ticket *ticket);

/* Once true, it stays so. */
gboolean ticket_is_first(const Ticket *ticket);
