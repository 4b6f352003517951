/*
 * Decides what happens to tasks in the state `board`: by rule, or by a turn of the board's agent.
 */
#pragma once

#include "command.pb-c.h"
#include "service/service.h"

typedef struct Decider Decider;

Decider *decider_new(Service *service);
void decider_free(Decider *decider);
void decider_hear(Decider *decider, const Event *event);
void decider_step(Decider *decider);

/* The user's yes to the decision that a task is held for (WAIT__DECISION). */
gboolean decider_approve(Txn *txn, const Config *config, const Task *task, GError **error);
