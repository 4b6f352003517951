/* What the night allows. Both accept NULL, for no night. Pure. */
#pragma once

#include "night.pb-c.h"

#include <glib.h>

static inline gboolean
night_is_under_way(const Night *night)
{
    return night != NULL && (night->ended_at == 0 || night->stays_up);
}

static inline gboolean
night_takes_new_work(const Night *night)
{
    return night_is_under_way(night) && !night->paused && !night->draining;
}
