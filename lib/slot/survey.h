/* Compares a tree with its index without git, and defuses what would trip git up. */
#pragma once

#include "slot/index.h"

typedef struct {
    GPtrArray *untracked; /* the outermost only */
    GPtrArray *touched;   /* tracked files, changed at or after `since` */
    GHashTable *seen;     /* with `note_seen`, the tracked files that are there */
} Survey;

typedef struct {
    const Index *index;
    gint64 since;
    gboolean note_seen;
    /* Also go through untracked folders, but for these (a set), and defuse them. */
    GHashTable *enter_all_but;
} SurveySpec;

/*
 * On its way it makes everything readable and folders writable, and removes sockets, FIFOs and
 * each .git below the top. It does not enter submodules.
 */
gboolean survey_tree(const char *tree, const SurveySpec *spec, Survey *out_survey, GError **error);

void survey_clear(Survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)
