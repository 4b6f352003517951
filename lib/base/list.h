/* Walking and sorting lists. */
#pragma once

#include <glib.h>

/* FOR_EACH (Task, task, tasks) walks a GPtrArray. `break` and `continue` work as usual. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH(Type, item, array)                                                                \
    for (Type * item, **item##_at = (Type **)(array)->pdata;                                       \
         (array)->len > 0 && item##_at < (Type **)(array)->pdata + (array)->len &&                 \
         (item = *item##_at, TRUE);                                                                \
         item##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* -1, 0 or 1, for sorting by numbers whose difference may not fit an int. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
