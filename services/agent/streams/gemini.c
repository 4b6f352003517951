#include "streams/dialect.h"

void
dialect_gemini(const json_t *line, const StreamSink *sink)
{
    const gboolean failed = !field_is(line, "status", "success");

    if (field_is(line, "type", "message") && field_is(line, "role", "assistant")) {
        stream_emit(sink, STREAM_TEXT, field_text(line, "content"),
                    .continues = json_is_true(field(line, "delta")));
    } else if (field_is(line, "type", "tool_use")) {
        stream_emit(sink, STREAM_CALL, field_text(line, "tool_name"), field(line, "parameters"));
    } else if (field_is(line, "type", "tool_result")) {
        stream_emit(sink, STREAM_RETURN, field_text(line, "output"), .failed = failed);
    } else if (field_is(line, "type", "result")) {
        stream_emit(sink, STREAM_USAGE, .total = TRUE,
                    .usage = usage_with_cached_input(field(line, "stats"), "input_tokens", "cached",
                                                     "output_tokens"));
        stream_emit(sink, STREAM_END, field_text(line, "error.message"), .failed = failed);
    }
}
