/* Puts edits to the config file in force. A broken or missing file leaves the last good config. */
#pragma once

#include "cli.h"

typedef struct ConfigReload ConfigReload;

ConfigReload *reload_new(Cli *cli);
void reload_free(ConfigReload *reload);

/* Call it once a second. */
void reload_check(ConfigReload *reload, Store *store);
