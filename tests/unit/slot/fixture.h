/* A user's checkout, home and mirror in a temporary folder, with real git and real bubblewrap. */
#pragma once

#include "slot/slot.h"

typedef struct {
    char *root; /* also $ROOT for host(); it has repo/, home/ and out/, which sandboxes can write */
    char *url;
    Config *config;
    RepoConfig *repo;
    Slot *slot;
    GStringChunk *strings; /* whatever these helpers lend */
    const char *tip;       /* the last commit() */
} Fixture;

void fixture_add(const char *name, void (*test)(Fixture *, gconstpointer), gconstpointer data);

/* Runs shell in the user's checkout, and lends its output. It must succeed. */
const char *host(Fixture *f, const char *script);

/* Commits what the script changes, to the mirror too, and lends the commit. */
const char *commit(Fixture *f, const char *script);

/* In a slot that is acquired anew, as a job would. Setup must pass. */
void reset(Fixture *f, const char *commit, const char *target);

/* Runs shell in the slot, and lends its output. It must succeed. */
const char *inside(Fixture *f, const char *script);

/* Lends `git diff --name-status` of the harvest, on one line; or "empty". */
const char *harvest(Fixture *f);

/* Lends `text` with the root for each %s. */
const char *rooted(Fixture *f, const char *text);

#define assert_text(got, wanted) g_assert_cmpstr(got, ==, wanted)
