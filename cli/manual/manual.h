/* The man page and the shells' completions, made from the table of verbs so that they follow it. */
#pragma once

#include "verb.h"

char *manual_page(void);
char *manual_bash(void);
char *manual_zsh(void);

/* Those that a user is told about. */
GPtrArray *manual_verbs(void);

/* The verb's GOptionEntry items, --json among them. */
GPtrArray *manual_options(const CliVerb *verb);

/* `form` with `part` in place of `mark`. */
void manual_fill(GString *form, const char *mark, const char *part);
