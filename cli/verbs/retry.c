#include "verb.h"

const CliVerb verb_retry = {
    .name = "retry",
    .arguments = "TASK",
    .summary = "Give a task that needs you a fresh set of attempts",
    .example = "retry parse-dates",
    .group = VERB_DECIDE,
    .min_arguments = 1,
    .max_arguments = 1,
    .command = COMMAND__VERB__RETRY,
};
