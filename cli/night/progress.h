/* A night as it happens: a line for each notable event, and on a terminal a live footer too. */
#pragma once

#include "cli.h"
#include "output.h"

typedef struct {
    Cli *cli;
    Store *store;
    gboolean is_live;
    guint footer_lines;
    guint redraw;
} NightProgress;

NightProgress progress_start(Cli *cli, Store *store);
void progress_clear(NightProgress *progress);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NightProgress, progress_clear)

void progress_on_event(NightProgress *progress, const Event *event);
void progress_note(NightProgress *progress, const char *text);
void progress_refresh(NightProgress *progress);

/* A line for people: on standard error where standard output is for JSON. */
void progress_print(const Cli *cli, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Prints an event as one line, of JSON if the Cli asks for that. */
void progress_print_event(gpointer cli, const Event *event);
Style progress_style(const Task *task);
