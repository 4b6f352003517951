/* Errands that a pass starts and never waits for: probes, and the ping of the dead-man URL. */
#pragma once

#include "facts.h"

typedef struct Probes Probes;

Probes *probes_new(void);
void probes_free(Probes *probes);

/* Starts those that are due, and lends the latest ProbeResult of each that is wanted. */
const GPtrArray *probes_step(Probes *probes, const HealthFacts *facts);

/* Does nothing while the last ping is still under way. */
void probes_ping_dead_man(Probes *probes, const Config *config);
