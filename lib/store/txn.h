/*
 * Optimistic transactions over records, which are protobuf messages stored by type and id.
 *
 * Everything that a transaction returns is lent until it is freed. Writes are buffered, and are
 * committed together only if no record that was read with txn_get(), or read and then written,
 * has changed since. A read that fails returns nothing and dooms the transaction, so callers
 * check once: at the commit, or with txn_check() if they only read.
 */
#pragma once

#include "base/pb.h"
#include "store/store.h"

/* The id of the one Config and the one Night. */
#define STORE_CURRENT "current"

typedef struct Txn Txn;

Txn *txn_begin(Store *store);
void txn_free(Txn *txn);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Txn, txn_free)

/* txn_get(txn, task, id) is a Task, or NULL. It sees this transaction's own writes. */
#define txn_get(txn, name, id) txn_get_of(txn, PB_TYPE(name), id)
gpointer txn_get_of(Txn *txn, PbType type, const char *id);

/* Lists are snapshots: they lack what this transaction added, and are not checked at commit. */
#define txn_all(txn, name) txn_all_of(txn, PB_TYPE(name))
GPtrArray *txn_all_of(Txn *txn, PbType type);

/* The records in `index` by score, from `offset`; a `limit` of 0 means all. */
#define txn_list(txn, name, index, offset, limit)                                                  \
    txn_list_of(txn, PB_TYPE(name), index, offset, limit)
GPtrArray *txn_list_of(Txn *txn, PbType type, const char *index, guint offset, guint limit);

guint txn_count(Txn *txn, const char *index);

/* How many records of a type there are, with those that this transaction found absent and put. */
guint txn_count_all(Txn *txn, PbType type);

/*
 * Stores `message`: either one that this transaction lent, or any other, which is copied. Returns
 * the transaction's own, which may be changed further until the commit.
 */
gpointer txn_put(Txn *txn, const char *id, gconstpointer message);

/* Stores the record as it is, or a blank one if there is none, for the caller to change. */
#define txn_edit(txn, name, id) txn_edit_of(txn, PB_TYPE(name), id)
gpointer txn_edit_of(Txn *txn, PbType type, const char *id);

#define txn_delete(txn, name, id) txn_delete_of(txn, PB_TYPE(name), id)
void txn_delete_of(Txn *txn, PbType type, const char *id);

void txn_index(Txn *txn, const char *index, const char *id, gint64 score);
void txn_unindex(Txn *txn, const char *index, const char *id);

/* Adds an event, and lends it so that the caller can fill in more. */
Event *txn_emit(Txn *txn, EventKind kind, const char *subject, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* The time at which the transaction began, for everything that it stamps. */
gint64 txn_now(const Txn *txn);

gboolean txn_check(const Txn *txn, GError **error);

/*
 * ERROR_CONFLICT and ERROR_FENCED mean that nothing was written. After ERROR_UNAVAILABLE the
 * commit may have happened all the same, so trying again must be harmless.
 */
gboolean txn_commit(Txn *txn, GError **error);

/* Calls `change` on a new transaction and commits it, again after each conflict. */
typedef gboolean (*TxnChange)(Txn *txn, gpointer data, GError **error);
gboolean store_transact(Store *store, TxnChange change, gpointer data, GError **error);

/* Lends the id of the Instance that writes it, or NULL. */
const char *txn_author(const Txn *txn);
