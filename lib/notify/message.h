/* What a notification says. */
#pragma once

#include "store/txn.h"

/* For an event that outbox_rule_for() has a rule for. NULL if the news is out of date. */
char *message_compose(Txn *txn, const Event *event);
