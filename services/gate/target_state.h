/*
 * The state that target.c shares with merge/, publish/ and sync/. A Target runs one job at a time,
 * garbage collection aside, so results arrive in order.
 */
#pragma once

#include "git/source.h"
#include "night.pb-c.h"
#include "repo_state.pb-c.h"
#include "target.h"
#include "trouble.h"

/* Takes a job's result or error. If the store is down it returns FALSE, and is called again. */
typedef gboolean (*TargetJobHandler)(Target *target, gconstpointer result, const GError *error);

typedef enum { PHASE_NONE, PHASE_RECEIPTS, PHASE_CI, PHASE_INTENT, PHASE_PUBLISH } LandingPhase;

/* The landing that the search has asked for. */
typedef struct {
    LandingPhase phase;
    Intent *intent; /* NULL when CI is only asked about `commit` */
    GreenRun *green_run;
    char *commit;
    gint64 staged_at, ran_at; /* ran_at: when CI was last seen running, else staged_at */
    LandingDone done;
    gpointer data;
} LandingProgress;

struct Target {
    Service *service;
    char *name;
    gboolean has_lease;
    char *night;
    RepoConfig *repo; /* from the current config */

    Job *job, *upkeep;
    TargetJobHandler handler; /* set from the start of `job` until its result is handled */
    TargetRequest *request;
    gpointer result;
    GError *error;

    Synced *last_sync; /* the last result with this config, or NULL */
    gint64 synced_at, full_sync_at, upkeep_at;
    gboolean has_unprepared; /* a gating task has no attempt yet: see merge/prepare.c */
    GHashTable *stacked_on;  /* a submitted task → the one that it is stacked on */

    LandingProgress landing;
    Trouble sync_trouble, landing_trouble;
    gint64 refused_until; /* git or the remote refused a landing: try none before this */
    gboolean troubles_changed;
};

static inline gboolean
mode_lands(Mode mode)
{
    return mode == MODE__MERGE || mode == MODE__PUSH;
}

/* Copies `request`, and fills in its repository. */
void target_start_job(Target *target, const JobKind *kind, TargetRequest request,
                      TargetJobHandler handler);

/* The mode in which the task's work is published, which also picks its base branch. */
Mode target_mode(const Target *target, const Task *task);

/* Lends the tasks of this repository that are in `state`. Free the array. */
GPtrArray *target_tasks(const Target *target, Txn *txn, Task__State state);

/* sync/tips.c */

/* Lends the tip of the base branch for `mode`. It is empty before the first sync. */
const char *tips_get(Txn *txn, const Target *target, Mode mode);

/* Starts a sync if one is due. Returns whether the stored tips are up to date. */
gboolean tips_step(Target *target, Txn *txn, const RepoState *repo_state);

/* Writes the result of a sync, which may be NULL, to BranchTips and RepoState. */
void tips_store(Txn *txn, const Target *target, const Synced *synced);

/* Call it once tips_store() is committed, so that the next sync waits for a change. */
void tips_remember(Target *target, const Synced *synced);

/* merge/queue.c */

/* Starts prepare_job for the gating tasks that have no attempt. */
void queue_prepare(Target *target, Txn *txn);

/* publish/landing.c */

/* Advances the search's landing, or one that an earlier gate left. FALSE if there is none. */
gboolean landing_step(Target *target, Txn *txn);
void landing_clear(LandingProgress *landing);

/* Whether the Target's job is the one that moves a branch. */
gboolean landing_is_publishing(const Target *target);

/* target_state.c */

/* Records a failure, and backs off from one second up to `longest_ms`. */
void target_trouble_set(Target *target, Trouble *trouble, Wait wait, const char *reason,
                        gint64 longest_ms);
void target_trouble_from_error(Target *target, Trouble *trouble, const GError *error);
void target_trouble_clear(Target *target, Trouble *trouble);

/* Makes holds and alerts agree with the troubles. */
void target_write_troubles(Target *target);
