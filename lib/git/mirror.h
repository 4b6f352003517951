/*
 * Our own bare copy of a repository, through libgit2, which opens no other. Commits and trees are
 * full ids in hex. Opening the first one costs libgit2's start-up: in a service, do it in a job.
 */
#pragma once

#include "base/files.h"
#include "task.pb-c.h"

#include <glib.h>

/* Each is followed by text_file_name(task), a slash, and a name of the writer's choosing. */
#define MIRROR_ATTEMPTS "refs/attempts/"
#define MIRROR_SUBMITTED "refs/submitted/"
#define MIRROR_DELIVERED "refs/delivered/"

/* The start of the names of a task's refs of one of those kinds. */
char *mirror_task_refs(const char *kind, const char *task);

/* The task that a ref of that kind is for. */
char *mirror_ref_task(const char *kind, const char *ref);

/* In the state folder. */
char *mirror_path(const char *repo);

/* As runners reach it: its path, or $NIGHTSHIFT_MIRROR_URL/NAME.git. */
char *mirror_url(const char *repo);

/* The ref of the base branch that tasks in `mode` are merged onto. */
const char *mirror_branch_ref(Mode mode);

/* Makes the folder an empty mirror, unless it is a mirror already. */
gboolean mirror_create(const char *path, GError **error);

/* Waits for the lock under which refs are moved, packed and removed. Returns -1 on failure. */
Fd mirror_lock(const char *path, GError **error);

typedef struct Mirror Mirror;

Mirror *mirror_open(const char *repo, GError **error);
void mirror_free(Mirror *mirror);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mirror, mirror_free)

/* Lends its path, for gitcmd_*(). */
const char *mirror_folder(const Mirror *mirror);

/* The id that a ref or a revision such as "ID^{tree}" stands for; NULL if there is none. */
char *mirror_resolve(Mirror *mirror, const char *revision);
char *mirror_tree(Mirror *mirror, const char *commit);
char *mirror_parent(Mirror *mirror, const char *commit, guint which);

/* Empty if there is no such commit. */
char *mirror_message(Mirror *mirror, const char *commit);

/* Whether `commit` is `tip` or one of its ancestors. */
gboolean mirror_contains(Mirror *mirror, const char *tip, const char *commit);

/* Empty for unrelated histories. */
char *mirror_merge_base(Mirror *mirror, const char *one, const char *other, GError **error);

/* The ids of the commits that `tip` has and `base` lacks, oldest first. */
GPtrArray *mirror_range(Mirror *mirror, const char *base, const char *tip, gboolean first_parents,
                        GError **error);

typedef struct {
    char *path;
    char *before, *after; /* ids; NULL where there is no such path */
    gboolean is_submodule;
} MirrorChange;

/* Between two commits or trees. A rename is a deletion and an addition. */
GPtrArray *mirror_changes(Mirror *mirror, const char *from, const char *to, GError **error);

typedef enum { MIRROR_NOTHING, MIRROR_FILE, MIRROR_LINK, MIRROR_FOLDER } MirrorEntry;

MirrorEntry mirror_entry(Mirror *mirror, const char *commit, const char *path);

/* A file's content or a link's target; NULL if it is neither. */
GBytes *mirror_read(Mirror *mirror, const char *commit, const char *path);

/* The size of the blob with that id, without reading it; 0 if there is none. */
gsize mirror_blob_size(Mirror *mirror, const char *id);

/* Lines `before_start` up to `before_end` became those of `after`. From 0; the end is exclusive. */
typedef struct {
    guint before_start, before_end, after_start, after_end;
} Hunk;

/* The hunks, without context, that turn one text into the other. It needs no mirror. */
GArray *mirror_diff_lines(const char *before, const char *after);

/* One path of a tree is to have `text`; or if that is NULL, to be as it is in another tree. */
typedef struct {
    char *path, *text;
} TreeEdit;

/*
 * Writes `tree` with the edits, which may restore or remove paths to match `other`. Gives its id.
 */
char *mirror_edit_tree(Mirror *mirror, const char *tree, const char *other, const GPtrArray *edits,
                       GError **error);

/* Writes a commit by Nightshift, and no ref. `parents` ends with NULL. */
char *mirror_commit(Mirror *mirror, const char *tree, const char *const *parents,
                    const char *message, GError **error);

/*
 * With NULL `commit`, removes the ref if it is there. The caller must be the ref's only writer:
 * a lock on it is taken for one that a killed process left.
 */
gboolean mirror_set_ref(Mirror *mirror, const char *ref, const char *commit, GError **error);

typedef struct {
    char *name, *commit;
    gint64 committed_at;
} MirrorRef;

/* Those whose names start with `prefix`. */
GPtrArray *mirror_refs(Mirror *mirror, const char *prefix, GError **error);
