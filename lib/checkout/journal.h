/*
 * The journal of a write: the folder `nightshift-write` in the user's git directory. It exists only
 * while a write is under way, or after one was killed. Whoever has it open holds an flock on the
 * git directory, so there is one writer at a time, and what an opener finds was left by a dead one.
 */
#pragma once

#include "base/files.h"
#include "checkout.pb-c.h"

typedef struct {
    char *common; /* the git directory that all worktrees share */
    char *folder;
    char *stage; /* on the worktree's file system, once write_journal_make_stage() has run */
    Fd lock;
} WriteJournal;

/* Waits for any other writer. It creates nothing. */
WriteJournal *write_journal_open(const char *common, GError **error);
void write_journal_close(WriteJournal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WriteJournal, write_journal_close)

typedef enum { JOURNAL_NONE, JOURNAL_IN_USE, JOURNAL_ABANDONED } JournalState;

JournalState write_journal_state(const char *common);

char *write_journal_path(const WriteJournal *journal, const char *name);
gboolean write_journal_has(const WriteJournal *journal, const char *name);

/* Removes the journal, and with it our index lock and our packs' protection. */
gboolean write_journal_discard(const WriteJournal *journal, GError **error);

gboolean write_journal_make_stage(const WriteJournal *journal, const char *worktree,
                                  GError **error);

/* The plan is on disk when this returns. */
gboolean write_journal_save_plan(const WriteJournal *journal, const WritePlan *plan,
                                 GError **error);

/* NULL if there is none. Its paths are right even if the repository has been moved since. */
WritePlan *write_journal_load_plan(const WriteJournal *journal);

/*
 * Adds the objects of a pack to the repository. No `git gc` removes them while the journal lasts.
 */
gboolean write_journal_add_pack(const WriteJournal *journal, Fd pack, GError **error);
