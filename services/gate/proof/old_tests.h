/* Objects to a change that breaks, or drops, a test that the target has. */
#pragma once

#include "proof/questions.h"

void old_tests_run(ProofPass *pass);
void old_tests_find_lost(ProofPass *pass);

/*
 * That check's results compared, if tests that ran on the target no longer do and the brief does
 * not allow it. Otherwise NULL, and so too for a batch: the search lets no such loss into one.
 */
CheckComparison *old_tests_losses(const ProofInput *input, guint check);
