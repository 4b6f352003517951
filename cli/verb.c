#include "verb.h"

#define VERB(name) extern const Verb verb_##name;
#include "verbs.inc"
#undef VERB

#define VERB(name) &verb_##name,
const Verb *const verbs[] = {
#include "verbs.inc"
    NULL,
};
