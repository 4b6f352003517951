/* What Nightshift knows of each test runner and linter. None needs a plug-in in the project. */
#pragma once

#include "check/formats/formats.h"
#include "config/checks.pb-c.h"

/* Adds the runner's arguments for running these cases. They may well select a few more. */
typedef void (*TestSelector)(char *const *names, gsize count, GStrvBuilder *arguments);

typedef struct {
    const char *name;
    const char *runner;
    const char *options; /* they go after the runner */
    const char *anchor;  /* or after this word in it, for a tool that takes no late options */
    CheckConfig__Format format;
    ReportReader read;   /* unset: that of the format */
    TestSelector select; /* unset: it has no rerun */
} CheckPreset;

/* NULL for an unknown name, or none. */
const CheckPreset *check_preset_find(const char *name);

gboolean jest_read(char *report, CaseList *cases, GError **error);
gboolean eslint_read(char *report, CaseList *cases, GError **error);
gboolean go_read(char *report, CaseList *cases, GError **error);
gboolean cargo_read(char *report, CaseList *cases, GError **error);

void pytest_select(char *const *names, gsize count, GStrvBuilder *arguments);
void ctest_select(char *const *names, gsize count, GStrvBuilder *arguments);
void jest_select(char *const *names, gsize count, GStrvBuilder *arguments);
void vitest_select(char *const *names, gsize count, GStrvBuilder *arguments);
void node_select(char *const *names, gsize count, GStrvBuilder *arguments);
void go_select(char *const *names, gsize count, GStrvBuilder *arguments);
void cargo_select(char *const *names, gsize count, GStrvBuilder *arguments);
