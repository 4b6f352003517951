/* A project's files as its target branch has them, which is all that a clean copy will hold. */
#pragma once

#include <glib.h>

typedef struct ProjectFiles ProjectFiles;

/* Looks at the top level and at the usual folders for tests and scripts. */
ProjectFiles *project_open(const char *checkout, const char *target);
void project_free(ProjectFiles *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProjectFiles, project_free)

/* Fails if git was killed so far, since the answers below may then have missed a file. */
gboolean project_check(const ProjectFiles *project, GError **error);

/* Whether any path matches the shell pattern. */
gboolean project_has(const ProjectFiles *project, const char *pattern);

gboolean project_has_program(const ProjectFiles *project, const char *path);

/* Whether the user's checkout has `path`, tracked or not. */
gboolean project_has_on_disk(const ProjectFiles *project, const char *path);

/* Lends the text of a file, or "". */
const char *project_read(ProjectFiles *project, const char *path);

/* Whether a file matches a regular expression, in which ^ is the start of any line. */
gboolean project_matches(ProjectFiles *project, const char *path, const char *expression);

/* Whether there are files that match `pattern`, at any depth, and each contains `word`. */
gboolean project_all_contain(ProjectFiles *project, const char *pattern, const char *word);
