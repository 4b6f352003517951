/* What a file of a user's project is for, going by its path alone. Pure. */
#pragma once

#include <glib.h>

typedef enum {
    PATH_DATA, /* anything else, so also a file in no known language */
    PATH_PROSE,
    PATH_CODE,
    PATH_TEST,            /* also the tests' helpers, fixtures and snapshots */
    PATH_RUNNER_SETTINGS, /* says how the project is built or tested, or hooks into the runner */
    PATH_AGENT_SETTINGS,  /* instructions, permissions or tools for coding agents */
} PathKind;

typedef enum {
    LANGUAGE_NONE,
    LANGUAGE_PYTHON,
    LANGUAGE_JAVASCRIPT, /* and TypeScript */
    LANGUAGE_GO,
    LANGUAGE_RUST,
    LANGUAGE_JAVA,
    LANGUAGE_C,     /* and C++ */
    LANGUAGE_OTHER, /* code that we know by its name, but cannot read */
} Language;

/* `path` is from the root of the repository. */
PathKind path_kind(const char *path);
gboolean path_is_generated(const char *path); /* a lock file, a bundle, a generator's output */
Language path_language(const char *path);
