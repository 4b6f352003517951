/* How a test failed, going by the words of its runner or its compiler. Pure. */
#pragma once

#include <glib.h>

typedef enum {
    FAILED_ON_ASSERTION, /* a test compared something, and found it wrong */
    FAILED_ON_ERROR, /* a test ran into an exception, a panic or a crash; or there is no telling */
    FAILED_ON_NAME,  /* a test uses a name, an argument or a module that the code does not have */
    FAILED_TO_BUILD, /* the compiler, the type checker or a linter refused the tree */
    FAILED_ON_COVERAGE, /* every test passed, but a coverage threshold was missed */
} FailureKind;

/*
 * `text` is one test's message, or the end of the output of a check that names no tests. A name
 * that a compiler misses is FAILED_TO_BUILD.
 */
FailureKind failure_kind(const char *text);
