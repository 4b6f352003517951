/* The tests inside a Rust source file, which must be told from its code line by line. Pure. */
#pragma once

#include "proof/diff.h"

/*
 * For each of its lines, whether it belongs to a test: an item under #[cfg(test)] or #[test], with its
 * attributes. All FALSE for a file in another language. Free it.
 */
gboolean *rust_test_lines(const FileDiff *file, const FileVersion *version);
