/* A verb of the command line. The build lists every cli/verbs/NAME.c, which defines verb_NAME. */
#pragma once

#include "base/error.h"
#include "cli.h"
#include "output.h"

#define EXIT_OK 0
#define EXIT_INCOMPLETE 1 /* a task is left unfinished, or something failed */
#define EXIT_USAGE 2      /* the command line, the config or a brief was refused */

#define VERB_ANY_NUMBER G_MAXUINT

typedef enum { VERB_WORK, VERB_LOOK, VERB_DECIDE, VERB_SET_UP, VERB_HIDDEN } VerbGroup;

typedef struct {
    const char *name;
    const char *arguments; /* "TASK TEXT" */
    const char *summary;
    const char *example; /* after "nightshift " */
    VerbGroup group;
    guint min_arguments, max_arguments;
    const GOptionEntry *options; /* besides --json; or NULL */
    gboolean needs_no_repository;

    /*
     * Returns the exit status. If it sets `error`, that is printed and decides the status instead:
     * EXIT_USAGE for ERROR_INVALID, else EXIT_INCOMPLETE. `arguments` ends with NULL.
     */
    int (*run)(Cli *cli, char **arguments, GError **error);

    /*
     * For a verb without `run`: the board's command that it sends, with its task if it takes one.
     */
    Command__Verb command;
} CliVerb;

/* By name, and NULL-terminated. */
extern const CliVerb *const verbs[];
