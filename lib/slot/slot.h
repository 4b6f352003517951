/*
 * A slot is a reusable working copy, with a HOME and an exchange folder, outside the checkout. It
 * belongs to one process at a time, until that releases it or dies. Everything here blocks.
 *
 *     g_autoptr(Slot) slot = slot_acquire(config, repo, SLOT_LANE, line->url, error);
 *     slot_reset(slot, &(SlotStart){ .commit = tip, .target = tip }, &setup, error);
 *     slot_run(slot, &(SandboxSpec){ .command = "make" }, &result, error);
 *     slot_harvest(slot, ref, message, &commit, error);
 *
 * An error is our fault or the machine's (a full disk, say), never a task's, unless stated.
 */
#pragma once

#include "base/files.h"
#include "sandbox/sandbox.h"

typedef struct Slot Slot;

typedef enum {
    SLOT_LANE,
    SLOT_GATE,
} SlotPool;

/*
 * Takes a free slot, or makes one: it never waits. `url` is the mirror's. `config` and `repo` must
 * outlive the slot. With `repo` and `url` NULL the tree is an empty folder, ready without a reset.
 */
Slot *slot_acquire(const Config *config, const RepoConfig *repo, SlotPool pool, const char *url,
                   GError **error);
void slot_release(Slot *slot);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Slot, slot_release)

typedef struct {
    const char *commit; /* a full id */
    /*
     * The line's tip that `commit` is, or is built on. Only what it makes is kept for later runs.
     */
    const char *target;
    gboolean skip_setup; /* for a role that only reads; it still gets results that were kept */
    /* If the slot is never harvested, because its process died, the next reset saves it here. */
    const char *rescue_ref;
    SandboxWatch watch; /* of `setup`, if that has to run */
} SlotStart;

/*
 * Makes the tree a clean copy of the commit, with `copy` and the results of `setup`, and clears
 * HOME of all but what the target left there. The exchange folder stays as it is.
 * A setup that fails is no error: `out_setup->status` is then not 0, and the rest says why.
 */
gboolean slot_reset(Slot *slot, const SlotStart *start, SandboxResult *out_setup, GError **error);

/* At the root of the tree. A command that ends on a full disk gives ERROR_UNAVAILABLE. */
gboolean slot_run(Slot *slot, const SandboxSpec *spec, SandboxResult *out_result, GError **error);

/*
 * Saves the tree, and what the run committed elsewhere, as one commit on the one that it was reset
 * to, at `ref` in the mirror. If nothing changed, `*out_commit` is NULL and no ref is made.
 * ERROR_INVALID: git cannot take what was left (a forbidden path, or too much), which is the
 * attempt's fault.
 */
gboolean slot_harvest(Slot *slot, const char *ref, const char *message, char **out_commit,
                      GError **error);

/*
 * After a harvest, these lend a list in words, with where copies are kept; or NULL. Left out is
 * what does not count as work. Refused are changes that could not be stored through the user's
 * filters: the commit lacks them, and is not fit to land.
 */
const char *slot_left_out(const Slot *slot);
const char *slot_refused(const Slot *slot);

/* The same accounts, for the runs of a task that were cut off on this machine. It may be empty. */
char *slot_read_rescue_notes(const char *task);

/* After a reset: lends a digest of the user's filters and attributes, as the slot applies them. */
const char *slot_filters(const Slot *slot);

/*
 * Put stars for the text of decrypted files: in a copy of some output, and in the strings of a
 * proto3 message. `slot` may be NULL. slot_run() has done so for its result's tail.
 */
GString *slot_mask(const Slot *slot, const char *bytes, gsize size);
void slot_mask_message(const Slot *slot, gpointer message);

/*
 * A value that commands will be given, such as a login; it may be NULL. If it is long enough to be
 * a key, and the target does not have it, it is masked too, from the next slot_run() on. That also
 * goes for the password in a URL. The values of `sandbox.env` need not be added.
 */
void slot_add_key(Slot *slot, const char *value);

/*
 * slot_mask() for text that comes in pieces, with `pending` kept between them. An empty piece ends
 * it.
 */
GString *slot_mask_piece(const Slot *slot, GString *pending, const char *bytes, gsize size);

/*
 * After a harvest: lends words that name the files in which the run left a key; or NULL. Its commit
 * has stars there, or lacks the file.
 */
const char *slot_leaks(const Slot *slot);

/* Whether the next reset saves the work of a run that died. Add the keys of that run before it. */
gboolean slot_needs_rescue(const Slot *slot);

#define SLOT_MODULE_PATCH "nightshift-submodules.patch"

/*
 * After a harvest: lends the paths inside submodules that the run changed, one a line; or NULL.
 * Its commit then has those edits as the file SLOT_MODULE_PATCH, and is not fit to land.
 */
const char *slot_module_edits(const Slot *slot);

/* Whether the commit that it was reset to has this file. */
gboolean slot_has(Slot *slot, const char *path);

/* Lends the repository that it was acquired for, or NULL. */
const RepoConfig *slot_repo(const Slot *slot);

/* Lends the path at which commands see the tree. */
const char *slot_tree_at(const Slot *slot);

/* Lends a bare repository on this machine, for gitcmd_*(), that has `commit` and its history. */
const char *slot_repository(Slot *slot, const char *commit, GError **error);

/* The exchange folder: empty when the slot is acquired, and writable by commands. */

/* Lends the path at which commands see the file `name`, whether or not it exists. */
const char *slot_file_at(Slot *slot, const char *name);

/* Replaces the file, or with NULL `text` removes it. */
gboolean slot_put(Slot *slot, const char *name, const char *text, GError **error);

/*
 * What a command left as `name`, or as "~/name" in its HOME. `*out_bytes` is NULL if there is no
 * such file; its data is followed by a NUL. ERROR_INVALID: it is a link, a FIFO, a folder or the
 * like, or is larger than `most` bytes.
 */
gboolean slot_take(Slot *slot, const char *name, gsize most, GBytes **out_bytes, GError **error);

/* Watches an existing file from now on. Closing the watch takes some 15 ms; -1 sees nothing. */
Fd slot_watch_file(Slot *slot, const char *name);
gboolean slot_file_was_opened(Fd watch);

/* Build caches: untracked `paths` of the tree (NULL-terminated; may be NULL), kept under `name`. */

/* After a reset: copies in what was last saved, and makes files changed since then look newer. */
gboolean slot_load_cache(Slot *slot, const char *name, const char *const *paths, GError **error);

/*
 * After a run: saves the paths, and the packages that were downloaded into HOME. It does nothing
 * unless the slot was reset to the target itself. Do not call it once a canary has run.
 */
gboolean slot_save_cache(Slot *slot, const char *name, const char *const *paths, GError **error);

/*
 * Removes slots and caches that nobody has used for `sandbox.keep_slots`, but no unsaved work; and
 * those of repositories that are gone.
 */
gboolean slot_prune(const Config *config, GError **error);
