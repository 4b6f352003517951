/*
 * One repository's lines, in the service: the lease, the mirror, and the way from a green chain to
 * the user's target. It writes RepoState's repo, lease, url, ref, tip and stale, and no other
 * field.
 *
 * It puts on and lifts the holds for which target_owns_hold() is true, opens and clears its own
 * alerts, and runs its own jobs, so it keeps RepoState.tip fresh while checks run.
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

/* Ends its jobs and calls nobody. An intent stays in the store for whoever comes next. */
void target_free(Target *target);

typedef enum {
    TARGET_AWAY,    /* no night, or another gate holds it: drop any search, and expect no `done` */
    TARGET_WAITING, /* busy, or Redis is away: go on, but start no new batch */
    TARGET_READY,
} TargetState;

/* Call it first in every step. It wakes the service when its answer may have changed. */
TargetState target_step(Target *target);

/*
 * The gating tasks that may go into the next chain, lent by `txn`: oldest first, but a stacked
 * branch after the one under it. They are all for one line, whose tip is lent as `*out_base`. That
 * is RepoState.tip unless their briefs ask for a lesser mode than the repository's. Tasks with a
 * hold that target_owns_hold() denies are included. Free the array.
 */
GPtrArray *target_queue(Target *target, Txn *txn, const char **out_base);

/* Whether `base` is still the tip of a line. If not, nothing that was tested on it can land. */
gboolean target_is_tip(Target *target, Txn *txn, const char *base);

gboolean target_owns_hold(Wait wait);

/* Acts on a chain's refusals, and returns how many tasks left the gate. Repeating is harmless. */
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
 * Lands the first `count` links, the last of which had the full run that `proof` tells of. Both are
 * copied. One landing at a time. `done` is called once, from a later target_step(), and only after
 * the store has the outcome; that can take long, while CI runs or the user is in a rebase.
 * Receipts change the commits' ids but not their trees: build later links again on the new tip.
 */
void target_land(Target *target, const Chain *chain, guint count, const GreenRun *green_run,
                 LandingDone done, gpointer data);

/*
 * The witness for a CI red: stages `tip` itself and waits for its verdict, which is LANDING_DONE
 * for green. Nothing moves. It counts as the one landing that may be under way.
 */
void target_ask_ci(Target *target, const char *tip, LandingDone done, gpointer data);
