/*
 * The hosts that a repository is known to use on this machine. They are in the state folder, in
 * `hosts/REPO`, as lines of "KIND WHAT TIME" that are only ever appended, so writers need no lock.
 */
#pragma once

#include "base/clock.h"

#define KNOWN_HOSTS_FOLDER "hosts"

typedef enum {
    KNOWN_LEARNED,  /* a rule: the target's setup or one of its checks went there */
    KNOWN_REGISTRY, /* a rule: a package manager is set to it */
    KNOWN_STEP,     /* a command that has had its turn to show us hosts */
    KNOWN_ASKED,    /* a slow question that need not be asked again for a while */
    KNOWN_AGAIN,    /* the user asked to learn again: earlier steps and questions do not count */
} KnownKind;

#define KNOWN_ASKED_LASTS_MS (12 * HOUR_MS)

/* What was noted at or after `since`, without repeats. It is empty for a NULL `repo`. */
GPtrArray *known_hosts_read(const char *repo, KnownKind kind, gint64 since);

gboolean known_hosts_has(const char *repo, KnownKind kind, const char *what, gint64 since);

/* `what` has no white space. A failure is logged: at worst the hosts are learned once more. */
void known_hosts_add(const char *repo, KnownKind kind, const char *what);

/* Adds those of `rules` that are new. */
void known_hosts_add_new(const char *repo, KnownKind kind, char *const *rules, gsize count);
