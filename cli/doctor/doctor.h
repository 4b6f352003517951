/* Really tries what a night depends on, and says what it finds as it goes. */
#pragma once

#include "base/json.h"
#include "cli.h"
#include "config/config.pb-c.h"

typedef enum { FINDING_OK, FINDING_WARNING, FINDING_FAULT } FindingLevel;

typedef struct {
    const Config *config;
    json_t *findings; /* collected here for --json; if NULL, each is printed at once */
    guint warnings, faults;
} Doctor;

/* `fix` may be NULL, when the message has it or nothing is wrong. */
void doctor_report(Doctor *doctor, FindingLevel level, const char *subject, const char *message,
                   const char *fix);

/* A fault with its `fix` if there is an `error`, which is cleared; else `fine`, unless NULL. */
gboolean doctor_report_error(Doctor *doctor, const char *subject, GError **error, const char *fine,
                             const char *fix);

/* Tells a user at a terminal what they are waiting for. */
void doctor_announce(const Doctor *doctor, const char *subject);

/* Programs, disk and sandbox. Returns whether anything can be run. */
gboolean doctor_try_machine(Doctor *doctor);

/* The store and the mirrors, and the repairs that were made to them. */
void doctor_try_state(Doctor *doctor, Cli *cli);

/* These two work in the state folder, which should be a scratch one. Agents use the copies. */
void doctor_try_repo(Doctor *doctor, const RepoConfig *repo);
void doctor_try_agents(Doctor *doctor);

/* Notifications, probes and GitHub. */
void doctor_try_integrations(Doctor *doctor);
