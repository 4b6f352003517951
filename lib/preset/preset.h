/* The coding-agent CLIs that we know how to drive: how each is started, and where its login is. */
#pragma once

#include "config/agents.pb-c.h"

#include <glib.h>

/* A file of the user's that the CLI needs in order to reach its model. */
typedef struct {
    const char *folder; /* below the home */
    const char *name;
    const char *moved_by; /* a variable that stands for `folder`, if the user has set it */
    const char *keep;     /* the only top-level keys or tables that a lane gets; NULL: all */
    const char *sign;     /* a regular expression that shows a login in it; NULL: it holds none */
    const char *plan;     /* one that shows that login to be a subscription */
} PresetFile;

/*
 * Every vector ends with NULL, and `files` with a nameless entry. `hooks` and `stamped` may be
 * NULL.
 */
typedef struct {
    const char *name; /* also that of its program */
    const char *package;
    const char *const *common, *const *worker, *const *read_only; /* arguments */
    const char *const *settings, *const *read_only_settings;      /* NAME=VALUE */
    const char *const *hooks;   /* paths in a tree that no argument keeps a judge from obeying */
    const char *const *stamped; /* settings in a tree to which it adds a `$schema` or `$version` */
    const char *cap_option;     /* takes dollars */
    const char *const *keys;    /* variables that hold a paid login */
    const char *plan_key;       /* one that holds a subscription's */
    const char *const *variables; /* others that say where its model is; a final * is a prefix */
    const PresetFile *files;
    gboolean refresh_is_reusable; /* using a refresh token does not spoil other copies of it */
} Preset;

/* Lends them all, in the order in which detection prefers them. */
const Preset *presets_all(gsize *out_count);

/* NULL for an unknown name, and for NULL. */
const Preset *preset_named(const char *name);

/* The absolute path of the agent's CLI, or NULL if it is not installed. */
char *preset_find_program(const AgentConfig *agent);

/* The first installed preset that has a login, else the first installed one, else NULL. */
const Preset *preset_detect(void);

typedef enum { LOGIN_NONE, LOGIN_PAID, LOGIN_SUBSCRIPTION } LoginKind;

/*
 * What this process's environment and home hold; no model is called. LOGIN_NONE may be wrong: the
 * CLI may have a way in that we do not know.
 */
LoginKind preset_login(const Preset *preset);

/* Where the user's own copy is. */
char *preset_file_path(const PresetFile *file);
