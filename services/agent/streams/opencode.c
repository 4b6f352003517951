#include "streams/dialect.h"

#include "base/clock.h"
#include "base/text.h"

static void
read_tool(const json_t *part, const StreamSink *sink)
{
    const json_t *state = field(part, "state");
    const int status = field_status(state, "metadata.exit");

    stream_emit(sink, STREAM_CALL, field_text(part, "tool"), field(state, "input"));
    stream_emit(sink, STREAM_RETURN,
                text_or(field_text(state, "error"), field_text(state, "output")),
                .failed = status != 0 || field_is(state, "status", "error"), .status = status);
}

static void
read_step(const json_t *part, const StreamSink *sink)
{
    stream_emit(sink, STREAM_USAGE,
                .usage = { .input = field_count(part, "tokens.input"),
                           .output = field_count(part, "tokens.output") +
                                     field_count(part, "tokens.reasoning"),
                           .cache_read = field_count(part, "tokens.cache.read"),
                           .cache_write = field_count(part, "tokens.cache.write"),
                           .usd = field_number(part, "cost") });
    if (field_is(part, "reason", "stop"))
        stream_emit(sink, STREAM_END);
    else if (field_is(part, "reason", "unknown")) /* It would ask again for ever. */
        stream_emit(sink, STREAM_RETRY, "the model's stream was cut short");
}

static void
read_error(const json_t *error, const StreamSink *sink)
{
    guint64 seconds =
        g_ascii_strtoull(field_text(error, "data.responseHeaders.retry-after"), NULL, 10);

    stream_emit(sink, STREAM_END,
                text_or(field_text(error, "data.message"), field_text(error, "name")),
                .failed = TRUE, .status = field_status(error, "data.statusCode"),
                .delay_ms = (gint64)MIN(seconds, G_MAXINT32) * SECOND_MS);
}

void
dialect_opencode(const json_t *line, const StreamSink *sink)
{
    if (field_is(line, "type", "step_start"))
        stream_emit(sink, STREAM_BUSY);
    else if (field_is(line, "type", "text"))
        stream_emit(sink, STREAM_TEXT, field_text(line, "part.text"));
    else if (field_is(line, "type", "tool_use"))
        read_tool(field(line, "part"), sink);
    else if (field_is(line, "type", "step_finish"))
        read_step(field(line, "part"), sink);
    else if (field_is(line, "type", "error"))
        read_error(field(line, "error"), sink);
}
