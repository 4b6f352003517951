/* A pass: reads the facts, applies the rules, and opens and clears alerts to match. */
#pragma once

#include "service/service.h"

typedef struct Passes Passes;

Passes *passes_new(Service *service);
void passes_free(Passes *passes);

/* Returns whether to step. */
gboolean passes_hear(Passes *passes, const Event *event);

/* Makes one if it is due. */
void passes_step(Passes *passes);
