/* Tells a change to a program from a change to how it is written down. Pure. */
#pragma once

#include "proof/read/diff.h"

/*
 * Whether `diff`, an array of FileDiff, changes what the program does. Tests, prose and data do not
 * count, and nor do comments, layout or a version number.
 */
gboolean diff_changes_code(const GPtrArray *diff);

/* Whether the line only declares the project's own version number. */
gboolean line_declares_version(const char *line);
