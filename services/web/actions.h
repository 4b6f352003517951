/* What the user does from the page. */
#pragma once

#include "route.h"

/* Carries out the JSON in the request's body, and answers in words. */
void actions_serve(const Route *route);
