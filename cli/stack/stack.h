/*
 * The way to Redis, the bus and the board. It is someone else's stack if one is resident;
 * otherwise it is ours, started part by part as needed and stopped when it is freed.
 */
#pragma once

#include "client/commands.h"
#include "stack/supervisor.h"
#include "store/store.h"

typedef struct ServiceStack ServiceStack;

ServiceStack *stack_open(GError **error);

/* For `serve`: this process keeps some parts, and other processes keep the rest. */
ServiceStack *stack_open_shared(GError **error);

void stack_free(ServiceStack *stack);

/* NULL if the stack is someone else's. */
Supervisor *stack_supervisor(ServiceStack *stack);

/* These lend. stack_store() waits until Redis answers, and stack_commands() starts the board. */
Store *stack_store(ServiceStack *stack, GError **error);
Bus *stack_bus(ServiceStack *stack, GError **error);
Commands *stack_commands(ServiceStack *stack, GError **error);

/* Whether this process owns the stack and has started no gate, so that nothing uses the mirrors. */
gboolean stack_is_ours_and_idle(const ServiceStack *stack);
