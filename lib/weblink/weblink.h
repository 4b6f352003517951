/*
 * The dashboard's link, token and all, in the state folder. It is kept there for good, so that a
 * bookmark works. A lock says whether it is served: asking the port would hand the token to whoever
 * has that port now.
 */
#pragma once

#include "base/files.h"

/* The one page that needs no token. It leads on if the browser has had the whole link before. */
#define WEBLINK_DOOR "open"

/* For the service. */

/* The link that was last served, or NULL if there is none or it has been revoked. */
char *weblink_kept(void);

/* Keeps `link`, and marks it as served for as long as the descriptor is open. */
Fd weblink_publish(const char *link, GError **error);

/* Says why no link is served, for as long as the descriptor is open. */
Fd weblink_publish_problem(const char *problem, GError **error);

/* For the others. */

/*
 * NULL with ERROR_UNAVAILABLE while nothing serves, or ERROR_FAILED if the service cannot listen.
 */
char *weblink_read(GError **error);

/* The service sees this within a second, and starts again with a new link. */
void weblink_revoke(void);
