/* What each path of the dashboard does. */
#pragma once

#include "push.h"

void pages_serve(Service *service, PagePush *push, PageRequest *request, const char *method,
                 const char *path);
