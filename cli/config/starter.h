/* The config that `init` writes. Pure. */
#pragma once

#include "config/config.pb-c.h"

/* `config` is what was detected for one repository. Loading the text gives the same settings. */
char *starter_config(const Config *config);
