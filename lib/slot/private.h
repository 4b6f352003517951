/*
 * On disk, under REPO.repo/ in the folder that root.h finds:
 *
 *     lane-0/ gate-0/ ...   each with a .lock beside it
 *         tree/ home/ exchange/   what commands see
 *         git/                    our own git folder for the tree, which they never see
 *         forms/                  what the user's filters made of its files: see filter/forms.h
 *         control/ record
 *     shared/               objects.git for a mirror elsewhere, and submodules
 *         kept/             what the target made: see kept.h
 */
#pragma once

#include "slot.pb-c.h"
#include "slot/repo/index.h"
#include "slot/slot.h"

#include "base/files.h"
#include "base/pb.h"
#include "git/conversion.h"

#define LOCK_SUFFIX ".lock"

/* Where our own git steps see shared/modules. */
#define SLOT_MODULES_AT SANDBOX_ROOT "/modules"

struct Slot {
    const Config *config;
    const RepoConfig *repo;
    const char *url;
    Fd lock, shared_lock;  /* the second only keeps slot_prune() away */
    GStringChunk *strings; /* owns every string here */
    const char *folder, *tree, *home, *exchange, *control, *git, *forms, *shared;
    const char *tree_at;
    const char *repository;   /* the mirror, or our cache of it */
    SlotRecord *record;       /* NULL until a reset is complete */
    SlotIndex *index;         /* of the last checkout; see worktree_index() */
    const char *module_edits; /* found by the last harvest */
    const char *leaks;        /* likewise */
    const char *commit;       /* of the last reset, even one that is under way */
    gboolean on_target;
    Conversion *conversion;     /* as the last reset found the user's settings */
    GPtrArray *secrets;         /* see filter/secrets.h */
    GPtrArray *keys, *new_keys; /* see filter/leaks.c; the new ones may still prove to be public */
    const char *target;         /* of the last reset */
    GPtrArray *left_out, *refusals; /* of the last harvest, each in words */
    const char *left_out_text, *refusals_text;
    GPtrArray *refused_hosts, *learned_hosts; /* rules, until slot_take_visits() */
};

/* Names for the outside and the inside of a sandbox, which `backend: none` makes the same. */
const char *slot_path(Slot *slot, const char *folder, const char *name);
const char *slot_inside(const Slot *slot, const char *outside, const char *inside);

/* Gives back to us the slot's top folders, which a command may have closed. */
void slot_restore_access(const Slot *slot);

/* With its folders, somewhere that no command can write. */
gboolean slot_write_bytes(const char *path, GBytes *content, gboolean executable, GError **error);

gboolean slot_disk_is_full(const Slot *slot, const char *message);

/* Records: loading gives NULL if there is none. */
gpointer record_load(PbType type, const char *folder);
gboolean record_save(gconstpointer record, const char *folder, GError **error);
gboolean record_remove(const char *folder, GError **error);
gboolean record_has_unsaved_work(const char *folder);

/*
 * prune.c: removes a root in which no new slot is taken, but for the slots that are in use, and
 * those with unsaved work that were used after `unsaved_since`. Returns whether it is gone.
 */
gboolean prune_root(const char *root, gint64 unsaved_since);

/* harvest.c: saves the work of a process that died. */
gboolean harvest_rescue(Slot *slot, GError **error);
