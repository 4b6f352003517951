/* Compares a tree with its index without git, and defuses what would trip git up. */
#pragma once

#include "slot/repo/index.h"

typedef struct {
    GPtrArray *untracked; /* the outermost only */
    GPtrArray *touched;   /* tracked files, changed at or after `since` */
    GHashTable *seen;     /* with `note_seen`, the tracked files that are there */
} TreeScan;

typedef struct {
    const SlotIndex *index;
    gint64 since;
    gboolean note_seen;
    /* Also go through untracked folders, but for these (a set), and defuse them. */
    GHashTable *enter_all_but;
} TreeScanSpec;

/*
 * On its way it makes everything readable and folders writable, and removes sockets, FIFOs and
 * each .git below the top. It does not enter submodules.
 */
gboolean scan_tree(const char *tree, const TreeScanSpec *spec, TreeScan *out_scan, GError **error);

void scan_clear(TreeScan *scan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TreeScan, scan_clear)
