/*
 * The file system as a command sees it: an allow-list of mounts. The machine's files appear at
 * their canonical paths, and any other name for them is a link.
 */
#pragma once

#include <glib.h>

typedef enum {
    MOUNT_READ,
    MOUNT_WRITE,
    MOUNT_DEVICE,
    MOUNT_EMPTY, /* a new folder in memory */
    MOUNT_LINK,
} MountKind;

typedef struct {
    MountKind kind;
    char *from, *to;
    gboolean ours; /* a folder of the slot, or a file of Nightshift's, and not the user's */
} ViewMount;

typedef struct {
    GPtrArray *mounts;       /* of Mount; once settled, each comes after the one that it lies in */
    char *home;              /* where HOME appears */
    char *tree;              /* and the working copy */
    GPtrArray *mount_points; /* mount points that were made for this run */
} SandboxView;

SandboxView *view_new(const char *home, const char *tree);

/* Also removes the mount points, or they would be harvested. */
void view_free(SandboxView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SandboxView, view_free)

/* Of several mounts at one path, ours wins, then the one that allows most. */
void view_add(SandboxView *view, MountKind kind, const char *from, const char *to);
void view_add_ours(SandboxView *view, MountKind kind, const char *from, const char *to);

/* Makes `path`, if it exists, work inside as it does outside. */
void view_show(SandboxView *view, MountKind kind, const char *path);

/* Orders the mounts, and drops those that add nothing. */
void view_normalize(SandboxView *view);

/* These are for a settled view, and keep it so. They take canonical paths. */

/* The innermost mount that contains `path`, or NULL. */
const ViewMount *view_find(const SandboxView *view, const char *path);

/* Makes sure that no mount of the user's shows the file or folder, or any part of it. */
void view_hide(SandboxView *view, const char *path);

/* Makes sure that a writable folder around it does not make it writable. */
void view_protect(SandboxView *view, const char *path);

/*
 * Makes the mount points and links that lie in our folders, and drops any mount whose way leads
 * through a link there: older versions of bubblewrap would follow it out of the sandbox.
 */
void view_make_mount_points(SandboxView *view);
