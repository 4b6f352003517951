#include "streams/dialect.h"

static void
read_item(const json_t *item, gboolean completed, const StreamSink *sink)
{
    const char *type = field_text(item, "type");

    if (g_str_equal(type, "agent_message")) {
        if (completed)
            stream_emit(sink, STREAM_TEXT, field_text(item, "text"));
    } else if (field(item, "status") == NULL) {
        return; /* Reasoning, plans and warnings. */
    } else if (completed) {
        stream_emit(sink, STREAM_RETURN, field_text(item, "aggregated_output"),
                    .failed = !field_is(item, "status", "completed"),
                    .status = field_status(item, "exit_code"));
    } else {
        stream_emit(sink, STREAM_CALL, type,
                    field(item, g_str_equal(type, "file_change") ? "changes" : "command"));
    }
}

void
dialect_codex(const json_t *line, const StreamSink *sink)
{
    const char *type = field_text(line, "type");

    if (g_str_equal(type, "item.started") || g_str_equal(type, "item.completed")) {
        read_item(field(line, "item"), g_str_equal(type, "item.completed"), sink);
    } else if (g_str_equal(type, "error")) {
        stream_emit(sink, STREAM_RETRY, field_text(line, "message"));
    } else if (g_str_equal(type, "turn.failed")) {
        stream_emit(sink, STREAM_END, field_text(line, "error.message"), .failed = TRUE);
    } else if (g_str_equal(type, "turn.completed")) {
        stream_emit(sink, STREAM_USAGE, .total = TRUE,
                    .usage = usage_with_cached_input(field(line, "usage"), "input_tokens",
                                                     "cached_input_tokens", "output_tokens"));
        stream_emit(sink, STREAM_END);
    }
}
