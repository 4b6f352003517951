/* The tests inside a Rust source file, which must be told from its code line by line. Pure. */
#pragma once

#include "proof/read/diff.h"

/*
 * For each of its lines, whether it belongs to a test: an item under #[cfg(test)] or #[test], with
 * its attributes. All FALSE for a file in another language. Free it.
 */
gboolean *rust_test_lines(const FileDiff *file, const FileVersion *version);

/*
 * One version's code with another's test items. NULL if the file holds nothing but tests, or cannot
 * be read. What is under #[cfg(test)] inside a function or a type stays with the code.
 */
char *rust_mix(const char *code, const char *tests);

/* Whether `diff` takes Rust tests to other files, and edits or removes none. */
gboolean rust_tests_only_moved(const GPtrArray *diff);

/*
 * Adds to a set the file names, such as "fakes.rs", of the modules that the target builds only for
 * tests.
 */
void rust_add_test_modules(const FileDiff *file, GHashTable *names);
