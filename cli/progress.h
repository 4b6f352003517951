/* A night as it happens: a line for each notable event, and on a terminal a live footer too. */
#pragma once

#include "cli.h"
#include "output.h"

typedef struct Progress Progress;

Progress *progress_new(Cli *cli, Store *store);
void progress_free(Progress *progress);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Progress, progress_free)

void progress_hear(Progress *progress, const Event *event);
void progress_note(Progress *progress, const char *text);
void progress_refresh(Progress *progress);

/* A line for people: on standard error where standard output is for JSON. */
void progress_say(const Cli *cli, const char *text);

/* Prints an event as one line, of JSON if the Cli asks for that. */
void progress_tell(gpointer cli, const Event *event);
Style progress_style(Task__State state);
