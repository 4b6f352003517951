/*
 * Webhook URLs and tokens. The store holds only their names: "$VARIABLE" as the user wrote it, or
 * the name of a private file in the state folder, for one that was written out in the config.
 */
#pragma once

#include "config/config.pb-c.h"

#include <glib.h>

/* For whoever stores a config, which is on the heap. Doing it twice changes nothing. */
gboolean secrets_conceal(Config *config, GError **error);

/* The value of a secret, concealed or not. */
char *secrets_reveal(const char *secret, GError **error);

gboolean secrets_is_name(const char *secret);
