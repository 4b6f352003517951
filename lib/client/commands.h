/* Commands to the board: published, and published again until the reply arrives. */
#pragma once

#include "bus/bus.h"
#include "command.pb-c.h"

typedef struct Commands Commands;

/* Gets the board's reply, lent; or ERROR_INVALID with its refusal; or ERROR_UNAVAILABLE. */
typedef void (*CommandDone)(gpointer data, const Reply *reply, const GError *error);

/* It must outlive the last main loop that serves `bus`. Freeing it calls nobody. */
Commands *commands_new(Bus *bus);
void commands_free(Commands *commands);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Commands, commands_free)

/* Copies `command`, and gives it an id if it has none. `done` may be NULL. */
void commands_send(Commands *commands, const Command *command, CommandDone done, gpointer data);

/* The same, running the main context until the reply is there. For the CLI. */
Reply *commands_call(Commands *commands, const Command *command, GError **error);
