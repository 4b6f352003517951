/* Commands from the bus. Each is applied in one transaction with its reply, and so only once. */
#pragma once

#include "service/service.h"

void command_handler_start(Service *service);
void command_handler_expire_replies(Service *service);
