/* What the board's agent is shown. */
#pragma once

#include "sitting.h"

/* {"items": [...]} for a turn that is just beginning. */
char *evidence_for(const Sitting *sitting, const Turn *turn);
