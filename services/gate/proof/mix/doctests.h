/* The examples in Rust's doc comments and Python's docstrings, which can be run as tests. Pure. */
#pragma once

#include "source/paths.h"

/*
 * `code`, with the documentation from `tests` on each item where that has an example that `code`
 * lacks.
 */
char *doctests_mix(Language language, const char *code, const char *tests);
