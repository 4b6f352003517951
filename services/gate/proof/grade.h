/* Gives a change its grade, by running its tests on the old code, and by mutants. */
#pragma once

#include "proof/questions.h"

void grade_change(ProofPass *pass);
