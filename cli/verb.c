#include "verb.h"

#define VERB(name) extern const CliVerb verb_##name;
#include "verbs.inc"
#undef VERB

#define VERB(name) &verb_##name,
const CliVerb *const verbs[] = {
#include "verbs.inc"
    NULL,
};
