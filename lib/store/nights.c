#include "store/nights.h"

void
nights_drain(Txn *txn, const char *reason)
{
    Night *night = txn_get(txn, night, STORE_CURRENT);

    if (night == NULL || night->draining)
        return;
    night->draining = TRUE;
    pb_set(&night->drain_reason, reason);
    txn_put(txn, STORE_CURRENT, night);
    txn_emit(txn, EVENT_NIGHT_DRAIN, night->id,
             "%s: finishing what is under way, starting nothing new", reason)
        ->notable = TRUE;
}
