/* Keeps the search's queue, and the commit that it is tested on, in line with the store. */
#pragma once

#include "state.h"

void queue_open(GateQueue *queue);
void queue_close(GateQueue *queue);

void queue_set_base(RepoGate *gate, const char *base);
void queue_note_green_base(RepoGate *gate);

/* `tasks` are those at the gate. One whose attempt, brief or approval has changed enters anew. */
void queue_follow(RepoGate *gate, const GPtrArray *tasks, gboolean base_is_tip);

/*
 * A tree that has passed may have to wait for a review or an approval. Its results are kept until
 * the base moves, and each can be taken once in place of a new run. Taking gives NULL if there is
 * none.
 */
void queue_keep_result(RepoGate *gate, const char *tree, const CheckResult *result);
CheckResult *queue_take_result(RepoGate *gate, const char *tree, const char *check);

void queue_remove(RepoGate *gate, const char *id);

/* Moves it to the end of the queue, where it is tried alone. */
void queue_send_back(RepoGate *gate, const char *id);

/* Replaces the set of blocked tasks. Takes `ids`. */
void queue_block(RepoGate *gate, GPtrArray *ids);
void queue_block_all(RepoGate *gate);

/*
 * Nothing tells us when the outside cause of a block has gone. So while any task is blocked, this
 * says from time to time, at growing intervals, that the target should be run again.
 */
gboolean queue_recheck_is_due(RepoGate *gate);
