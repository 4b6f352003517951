/*
 * The way to Redis, the bus and the board. It is someone else's stack if one is resident;
 * otherwise it is ours, started part by part as needed and stopped when it is freed.
 */
#pragma once

#include "client/commands.h"
#include "stack/supervisor.h"
#include "store/store.h"

typedef struct Stack Stack;

Stack *stack_reach(GError **error);

/* For `serve`: this process keeps some parts, and other processes keep the rest. */
Stack *stack_share(GError **error);

void stack_free(Stack *stack);

/* NULL if the stack is someone else's. */
Supervisor *stack_supervisor(Stack *stack);

/* These lend. stack_store() waits until Redis answers, and stack_commands() starts the board. */
Store *stack_store(Stack *stack, GError **error);
Bus *stack_bus(Stack *stack, GError **error);
Commands *stack_commands(Stack *stack, GError **error);
