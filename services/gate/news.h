/* What has happened at the gate, kept until the store has it. Writing it twice does no harm. */
#pragma once

#include "keeper.h"

/* `run` lends its `tasks`, `tree`, `started_at` and `purpose`. */
void news_of_run(Keeper *keeper, GateRun run, const CheckResult *result);

void news_of_finding(Keeper *keeper, const Finding *finding);
void news_of_refusals(Keeper *keeper, const Chain *chain);
void news_of_landing(Keeper *keeper, const GPtrArray *ids, const char *notes);

/* The keeper's latest fault has befallen this task again. */
void news_of_setback(Keeper *keeper, const char *id);

/* A line for whoever watches: "check NAME `what`: `why`". */
void news_of_trouble(Keeper *keeper, const char *check, const char *what, const char *why);

/* Takes `proof`. */
void news_of_duty(Keeper *keeper, CheckRecord *proof);

/* `result`, which is copied, is now all that is known of that kind for its check. */
void news_of_reds(Keeper *keeper, KnownRed__Kind kind, const CheckResult *result);

/* Whether some of it changes what the store would tell the keeper to do. */
gboolean news_has_verdict(const Keeper *keeper);

/* Also keeps the counts in `line`. */
void news_write(Keeper *keeper, Txn *txn, RepoState *line);

void news_free(gpointer data);
