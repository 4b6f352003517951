/* What the parts of a Target share. It runs one job at a time, so results arrive in order. */
#pragma once

#include "git/source.h"
#include "night.pb-c.h"
#include "repo_state.pb-c.h"
#include "target.h"
#include "trouble.h"

/* Takes a job's result or its error. Returns FALSE if the store is away, to be called again. */
typedef gboolean (*Settle)(Target *target, gconstpointer result, const GError *error);

typedef enum { PASSAGE_NONE, PASSAGE_SEAL, PASSAGE_SIGNAL, PASSAGE_COMMIT, PASSAGE_PUBLISH } Phase;

/* The landing that the search has asked for. */
typedef struct {
    Phase phase;
    Intent *intent; /* NULL when CI is only asked about `commit` */
    GreenRun *proof;
    char *commit;
    gint64 staged_at, ran_at; /* the latter: when CI was last seen at work, or else the former */
    LandingDone done;
    gpointer data;
} Passage;

struct Target {
    Service *service;
    char *name;
    gboolean is_held;
    char *night;
    RepoConfig *repo; /* as in force */

    Job *job, *upkeep;
    Settle settle;
    TargetRequest *request;
    gpointer result;
    GError *error;

    Synced *seen; /* the last look with this config, or NULL */
    gint64 seen_at, opened_at, upkeep_at;
    gboolean has_unprepared;
    GHashTable *behind; /* a submitted task → the one that it is stacked on */

    Passage passage;
    Trouble looking, landing;
    gint64 refused_until;
    gboolean troubles_changed;
};

/* target.c */

/* Copies `request`, and fills in its repository. */
void target_start_job(Target *target, const JobKind *kind, TargetRequest request, Settle settle);

/* The line that the task's work goes on. */
Mode target_mode(const Target *target, const Task *task);

/* Lends the tasks of this repository that are in `state`. Free the array. */
GPtrArray *target_tasks(const Target *target, Txn *txn, Task__State state);

/* lines.c */

/* Lends the tip of a line, which is empty before the first look. */
const char *lines_tip(Txn *txn, const Target *target, Mode mode);

/* Starts a look at the target if one is called for. Returns whether the lines are up to date. */
gboolean lines_step(Target *target, Txn *txn, const RepoState *line);

void lines_store(Txn *txn, const Target *target, const Synced *synced);

/* Once that is committed. */
void lines_remember(Target *target, const Synced *synced);

/* queue.c */

void queue_prepare(Target *target, Txn *txn);

/* passage.c */

/* Takes the next step of a landing, the search's or an earlier gate's. FALSE if there is none. */
gboolean passage_step(Target *target, Txn *txn);
void passage_forget(Passage *passage);

/* trouble.c */

/* Puts the next try off, longer each time up to `longest_ms`. */
void trouble_wait(Target *target, Trouble *trouble, Wait wait, const char *reason,
                  gint64 longest_ms);
void trouble_from_error(Target *target, Trouble *trouble, const GError *error);
void trouble_end(Target *target, Trouble *trouble);

/* Makes holds and alerts agree with the troubles. */
void troubles_show(Target *target);
