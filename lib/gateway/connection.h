/* One connection from a sandbox, from its first byte to its last. It blocks. */
#pragma once

#include "gateway/guard.h"

/* `client` does not block, and stays open. `stop` becomes readable when the gateway must end. */
void connection_serve(GatewayGuard *guard, int client, int stop);
