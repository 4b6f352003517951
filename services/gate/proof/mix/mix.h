/*
 * Mixed trees: one side's code with the other side's tests. Each is given as edits to the task's
 * tree, where a NULL text means "as on the target". `diff` is an array of FileDiff. Pure.
 */
#pragma once

#include "proof/read/diff.h"

/*
 * The task's code, with the target's tests, snapshots and runner settings, and without the tests
 * and hooks that it added. Empty if that is the task's own tree.
 */
GPtrArray *mix_old_tests(const GPtrArray *diff);

/* The target's code, with the task's tests, settings and data. */
GPtrArray *mix_new_tests(const GPtrArray *diff);

/*
 * Whether the file changes how the tests are run or judged. A new version number, dependency or
 * source file in a manifest does not.
 */
gboolean mix_changes_settings(const GPtrArray *diff, const FileDiff *file);
