/* What the kernel tells about TCP ports. */
#pragma once

#include "base/files.h"

/* Whether a connection has failed in the network whose /proc/net/snmp this is. It may be -1. */
gboolean local_ports_any_was_closed(Fd counters);

/* A rule for each port at which a server can be reached on this machine's loopback. */
GPtrArray *local_ports_in_use(void);
