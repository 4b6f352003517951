/*
 * How a slot honours the user's filter drivers.
 *
 * A driver may need keys, the network or a script in the checkout, so it never runs in a sandbox.
 * Nor does it run in a slot's tree, where the agent could have replaced that script. We run it on
 * one file's bytes at a time (git/scratch.h), and keep both forms of the file in the slot:
 *
 *     forms/stored/PATH     as git has it
 *     forms/working/PATH    as the driver smudged it
 *     forms/withheld/PATH   in place of those, why the tree has only the stored form
 *
 * Sandboxes see that folder read-only. There every driver is recall.sh, which looks a form up, so
 * our git and the agent's both see an untouched file as unchanged. A changed file passes through
 * raw, and clean.c puts that right before anything leaves the slot.
 */
#pragma once

#include "git/scratch.h"
#include "slot/private.h"

#define FORMS_AT SANDBOX_ROOT "/forms"

#define FORM_STORED "stored"
#define FORM_WORKING "working"
#define FORM_WITHHELD "withheld"

/* Writes what forms_git_config() refers to. */
gboolean forms_prepare(Slot *slot, GError **error);

/* The user's settings, as part of the config of a git that runs in a sandbox. */
char *forms_git_config(Slot *slot);

/* NULL if there is no such form. */
GBytes *forms_read(Slot *slot, const char *form, const char *path);

/* With NULL `content`, removes it. */
gboolean forms_write(Slot *slot, const char *form, const char *path, GBytes *content,
                     GError **error);

/* A regular file of the tree, following no link. `*out_content` is NULL if it is something else. */
gboolean forms_read_tree(Slot *slot, const char *path, GBytes **out_content,
                         gboolean *out_executable, GError **error);

/* With the objects of the mirror, and those that our git has written in the slot. */
ScratchRepo *forms_scratch(Slot *slot, GError **error);

/* Why a file that is, or would be, `stored` cannot be had in plain text; or NULL. */
const char *forms_why_secret(Slot *slot, const char *driver, const char *path, GBytes *stored);

/* smudge.c: after a checkout, brings filtered files into their working form. */
gboolean forms_smudge(Slot *slot, const char *commit, GError **error);

/* smudge.c: takes out of the slot's secrets what `commit` has in the clear, such as "localhost". */
gboolean forms_drop_public_text(Slot *slot, ScratchRepo *scratch, const char *commit,
                                GError **error);

/* smudge.c: changes when files that are checked out already would now be written differently. */
char *forms_digest(Slot *slot);

/*
 * clean.c: adds the path to the slot's `refusals`, and copies its file to kept/ in our git folder.
 */
gboolean forms_refuse(Slot *slot, const char *path, const char *reason, GError **error);

/*
 * clean.c: writes the stored forms of a raw commit's `changed` paths to cleaned/ in our git folder.
 * It refuses those that may not be stored, and lists them in `refused`. `*out_is_raw` says whether
 * there were any of either kind.
 */
gboolean forms_clean(Slot *slot, const char *commit, const GPtrArray *changed, GPtrArray *refused,
                     gboolean *out_is_raw, GError **error);
