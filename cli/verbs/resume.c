#include "verb.h"

const CliVerb verb_resume = {
    .name = "resume",
    .summary = "Hand out work again",
    .example = "resume",
    .group = VERB_DECIDE,
    .command = COMMAND__VERB__RESUME,
};
