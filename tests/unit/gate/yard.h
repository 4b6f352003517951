/* A real repository and its mirror, on which the target's jobs are run without a service. */
#pragma once

#include "target.h"

typedef struct {
    char *folder;
    RepoConfig *repo;
    Synced *synced;
} Yard;

/* With one commit on main, of the files a and b and whatever `setup` makes. */
Yard *yard_new(Mode mode, const char *setup);
void yard_free(Yard *yard);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Yard, yard_free)

/* Shell in the checkout, which must succeed. `save` commits everything, and $M is the mirror. */
void yard_sh(const Yard *yard, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Lends the tip of the repository's line. */
const char *yard_sync(Yard *yard);

/* A task whose attempt is what `work` does to `onto`. Its id is also its title. */
Task *yard_task(const Yard *yard, const char *id, const char *onto, const char *work);

/* A prepared task for a branch of the checkout. */
Task *yard_submit(const Yard *yard, const char *branch);

#define TASKS(...) ((Task *[]){ __VA_ARGS__, NULL })

/* On the line as last synced. */
Chain *yard_try_chain(const Yard *yard, Task **tasks, GError **error);

/* The same, with no fault of the machine's. */
Chain *yard_chain(const Yard *yard, Task **tasks);

/* The same, all of which must merge, with receipts. */
Intent *yard_seal(const Yard *yard, Task **tasks);

Published *yard_publish(const Yard *yard, const Intent *intent, GError **error);

/* Seals and publishes one new task on the synced line, and returns the outcome. */
Published__Outcome yard_land(Yard *yard, const char *id, const char *work);
