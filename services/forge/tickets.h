/* The forge's own records. */
#pragma once

#include "forge.pb-c.h"
#include "store/txn.h"

/* Every ticket, with its tasks as they are now. */
PollRequest *tickets_gather(Txn *txn, const Config *config);

/*
 * Gives a new brief its id, and notes that in the ticket. In a wave, the brief follows the issue
 * that was taken in last. The same update gets the same id again if its ticket was never stored.
 */
void tickets_name_task(Txn *txn, const Config *config, IssueUpdate *update);

void tickets_put(Txn *txn, const Ticket *ticket);
