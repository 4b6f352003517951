/* What a turn's answer says. Pure, so that a saved answer can be read again. */
#pragma once

#include "decision.pb-c.h"

#include <glib.h>

#define TURN_ANSWER_MOST_BYTES (256 * 1024)
#define TURN_ANSWER_MOST_DECISIONS 300
#define TURN_ANSWER_MOST_PARTS 5
#define TURN_ANSWER_LONGEST_BRIEF 20000

typedef struct {
    GPtrArray *decisions; /* Decision, in the order given, the refused ones too */
    guint noise;          /* entries that are no decisions at all, such as echoed logs */
    char *problem;        /* why nothing could be read; or NULL */
    gboolean abstains;    /* it attempts no decision at all */
    char *question;       /* for the user, about whatever it leaves undecided; or "" */
} TurnAnswer;

/*
 * Reads `turn->answer` against `turn->items`. No task or alert is in two decisions that are not
 * refused. Whether a task's state allows its decision is for the caller to say.
 */
TurnAnswer *turn_answer_read(const Turn *turn);
void turn_answer_free(TurnAnswer *answer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TurnAnswer, turn_answer_free)

/* "rebrief: the claim was too wide", with what became of it if it was not simply applied. */
char *decision_describe(const Decision *decision);
