/*
 * Files that say both what is built and how it is tested. Each is mixed so that it builds one
 * side's code, and runs and judges the tests as the other side does. Pure.
 */
#pragma once

#include "proof/read/diff.h"

/* The names by which manifests refer to what a change adds or deletes. */
typedef struct {
    GHashTable *inputs; /* source files, their folders, and macros that new code uses */
    GHashTable *tests;  /* test files */
} ChangedNames;

ChangedNames *changed_names_new(const GPtrArray *diff);
void changed_names_free(ChangedNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ChangedNames, changed_names_free)

typedef struct {
    const ChangedNames *names;
    const char *ours;   /* the text that goes with the code */
    const char *theirs; /* the text that goes with the tests */

    /* Set if they differ in how tests are run or judged, and not just in which test files exist. */
    gboolean settings_differ;
} ManifestMix;

/*
 * Each gives the mixed text, or NULL if the file is not of its kind or cannot be read. The first is
 * for files of keys and values, and the second for Makefiles and their like.
 */
char *manifest_mix(ManifestMix *mix, const char *path);
char *build_script_mix(ManifestMix *mix, const char *path);

/* Their command line, with our source files and libraries. */
char *build_script_mix_command(ManifestMix *mix, const char *ours, const char *theirs);

/* Whether some word of `text` names a test file that is added or deleted. */
gboolean changed_names_has_test(const ChangedNames *names, const char *text);
