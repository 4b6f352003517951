/*
 * The git side of the gate, for one repository. The search decides which tasks may land; a Target
 * merges them, publishes them and follows the user's branch.
 *
 *   merge/    builds a chain: one merge commit for each task, on the tip of a base branch
 *   publish/  takes a chain that passed its checks to the user's branch, or delivers it
 *   sync/     keeps the gate's bare mirror up to date with the user's branch
 *
 * The mirror has three base branches: a copy of the user's target, and one each for `diff` and
 * `branch` mode, which add the work delivered so far. A task's mode picks its base.
 *
 * A Target takes the repository's lease and runs git in jobs of its own, so the tips stay fresh
 * while checks run. Of RepoState it writes only repo, lease, url, ref, tip and stale. It also sets
 * and clears its own alerts, and the holds for which target_owns_hold() is true.
 */
#pragma once

#include "landing.pb-c.h"
#include "service/service.h"

/* For ServiceClass.jobs. */
extern const JobKind chain_job, sync_job, prepare_job, receipts_job, ci_job, publish_job,
    upkeep_job;
#define TARGET_JOBS                                                                                \
    &chain_job, &sync_job, &prepare_job, &receipts_job, &ci_job, &publish_job, &upkeep_job

typedef struct Target Target;

Target *target_new(Service *service, const char *repo);

/* Cancels its jobs, and calls no callback. A stored intent is left for the next gate. */
void target_free(Target *target);

typedef enum {
    TARGET_AWAY,    /* no night, or no lease: drop any search, and expect no `done` */
    TARGET_WAITING, /* busy, or Redis is down: go on, but start no new batch */
    TARGET_READY,
} TargetState;

/* Call it first in every step. It wakes the service when its answer may have changed. */
TargetState target_step(Target *target);

/*
 * The gating tasks that may go into the next chain, lent by `txn`: oldest first, except that a
 * stacked branch comes after the one under it. All have the same base branch, whose tip is lent as
 * `*out_base`. That is RepoState.tip, unless their briefs ask for another mode than the
 * repository's. Tasks with a hold that the Target does not own are included. Free the array.
 */
GPtrArray *target_queue(Target *target, Txn *txn, const char **out_base);

/* Whether `base` is still the tip of a base branch. If not, nothing tested on it can land. */
gboolean target_is_tip(Target *target, Txn *txn, const char *base);

gboolean target_owns_hold(Wait wait);

/* Applies a chain's rejections to the tasks, and returns how many left the gate. Idempotent. */
guint target_apply_rejections(Target *target, Txn *txn, const Chain *chain);

typedef enum {
    LANDING_DONE,   /* its tasks are landed or delivered, and the tip has moved */
    LANDING_AGAIN,  /* nobody is to blame: the target moved, say. Start from target_queue() */
    LANDING_CI_RED, /* a required check failed on the forge; the tasks are still gating */
    LANDING_FAILED, /* our own fault or the machine's, before the intent: see `summary` */
} LandingOutcome;

typedef struct {
    LandingOutcome outcome;
    const char *tip; /* LANDING_DONE: the new one, whose tree is that of the last link */
    const char *summary, *evidence;
} LandingResult;

typedef void (*LandingDone)(gpointer data, const LandingResult *landing);

/*
 * Lands the first `count` links. `green_run` describes the full run that the last of them passed.
 * Both arguments are copied. Only one landing may be under way. `done` is called once, from a later
 * target_step(), after the outcome is stored; that can take long while CI runs or the user is in a
 * rebase. Adding receipts changes the commits' ids, but not their trees, so the remaining links
 * must be merged again onto the new tip.
 */
void target_land(Target *target, const Chain *chain, guint count, const GreenRun *green_run,
                 LandingDone done, gpointer data);

/*
 * Runs CI on `tip` alone, to learn whether a CI failure is the target's own. The outcome is
 * LANDING_DONE if it passes. No branch but the staging one moves. This counts as the one landing
 * that may be under way.
 */
void target_ask_ci(Target *target, const char *tip, LandingDone done, gpointer data);
