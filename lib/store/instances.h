/*
 * Service processes and their leases.
 *
 * A lease has no expiry: it is good for as long as its holder's Instance is not lost. Marking an
 * Instance lost changes the version that each of its commits checks, so in one write it is fenced
 * out of everything and all its leases are free.
 */
#pragma once

#include "service.pb-c.h"
#include "store/txn.h"

/* Records `instance`, and fences every later transaction of this store by it. */
void instances_join(Txn *txn, const Instance *instance);
void instances_give_up(Txn *txn, Instance *instance, const char *why);
void instances_remove(Txn *txn, const char *id);

/* Records a beat of this transaction's author. */
void instances_beat(Txn *txn);

/* Instance id → a gint64: when it last beat, by its own clock. The caller frees it. */
GHashTable *instances_read_beats(Txn *txn);

/* Whether it ran on this machine, where we can see that its process is gone. */
gboolean instances_has_died(const Instance *instance);

/* Puts a new lease for this transaction's author in the field `*lease` of a record. */
void lease_take(Txn *txn, Lease **lease);

/* Both accept NULL. */
gboolean lease_is_mine(const Txn *txn, const Lease *lease);
gboolean lease_is_free(Txn *txn, const Lease *lease);
