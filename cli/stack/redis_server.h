/* The private redis-server: on a socket in the state folder, and on disk before it answers. */
#pragma once

#include "process/process.h"

/* `spec` gives its descriptors and its group. Returns its pid, or 0. */
GPid redis_server_start(ProcessSpec spec, GError **error);
