/* What a shell command runs, as far as can be told without running it. Pure. */
#pragma once

#include <glib.h>

typedef enum {
    SCRIPT_SHELL,   /* a file that is run by itself, or by a shell */
    SCRIPT_PROGRAM, /* a file that is given to another interpreter */
    SCRIPT_PACKAGE, /* `name` in the scripts of a package.json */
    SCRIPT_MAKE,    /* the rule `name` of a makefile; "" for the first */
} ScriptKind;

typedef struct {
    ScriptKind kind;
    char *path; /* from the root of the repository */
    char *name;
} Script;

/*
 * The scripts that `command` runs when it starts in `folder` ("" for the root). Files that it only
 * reads or writes are left out. `root` is the absolute path at which it sees the repository, or
 * NULL.
 */
GPtrArray *scripts_named(const char *command, const char *folder, const char *root);

/*
 * The lines that make up a SCRIPT_PACKAGE or SCRIPT_MAKE, given the text of its file: commands, and
 * for make each prerequisite as "make NAME".
 */
GStrv script_lines(const Script *script, const char *text);
