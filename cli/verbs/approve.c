#include "verb.h"

const CliVerb verb_approve = {
    .name = "approve",
    .arguments = "TASK",
    .summary = "Accept a task's change, or that it needs none; the gate still tests it",
    .example = "approve parse-dates",
    .group = VERB_DECIDE,
    .min_arguments = 1,
    .max_arguments = 1,
    .command = COMMAND__VERB__APPROVE,
};
