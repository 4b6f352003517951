/* The files that a check is pointed at. */
#pragma once

#include "check/result.h"
#include "slot/slot.h"

/* The text of NIGHTSHIFT_CHANGED. */
char *changed_list(Slot *slot, const CheckRequest *request, GError **error);

/* The paths of all tracked files. */
GPtrArray *changed_tracked(Slot *slot, GError **error);

/* Those of `paths` that the commit has, one a line. A name with a line break is left out. */
char *changed_as_lines(Slot *slot, char *const *paths, gsize count);
