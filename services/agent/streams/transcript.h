/* What an agent's output adds up to. It holds a bounded amount, however much it is given. Pure. */
#pragma once

#include "run.pb-c.h"
#include "streams/dialect.h"

/* Gets the output as a person would want to read it. */
typedef void (*TranscriptEcho)(gpointer data, const char *text, gsize size);

typedef struct {
    Activity *activity;
    GString *words;    /* the model's latest */
    GString *output;   /* the end of what was echoed */
    gboolean answered; /* the model has been heard from */
    gboolean in_tool;  /* else silence is the model's */
    gboolean ended;    /* the CLI has given its final event, and nothing has followed it */
    gboolean failed;
    guint unstarted; /* tool calls that the CLI's own sandbox could not start */

    /* The latest error from the model's server, until something has gone well again. */
    char *error;
    int status;
    gint64 delay_ms;
    guint retries;

    Usage usage;
    gboolean has_usage;
    Usage rough_usage;  /* a rough count, from a CLI that gives its true figure only at the end */
    GPtrArray *windows; /* of UsageWindow */
    gboolean refused, overage;
    gint64 reset_at;

    /* Private. */
    Dialect dialect;
    TranscriptEcho echo;
    gpointer echo_data;
    GString *line;
    gboolean line_is_too_long, in_text;
    char *last_call, *last_failed_call, *last_request;
} Transcript;

/* The parser for a preset's output. NULL if `preset` is NULL or unknown. */
Dialect dialect_of(const char *preset);

/* Without a dialect, all output is plain text. `echo` may be NULL. */
Transcript *transcript_new(Dialect dialect, TranscriptEcho echo, gpointer data);
void transcript_free(Transcript *transcript);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Transcript, transcript_free)

/* Standard output, in pieces of any size; then transcript_finish(), for a last unfinished line. */
void transcript_read(Transcript *transcript, const char *data, gsize size);
void transcript_finish(Transcript *transcript);

/* The last line of output that says anything, fit to show; "" if there is none. */
char *transcript_last_line(const Transcript *transcript);

/* Standard error. */
void transcript_read_plain(Transcript *transcript, const char *data, gsize size);
