/* The man page and the shells' completions, made from the table of verbs so that they follow it. */
#pragma once

#include "verb.h"

char *manual_page(void);
char *manual_bash(void);
char *manual_zsh(void);
