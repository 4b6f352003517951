/* One change, file by file, as the rest of this folder reads it. */
#pragma once

#include "git/mirror.h"
#include "source/paths.h"

/* Larger files are not read, and count as binary. */
#define DIFF_LARGEST_TEXT (5 * 1000 * 1000)

/* One side of a file. The text of a file that is absent, binary, a link or a submodule is "". */
typedef struct {
    gboolean exists;
    char *text;
    GStrv lines;  /* without their "\n"; joined by it, they give the text */
    GStrv masked; /* the same lines, after source_mask() */
    guint n_lines;
} FileVersion;

/* A file that is renamed appears as two: one deleted and one added. */
typedef struct {
    char *path;
    PathKind kind;
    Language language;
    gboolean binary; /* either side could not be read as text */
    gsize size_before, size_after;
    FileVersion before, after;
    GArray *hunks; /* of Hunk, in order */
} FileDiff;

/* From two texts, of which one may be NULL for a file that is added or deleted. Pure. */
FileDiff *file_diff_new(const char *path, const char *before, const char *after);
void file_diff_free(FileDiff *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileDiff, file_diff_free)

/* An array of FileDiff for `changes`, which mirror_changes() gave for those two trees. */
GPtrArray *diff_read(Mirror *mirror, const char *before, const char *after,
                     const GPtrArray *changes, GError **error);

/* FOR_EACH_HUNK (hunk, file) walks a FileDiff's hunks. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_HUNK(hunk, file)                                                                  \
    for (const Hunk *hunk = (const Hunk *)(file)->hunks->data;                                     \
         hunk != NULL && hunk < (const Hunk *)(file)->hunks->data + (file)->hunks->len; hunk++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* An array of TreeEdit, and a way to add to it. `text` is taken, and may be NULL. */
GPtrArray *tree_edits_new(void);
void tree_edits_add(GPtrArray *edits, const char *path, char *text);
