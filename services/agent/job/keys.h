/* Keeps API keys out of a lane, wherever its CLI can be given a base URL. Pure. */
#pragma once

#include "job/login.h"

/*
 * Adds a route for each key in `login` whose base URL is known, and rewrites `login` to use it: the
 * key becomes a placeholder, and the base URL becomes the gateway's. Other secrets stay as they
 * are.
 */
void keys_hide(const Preset *preset, Login *login, ModelRoutes *routes);

/* Whatever in `login` could be a secret, as new strings: keys, tokens and URLs with a password. */
GPtrArray *keys_find_secrets(const Login *login);
