/*
 * The dashboard's link, token and all, as the service leaves it in the state folder for the CLI.
 * A lock says whether it is served: asking the port would hand the token to whoever has it now.
 */
#pragma once

#include "base/files.h"

/* For the service. */

/* Takes away the link that a service left when it was killed; NULL if there is none. */
char *weblink_inherit(void);

/* `text` is the link, or why there is none. It stands for as long as the descriptor is open. */
Fd weblink_publish(const char *text, GError **error);

void weblink_withdraw(Fd published);

/* For the CLI. */

/*
 * NULL with ERROR_UNAVAILABLE while nothing serves, which also ends any token that was left; or
 * with ERROR_FAILED if the service cannot listen.
 */
char *weblink_read(GError **error);
