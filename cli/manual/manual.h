/* The man page and the shells' completions, made from the table of verbs so that they follow it. */
#pragma once

#include "verb.h"

char *manual_page(void);
char *manual_bash(void);
char *manual_zsh(void);

/* The verbs that are not hidden. */
GPtrArray *manual_verbs(void);

/* The verb's GOptionEntry items, --json among them. */
GPtrArray *manual_options(const CliVerb *verb);

/* Replaces `mark` in `form` with `part`. */
void manual_fill(GString *form, const char *mark, const char *part);
