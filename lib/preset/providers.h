/* Where the agent CLIs find their models when no base URL says otherwise. Pure. */
#pragma once

#include <glib.h>

/*
 * Adds the hosts of the providers that the preset can be using. `settings` is all that is known
 * about its login, as text: NAME=value lines, its files and its model.
 */
void providers_add_hosts(GPtrArray *hosts, const char *preset, const char *settings);

/* Whether the CLIs call this host unasked, and work as well without it. */
gboolean providers_is_optional(const char *host);
