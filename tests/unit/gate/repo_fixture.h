/* A real repository and its mirror, on which the target's jobs are run without a service. */
#pragma once

#include "target.h"

typedef struct {
    char *folder;
    RepoConfig *repo;
    Synced *synced;
} RepoFixture;

/* With one commit on main, of the files a and b and whatever `setup` makes. */
RepoFixture *fixture_new(Mode mode, const char *setup);
void fixture_free(RepoFixture *fixture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RepoFixture, fixture_free)

/* Shell in the checkout, which must succeed. `save` commits everything, and $M is the mirror. */
void fixture_sh(const RepoFixture *fixture, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Lends the tip of the repository's line. */
const char *fixture_sync(RepoFixture *fixture);

/* A task whose attempt is what `work` does to `onto`. Its id is also its title. */
Task *fixture_task(const RepoFixture *fixture, const char *id, const char *onto, const char *work);

/* A prepared task for a branch of the checkout. */
Task *fixture_submit(const RepoFixture *fixture, const char *branch);

#define TASKS(...) ((Task *[]){ __VA_ARGS__, NULL })

/* On the line as last synced. */
Chain *fixture_try_chain(const RepoFixture *fixture, Task **tasks, GError **error);

/* The same, with no fault of the machine's. */
Chain *fixture_chain(const RepoFixture *fixture, Task **tasks);

/* The same, all of which must merge, with receipts. */
Intent *fixture_intent(const RepoFixture *fixture, Task **tasks);

Published *fixture_publish(const RepoFixture *fixture, const Intent *intent, GError **error);

/* Seals and publishes one new task on the synced line, and returns the outcome. */
Published__Outcome fixture_land(RepoFixture *fixture, const char *id, const char *work);
