/* Commands from the bus. Each is applied in one transaction with its reply, and so only once. */
#pragma once

#include "service/service.h"

void desk_open(Service *service);
void desk_forget_old_replies(Service *service);
