/* Each CLI prints JSON lines of its own. A dialect turns one line into events of a single kind. */
#pragma once

#include "budget/budget.h"
#include "fields.h"

/* For text whose tokens nobody has counted. */
#define BYTES_A_TOKEN 3

typedef enum {
    STREAM_TEXT,     /* text; `continues` the one before */
    STREAM_CALL,     /* text is the tool's name; arguments */
    STREAM_BUSY,     /* a tool may be running, which will be told only afterwards */
    STREAM_RETURN,   /* failed; text is the tool's output; status is its exit status, if known */
    STREAM_USAGE,    /* usage: of one more request, or the `total` */
    STREAM_ESTIMATE, /* usage, roughly; text is a request's id, whose input counts once */
    STREAM_WINDOW,   /* text is its name; used; until_at */
    STREAM_LIMIT,    /* until_at; `failed` if requests are refused, else they are being paid for */
    STREAM_RETRY,    /* text and HTTP status of the error; delay_ms */
    STREAM_END,      /* failed; text is the error or the final words, if any; status; delay_ms */
} StreamKind;

/* Everything in it is lent. */
typedef struct {
    StreamKind kind;
    const char *text;
    const json_t *arguments;
    gboolean failed, continues, total;
    int status;
    Usage usage;
    double used;
    gint64 until_at, delay_ms;
} StreamEvent;

typedef struct {
    void (*hear)(gpointer data, const StreamEvent *event);
    gpointer data;
} StreamSink;

#define stream_emit(sink, ...) (sink)->hear((sink)->data, &(StreamEvent){ __VA_ARGS__ })

/* Unknown lines and keys, and values of the wrong type, are passed over. */
typedef void (*Dialect)(const json_t *line, const StreamSink *sink);

void dialect_claude(const json_t *line, const StreamSink *sink);
void dialect_codex(const json_t *line, const StreamSink *sink);
void dialect_gemini(const json_t *line, const StreamSink *sink);
void dialect_opencode(const json_t *line, const StreamSink *sink);
void dialect_pi(const json_t *line, const StreamSink *sink);
void dialect_qwen(const json_t *line, const StreamSink *sink);

/* The exit status that a shell tool has told in its output; 0 if it told none. */
int status_in_output(const char *output);

/* For a CLI whose count of input tokens takes in the cached ones. */
Usage usage_with_cached_input(const json_t *object, const char *input, const char *cached,
                              const char *output);
