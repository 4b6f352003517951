/* What each path of the dashboard does. */
#pragma once

#include "news.h"

void routes_serve(Service *service, News *news, Request *request, const char *method,
                  const char *path);
