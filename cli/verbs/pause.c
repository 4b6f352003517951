#include "verb.h"

const CliVerb verb_pause = {
    .name = "pause",
    .summary = "Stop handing out work; running agents and the gate go on",
    .example = "pause",
    .group = VERB_DECIDE,
    .command = COMMAND__VERB__PAUSE,
};
