#include "verb.h"

const CliVerb verb_cancel = {
    .name = "cancel",
    .arguments = "TASK",
    .summary = "Stop a task for good; its attempts stay in the mirror",
    .example = "cancel parse-dates",
    .group = VERB_DECIDE,
    .min_arguments = 1,
    .max_arguments = 1,
    .command = COMMAND__VERB__CANCEL,
};
