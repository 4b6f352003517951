/*
 * What every service is: a single-threaded GLib loop that beats, hears events and takes steps.
 *
 * A step looks at the store and does whatever is due, so missing an event, or acting on the same
 * state twice, is harmless. It blocks only on Redis; anything slower is a job.
 */
#pragma once

#include "bus/bus.h"
#include "client/commands.h"
#include "config/config.pb-c.h"
#include "process/job.h"
#include "store/txn.h"

typedef struct Service Service;

typedef struct {
    const char *name;
    gboolean has_one_leader;    /* spares stand by, and take no steps */
    const JobKind *const *jobs; /* NULL-terminated, or NULL */

    /* Returns the state that the others get. */
    gpointer (*create)(Service *service);
    /* Every event since the start, once and in order. Returns whether to step. Unset: always. */
    gboolean (*hear)(gpointer state, const Event *event);
    /* Soon after news or service_wake(), and every second; also while Redis is away. */
    void (*step)(gpointer state);
    /* On a clean stop, with the store and the jobs still there. */
    void (*destroy)(gpointer state);
} ServiceClass;

/* The whole of main(): the service, or one of its workers. */
int service_main(const ServiceClass *class, int argc, char **argv);

Store *service_store(Service *service);
Bus *service_bus(Service *service);
Jobs *service_jobs(Service *service);
Commands *service_commands(Service *service);

/* Its Instance's id. */
const char *service_id(const Service *service);

/*
 * Lent until control returns to the loop. Until a config has been stored there is none, and the
 * service's step does not run.
 */
const Config *service_config(const Service *service);

/* The events that `hear` gets follow this sequence number. */
guint64 service_first_sequence(const Service *service);

gboolean service_leads(const Service *service);

/* Seconds that this process has been awake for: the clock for rules that must not see a suspend. */
guint64 service_ticks(const Service *service);

/* How many beats in a row have not reached Redis. */
guint service_beats_missed(const Service *service);

void service_wake(Service *service);

/* store_transact(), for what the next step would try again anyway. Logs a failure. */
gboolean service_transact(Service *service, TxnChange change, gpointer data);

/*
 * store_transact(), for what must not be lost, such as a job's result: while Redis is away it is
 * kept, and tried again in order, so `change` must be harmless if it already went through. Once it
 * is committed or refused, `then` (or NULL) gets `data`, possibly before this returns.
 */
void service_deliver(Service *service, TxnChange change, gpointer data, GDestroyNotify then);
