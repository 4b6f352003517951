/* What the parts of a Target share. It runs one job at a time, so results arrive in order. */
#pragma once

#include "git/source.h"
#include "night.pb-c.h"
#include "repo_state.pb-c.h"
#include "target.h"
#include "trouble.h"

/* Takes a job's result or its error. Returns FALSE if the store is away, to be called again. */
typedef gboolean (*TargetJobHandler)(Target *target, gconstpointer result, const GError *error);

typedef enum { PHASE_NONE, PHASE_RECEIPTS, PHASE_CI, PHASE_INTENT, PHASE_PUBLISH } LandingPhase;

/* The landing that the search has asked for. */
typedef struct {
    LandingPhase phase;
    Intent *intent; /* NULL when CI is only asked about `commit` */
    GreenRun *green_run;
    char *commit;
    gint64 staged_at, ran_at; /* the latter: when CI was last seen at work, or else the former */
    LandingDone done;
    gpointer data;
} LandingProgress;

struct Target {
    Service *service;
    char *name;
    gboolean has_lease;
    char *night;
    RepoConfig *repo; /* as in force */

    Job *job, *upkeep;
    TargetJobHandler handler;
    TargetRequest *request;
    gpointer result;
    GError *error;

    Synced *last_sync; /* the last look with this config, or NULL */
    gint64 synced_at, full_sync_at, upkeep_at;
    gboolean has_unprepared;
    GHashTable *stacked_on; /* a submitted task → the one that it is stacked on */

    LandingProgress landing;
    Trouble sync_trouble, landing_trouble;
    gint64 refused_until;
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

/* The line that the task's work goes on. */
Mode target_mode(const Target *target, const Task *task);

/* Lends the tasks of this repository that are in `state`. Free the array. */
GPtrArray *target_tasks(const Target *target, Txn *txn, Task__State state);

/* lines.c */

/* Lends the tip of a line, which is empty before the first look. */
const char *tips_get(Txn *txn, const Target *target, Mode mode);

/* Starts a look at the target if one is called for. Returns whether the lines are up to date. */
gboolean tips_step(Target *target, Txn *txn, const RepoState *repo_state);

void tips_store(Txn *txn, const Target *target, const Synced *synced);

/* Once that is committed. */
void tips_remember(Target *target, const Synced *synced);

/* queue.c */

void queue_prepare(Target *target, Txn *txn);

/* passage.c */

/* Takes the next step of a landing, the search's or an earlier gate's. FALSE if there is none. */
gboolean landing_step(Target *target, Txn *txn);
void landing_clear(LandingProgress *landing);

/* trouble.c */

/* Puts the next try off, longer each time up to `longest_ms`. */
void target_trouble_set(Target *target, Trouble *trouble, Wait wait, const char *reason,
                        gint64 longest_ms);
void target_trouble_from_error(Target *target, Trouble *trouble, const GError *error);
void target_trouble_clear(Target *target, Trouble *trouble);

/* Makes holds and alerts agree with the troubles. */
void target_write_troubles(Target *target);
