/* A night's report as the front page shows it. Every figure is in the report's own words. Pure. */
#pragma once

#include "base/json.h"
#include "report/report.h"

/* `nights` are those that can be picked, `seen` holds task ids, and each list is cut at `rows`. */
json_t *night_view(const Report *report, const GPtrArray *nights, GHashTable *seen, guint rows);
