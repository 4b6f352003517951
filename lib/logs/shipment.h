/* A runner's log on its way to the hub, over the bus. Private to this folder. */
#pragma once

#include <glib.h>

typedef struct Shipment Shipment;

/* These block for a moment, so they are for jobs. NULL if there is no bus to be had. */
Shipment *shipment_open(gboolean of_task, const char *name);
void shipment_add(Shipment *shipment, const char *data, gsize size);
void shipment_close(Shipment *shipment);
