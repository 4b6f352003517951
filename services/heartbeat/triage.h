/* Asks the triage model about new alerts and red gates. Nothing ever waits for its advice. */
#pragma once

#include "service/service.h"

typedef struct Triager Triager;

Triager *triager_new(Service *service);
void triager_free(Triager *triager);

/* Returns whether to step. */
gboolean triager_hear(Triager *triager, const Event *event);
void triager_step(Triager *triager);
