/* Keeps the search's queue in step with the tasks that the store has at the gate. */
#pragma once

#include "keeper.h"

/* A task whose attempt, brief or approval has changed starts again as a new one. */
void entrants_follow(Keeper *keeper, const GPtrArray *queue);

void entrants_forget(Keeper *keeper, const char *id);

/* To the end of the queue, where it goes alone. */
void entrants_send_back(Keeper *keeper, const char *id);
