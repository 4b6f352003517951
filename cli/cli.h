/* What a verb works with. The stack is reached, or started for the moment, on first use. */
#pragma once

#include "base/json.h"
#include "client/commands.h"
#include "store/txn.h"

typedef struct ServiceStack ServiceStack;

typedef struct {
    gboolean json;
    char *config_file; /* from --config, absolute; or NULL */
    char *root;        /* the user's checkout; the process is in the caller's folder, or -C's */

    /* Private. */
    Config *config;
    gboolean config_is_nights; /* it is a copy of the one in force, and is never sent back */
    char *nights_file;         /* the config file of the night that is running, if one is */
    GPtrArray *detected;
    ServiceStack *stack;
    gboolean mirrors_checked;
} Cli;

/* Finds the repository and its state folder, and settles any write that was killed. */
gboolean cli_open(Cli *cli, GError **error);
void cli_close(Cli *cli);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cli, cli_close)

/* Whether anything was ever stored here. Verbs that only look ask first, and so create nothing. */
gboolean cli_has_state(const Cli *cli);

/* Whether `run` or `up` is at work here. */
gboolean cli_is_working(const Cli *cli);

/* The config file that a night begun by this verb follows. Call cli_config() first. */
char *cli_nights_file(const Cli *cli);

/* These lend. */
const Config *cli_config(Cli *cli,
                         GError **error); /* from the user's files; see config/running.h */
Store *cli_store(Cli *cli, GError **error);
Commands *cli_commands(Cli *cli, GError **error);

/* Begins a transaction for reading, which the caller frees; NULL if the store cannot be reached. */
Txn *cli_read(Cli *cli, GError **error);

/* The same, but also NULL if nothing was ever stored here. It creates nothing. */
Txn *cli_read_existing(Cli *cli);

/* Stops or leaves the stack. Everything that was borrowed from it becomes invalid. */
void cli_release_stack(Cli *cli);

/* The task `id` from `txn`; or ERROR_INVALID, with a guess at what was meant. */
const Task *cli_find_task(Txn *txn, const char *id, GError **error);

/* Sends `command` to the board. Its refusal is ERROR_INVALID. */
Reply *cli_call(Cli *cli, const Command *command, GError **error);

/* Sends the board a command that has only a text, and does not wait for the reply. */
void cli_tell(Cli *cli, Command__Verb verb, const char *text);
