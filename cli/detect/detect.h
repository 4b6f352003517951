/* How a project is prepared and tested, judged from its files. */
#pragma once

#include "config/config.pb-c.h"
#include "detect/project.h"

/*
 * Returns a RepoConfig with only `setup`, `copy` and `checks` (presets not yet expanded). `earlier`
 * has the labels of the last night's checks. Each stays while the project offers it, so that no
 * file that a task adds can put another check in its place.
 */
RepoConfig *detect_repo(ProjectFiles *project, const char *const *earlier);

/* The same without checks, and so without what only a detected check would need. */
RepoConfig *detect_setup(ProjectFiles *project);

/* For the ecosystems' own files. */
void detect_python(ProjectFiles *project, RepoConfig *found);
void detect_python_setup(ProjectFiles *project, RepoConfig *found);
void detect_node_setup(ProjectFiles *project, RepoConfig *found);
void detect_node(ProjectFiles *project, RepoConfig *found);
void detect_node_typecheck(ProjectFiles *project, RepoConfig *found);

/* Adds a step to the setup. */
void detect_add_setup(RepoConfig *found, const char *command);

/*
 * With a `preset`, `command` is its runner, or NULL; without one it is the check. The first check
 * is called "tests", and later ones `name`.
 */
void detect_add_check(RepoConfig *found, const char *name, const char *preset, const char *command);

/* As detect_add_check(), but the check is always called `name`. */
void detect_add_named_check(RepoConfig *found, const char *name, const char *preset,
                            const char *command);

/* Lends a check's command as the user would write it, without the options that a preset adds. */
const char *detect_check_label(const CheckConfig *check);

gboolean detect_is_installed(const char *program);
