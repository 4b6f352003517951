/* Claude Code, and Qwen Code, which has borrowed the shape of its messages. */
#include "streams/dialect.h"

#include "base/clock.h"
#include "base/text.h"

static void
read_tool_result(const json_t *block, const StreamSink *sink)
{
    const char *output = field_text(block, "content");
    const int status = status_in_output(output);

    stream_emit(sink, STREAM_RETURN, output, .status = status,
                .failed = status != 0 || json_is_true(field(block, "is_error")));
}

static void
read_message(const json_t *line, const StreamSink *sink)
{
    const json_t *blocks = field(line, "message.content");

    /* Skip the CLI's own errors, which look like the model's text. The result repeats them. */
    if (field_is(line, "message.model", "<synthetic>"))
        return;
    for (gsize i = 0; i < json_array_size(blocks); i++) {
        const json_t *block = json_array_get(blocks, i);
        const char *text = field_text(block, "text");

        if (field_is(block, "type", "tool_use"))
            stream_emit(sink, STREAM_CALL, field_text(block, "name"), field(block, "input"));
        else if (field_is(block, "type", "tool_result"))
            read_tool_result(block, sink);
        else if (field_is(line, "type", "assistant") && *text != '\0' &&
                 !g_str_has_prefix(text, "[API Error"))
            stream_emit(sink, STREAM_TEXT, text);
    }
}

static gint64
reset_of(const json_t *window)
{
    return (gint64)field_count(window, "resetsAt") * SECOND_MS;
}

static void
read_limits(const json_t *info, const StreamSink *sink)
{
    const gboolean paying = json_is_true(field(info, "isUsingOverage"));
    const char *name;
    json_t *window;

    json_object_foreach((json_t *)field(info, "unifiedWindows"), name, window)
        stream_emit(sink, STREAM_WINDOW, name, .used = field_number(window, "utilization"),
                    .until_at = reset_of(window));
    if (paying || field_is(info, "status", "rejected"))
        stream_emit(sink, STREAM_LIMIT, .failed = !paying, .until_at = reset_of(info));
}

static Usage
read_claudes_usage(const json_t *message)
{
    return (Usage){ .input = field_count(message, "usage.input_tokens"),
                    .output = field_count(message, "usage.output_tokens"),
                    .cache_read = field_count(message, "usage.cache_read_input_tokens"),
                    .cache_write = field_count(message, "usage.cache_creation_input_tokens"),
                    .usd = field_number(message, "total_cost_usd") };
}

/* The usage on each block predates its output, so output tokens are estimated from its size. */
static void
read_estimate(const json_t *message, const StreamSink *sink)
{
    Usage usage = read_claudes_usage(message);

    if (usage_tokens(&usage) == 0)
        return;
    usage.output = json_dumpb(field(message, "content"), NULL, 0, JSON_COMPACT) / BYTES_A_TOKEN;
    stream_emit(sink, STREAM_ESTIMATE, field_text(message, "id"), .usage = usage);
}

static void
read_claudes_result(const json_t *line, const StreamSink *sink)
{
    const char *first_error = json_string_value(json_array_get(field(line, "errors"), 0));

    stream_emit(sink, STREAM_USAGE, .total = TRUE, .usage = read_claudes_usage(line));
    stream_emit(sink, STREAM_END, text_or(field_text(line, "result"), first_error),
                .failed = !json_is_false(field(line, "is_error")),
                .status = field_status(line, "api_error_status"));
}

void
dialect_claude(const json_t *line, const StreamSink *sink)
{
    if (field_is(line, "type", "result"))
        read_claudes_result(line, sink);
    else if (field_is(line, "type", "rate_limit_event"))
        read_limits(field(line, "rate_limit_info"), sink);
    else if (field_is(line, "subtype", "api_retry"))
        stream_emit(sink, STREAM_RETRY, field_text(line, "error"),
                    .status = field_status(line, "error_status"),
                    .delay_ms = (gint64)field_count(line, "retry_delay_ms"));
    else
        read_message(line, sink);
    read_estimate(field(line, "message"), sink);
}

static void
read_qwens_usage(const json_t *usage, gboolean total, const StreamSink *sink)
{
    if (usage != NULL)
        stream_emit(sink, STREAM_USAGE, .total = total,
                    .usage = usage_with_cached_input(usage, "input_tokens",
                                                     "cache_read_input_tokens", "output_tokens"));
}

void
dialect_qwen(const json_t *line, const StreamSink *sink)
{
    const char *result = field_text(line, "result");

    if (field_is(line, "type", "result")) {
        read_qwens_usage(field(line, "usage"), TRUE, sink);
        /* Old versions report an API error as a success. */
        stream_emit(sink, STREAM_END, text_or(field_text(line, "error.message"), result),
                    .failed = !json_is_false(field(line, "is_error")) ||
                              g_str_has_prefix(result, "[API Error"));
    } else if (field_is(line, "subtype", "retry")) {
        stream_emit(sink, STREAM_RETRY, "its request was turned away",
                    .delay_ms = (gint64)field_count(line, "data.delayMs"));
    } else {
        read_message(line, sink);
        read_qwens_usage(field(line, "message.usage"), FALSE, sink);
    }
}
