/* Hides comments and the insides of strings, so that patterns match only real code. Pure. */
#pragma once

#include "source/paths.h"

/* Stands for each byte inside a string or a character literal, newlines aside. */
#define MASK_STRING '\x01'

/*
 * A copy of `text` of the same length and with the same lines. Comments become spaces, and so do
 * Python's docstrings. Strings keep their quotes. A language that we cannot read is left as it is.
 */
char *source_mask(Language language, const char *text);
