/* Puts edits to the config file in force. A broken or missing file leaves the last good config. */
#pragma once

#include "cli.h"

typedef struct Reload Reload;

Reload *reload_new(Cli *cli);
void reload_free(Reload *reload);

/* Once a second. */
void reload_check(Reload *reload, Store *store);
