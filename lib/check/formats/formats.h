/* The report formats that any tool can write. */
#pragma once

#include "check/cases.h"

/* `report` is valid UTF-8, and the reader may write on it. Fails if it is not in the format. */
typedef gboolean (*ReportReader)(char *report, CaseList *cases, GError **error);

gboolean junit_read(char *report, CaseList *cases, GError **error);
gboolean tap_read(char *report, CaseList *cases, GError **error);
gboolean lint_read(char *report, CaseList *cases, GError **error);

/* Adds a finding under a name that stays the same when the lines around it move. */
void lint_add(CaseList *cases, const char *path, const char *place, const char *message);

/* Cuts the next line out of `*rest`, without its ending or trailing space; NULL after the last. */
char *formats_next_line(char **rest);

/* Compiles a pattern that is known to be right, once, into `*cache`. */
GRegex *formats_regex(GRegex **cache, const char *pattern);

/* The groups of the match, from 0; one that took no part is "". NULL if there is no match. */
GStrv formats_match(const GRegex *regex, const char *text);
