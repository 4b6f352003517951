/* Reads a change for what no test would notice. Pure. */
#pragma once

#include "proof.pb-c.h"
#include "proof/read/diff.h"

/*
 * Adds objections for secrets, conflict markers, large files and agents' settings, and cautions for
 * new suppressions, new TODOs and deleted files. `diff` is an array of FileDiff.
 */
void scan_diff(const GPtrArray *diff, Proof *proof);
