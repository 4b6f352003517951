/* What the board's agent is shown. */
#pragma once

#include "context.h"

/* {"items": [...]} for a turn that is just beginning. */
char *evidence_for(const DeciderContext *context, const Turn *turn);
