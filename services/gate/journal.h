/*
 * What has happened at the gate and is not in the store yet. Entries are kept until a transaction
 * has written them all, so a Redis outage loses none. A task leaves the queue when its verdict is
 * added.
 */
#pragma once

#include "state.h"

/* `run` is copied. */
void journal_add_run(RepoGate *gate, GateRun run, const char *summary);

/* The life cycle decides whether the task then stays at the gate. */
void journal_add_proof(RepoGate *gate, const Task *task, const Proof *proof);

/* It goes back to its worker, charged, though the search has nothing against it. */
void journal_add_red_task(RepoGate *gate, const char *id, const char *summary,
                          const char *evidence);

void journal_add_finding(RepoGate *gate, const Finding *finding);
void journal_add_rejections(RepoGate *gate, const Chain *chain);
void journal_add_landing(RepoGate *gate, const GPtrArray *ids, const char *notes);

/* The gate's own fault keeps coming back with this task, so the task goes to the board. */
void journal_add_fault(RepoGate *gate, const char *id);

/* A line for whoever watches: "check NAME `what`: `why`". */
void journal_add_warning(RepoGate *gate, const char *check, const char *what, const char *why);

/* Takes `record`. */
void journal_add_check_record(RepoGate *gate, CheckRecord *record);

/* `result`, which is copied, is now all that is known of that kind for its check. */
void journal_add_reds(RepoGate *gate, KnownRed__Kind kind, const CheckResult *result);

/* Whether an entry changes what the store would give the gate to do. */
gboolean journal_has_verdict(const RepoGate *gate);

/* Also updates the counts in `state`. A transaction may be retried, so this changes no entry. */
void journal_write(RepoGate *gate, Txn *txn, RepoState *state);

/* Once the entries are written: drops them, and tidies the known-red list if that is due. */
void journal_written(RepoGate *gate);

/* Lists what fails in the target's latest runs as known red, of the kind "debt". */
void journal_add_debt(RepoGate *gate);

/* Tasks were added or cancelled, so a known red may have gained or lost its fix task. */
void journal_note_tasks_changed(RepoGate *gate);

void journal_begin_round(RepoGate *gate);
void journal_clear(RepoGate *gate);
void journal_free_entry(gpointer data);
