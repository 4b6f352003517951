/* What a shell command runs, as far as can be told without running it. Pure. */
#pragma once

#include <glib.h>

typedef enum {
    SCRIPT_SHELL,   /* a file that is run by itself, or by a shell */
    SCRIPT_PROGRAM, /* a file that is given to another interpreter */
    SCRIPT_PACKAGE, /* `name` in the scripts of a package.json */
    SCRIPT_MAKE,    /* the rule `name` of a makefile; "" for the first */
    SCRIPT_WORD,    /* any other word, which may or may not name a script */
    SCRIPT_PATH,    /* such a word that is written as programs are: ./name */
} ScriptKind;

typedef struct {
    ScriptKind kind;
    char *path; /* from the root of the repository */
    char *name;
} Script;

/*
 * The scripts that `command` may run when it starts in `folder` ("" for the root). One may be
 * listed twice. `root` is the absolute path at which it sees the repository, or
 * NULL.
 */
GPtrArray *scripts_named(const char *command, const char *folder, const char *root);

/*
 * Whether the file that a SCRIPT_WORD or SCRIPT_PATH names is a script, and not a test or source
 * for a runner. `directly`: the word is in a configured command, and not in a line of a makefile or
 * package.json, where a program with a #! line is often the product itself.
 */
gboolean script_is_run(const Script *script, const char *text, gboolean directly);

/*
 * The lines that make up a SCRIPT_PACKAGE or SCRIPT_MAKE, given the text of its file: commands, and
 * for make each prerequisite as "make NAME".
 */
GStrv script_lines(const Script *script, const char *text);
