/* The dashboard: a client like the CLI, which reads the store and changes it only by command. */
#pragma once

#include "service/service.h"

extern const ServiceClass web_class;
