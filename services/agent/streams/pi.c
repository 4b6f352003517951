#include "streams/dialect.h"

static void
read_message(const json_t *message, const StreamSink *sink)
{
    const json_t *blocks = field(message, "content");

    for (gsize i = 0; i < json_array_size(blocks); i++)
        if (field_is(json_array_get(blocks, i), "type", "text"))
            stream_emit(sink, STREAM_TEXT, field_text(json_array_get(blocks, i), "text"),
                        .continues = i > 0);
    stream_emit(sink, STREAM_USAGE,
                .usage = { .input = field_count(message, "usage.input"),
                           .output = field_count(message, "usage.output"),
                           .cache_read = field_count(message, "usage.cacheRead"),
                           .cache_write = field_count(message, "usage.cacheWrite"),
                           .usd = field_number(message, "usage.cost.total") });
    if (!field_is(message, "stopReason", "toolUse"))
        stream_emit(sink, STREAM_END, field_text(message, "errorMessage"),
                    .failed = !field_is(message, "stopReason", "stop"));
}

static void
read_result(const json_t *line, const StreamSink *sink)
{
    const char *output = field_text(json_array_get(field(line, "result.content"), 0), "text");

    stream_emit(sink, STREAM_RETURN, output, .status = status_in_output(output),
                .failed = json_is_true(field(line, "isError")));
}

void
dialect_pi(const json_t *line, const StreamSink *sink)
{
    if (field_is(line, "type", "message_end") && field_is(line, "message.role", "assistant"))
        read_message(field(line, "message"), sink);
    else if (field_is(line, "type", "tool_execution_start"))
        stream_emit(sink, STREAM_CALL, field_text(line, "toolName"), field(line, "args"));
    else if (field_is(line, "type", "tool_execution_end"))
        read_result(line, sink);
    else if (field_is(line, "type", "auto_retry_start"))
        stream_emit(sink, STREAM_RETRY, field_text(line, "errorMessage"),
                    .delay_ms = (gint64)field_count(line, "delayMs"));
}
