/*
 * Splits an agent's output into lines, lets the CLI's dialect turn each JSON line into
 * StreamEvents, and adds those up: steps, usage, the last error and the final message. The output
 * is untrusted and may be endless, so every buffer has a limit.
 */
#include "streams/transcript.h"

#include "base/list.h"
#include "base/pb.h"
#include "base/text.h"

#include <string.h>
#include <sysexits.h>

#define LONGEST_LINE (8 << 20)
#define LONGEST_WORDS (1 << 20)
#define KEPT_OUTPUT 8192
#define ECHOED_RETURN 2000
#define LONGEST_DOING 160
#define MOST_WINDOWS 8

Transcript *
transcript_new(Dialect dialect, TranscriptEcho echo, gpointer data)
{
    Transcript *transcript = g_new(Transcript, 1);

    *transcript = (Transcript){ .activity = pb_new(activity),
                                .words = g_string_new(NULL),
                                .output = g_string_new(NULL),
                                .windows = g_ptr_array_new_with_free_func(pb_free),
                                .dialect = dialect,
                                .echo = echo,
                                .echo_data = data,
                                .line = g_string_new(NULL) };
    return transcript;
}

void
transcript_free(Transcript *transcript)
{
    if (transcript == NULL)
        return;
    pb_free(transcript->activity);
    g_string_free(transcript->words, TRUE);
    g_string_free(transcript->output, TRUE);
    g_string_free(transcript->line, TRUE);
    g_ptr_array_unref(transcript->windows);
    g_free(transcript->error);
    g_free(transcript->last_call);
    g_free(transcript->last_failed_call);
    g_free(transcript->last_request);
    g_free(transcript);
}

/* Keeps at least the last `most` bytes, and at most twice that. */
static void
keep_tail(GString *tail, const char *data, gsize size, gsize most)
{
    gsize taken = MIN(size, most);

    g_string_append_len(tail, data + size - taken, (gssize)taken);
    if (size > most || tail->len > 2 * most)
        g_string_erase(tail, 0, (gssize)(tail->len - most));
}

static void
echo(Transcript *transcript, const char *data, gsize size)
{
    keep_tail(transcript->output, data, size, KEPT_OUTPUT);
    if (transcript->echo != NULL)
        transcript->echo(transcript->echo_data, data, size);
}

static void
echo_line(Transcript *transcript, const char *mark, const char *text)
{
    g_autofree char *line = g_strconcat(mark, text, text_line_end(text), NULL);

    echo(transcript, line, strlen(line));
}

static void
set_error(Transcript *transcript, const StreamEvent *event)
{
    g_free(transcript->error);
    transcript->error =
        event != NULL ? text_one_line(text_or(event->text, "it failed"), 500) : NULL;
    transcript->status = event != NULL ? event->status : 0;
    transcript->delay_ms = event != NULL ? event->delay_ms : 0;
    transcript->retries = event != NULL ? transcript->retries + 1 : 0;
}

static void
on_text(Transcript *transcript, const StreamEvent *event)
{
    if (!event->continues || !transcript->in_text)
        g_string_truncate(transcript->words, 0);
    keep_tail(transcript->words, event->text, strlen(event->text), LONGEST_WORDS);
    transcript->answered = transcript->in_text = TRUE;
    transcript->ended = FALSE;
    echo_line(transcript, "", event->text);
}

static void
on_call(Transcript *transcript, const StreamEvent *event)
{
    Activity *activity = transcript->activity;
    g_autofree char *arguments = event->arguments != NULL ? json_line(event->arguments) : NULL;
    g_autofree char *whole = g_strconcat(event->text, " ", arguments, NULL);
    g_autofree char *shown = text_one_line(whole, ECHOED_RETURN);
    g_autofree char *doing = text_one_line(shown, LONGEST_DOING);
    char *call = g_compute_checksum_for_string(G_CHECKSUM_SHA1, whole, -1);

    activity->steps++;
    activity->same_calls =
        g_strcmp0(call, transcript->last_call) == 0 ? activity->same_calls + 1 : 1;
    pb_set(&activity->doing, doing);
    g_free(transcript->last_call);
    transcript->last_call = call;
    transcript->answered = transcript->in_tool = TRUE;
    transcript->ended = transcript->in_text = transcript->refused = FALSE;
    g_string_truncate(transcript->words, 0);
    set_error(transcript, NULL);
    echo_line(transcript, "→ ", shown);
}

/*
 * EX_TEMPFAIL means "try again later", so retrying such a command counts neither as a step nor as a
 * repeated failure.
 */
static void
on_return(Transcript *transcript, const StreamEvent *event)
{
    Activity *activity = transcript->activity;
    const gboolean waits = event->status == EX_TEMPFAIL;
    g_autofree char *shown = text_tail(event->text, ECHOED_RETURN);

    transcript->in_tool = FALSE;
    transcript->unstarted += event->failed && g_str_has_prefix(event->text, "bwrap: ");
    pb_set(&activity->waiting_for, waits ? text_or(activity->doing, "a command") : "");
    if (waits) {
        activity->steps -= activity->steps > 0;
        activity->same_calls = activity->same_failures = 0;
    } else if (event->failed) {
        gboolean again = g_strcmp0(transcript->last_call, transcript->last_failed_call) == 0;

        activity->same_failures = again ? activity->same_failures + 1 : 1;
        text_set(&transcript->last_failed_call, transcript->last_call);
    } else {
        activity->same_failures = 0;
    }
    echo_line(transcript, event->failed ? "✗ " : "← ", shown);
}

static void
add_usage(Usage *sum, const Usage *usage)
{
    *sum = (Usage){ sum->input + usage->input, sum->output + usage->output,
                    sum->cache_read + usage->cache_read, sum->cache_write + usage->cache_write,
                    sum->usd + usage->usd };
}

static void
on_usage(Transcript *transcript, const StreamEvent *event)
{
    Usage *sum = &transcript->usage;
    const Usage *usage = &event->usage;

    transcript->has_usage = TRUE;
    if (!event->total)
        add_usage(sum, usage);
    else if (usage_tokens(usage) >= usage_tokens(sum) || usage->usd > sum->usd)
        *sum = *usage;
}

static void
on_estimate(Transcript *transcript, const StreamEvent *event)
{
    const gboolean is_same = g_strcmp0(event->text, transcript->last_request) == 0;

    add_usage(&transcript->rough_usage,
              is_same ? &(Usage){ .output = event->usage.output } : &event->usage);
    text_set(&transcript->last_request, event->text);
}

static void
on_window(Transcript *transcript, const StreamEvent *event)
{
    g_autofree char *name = text_one_line(event->text, 40);
    UsageWindow *window = NULL;

    FOR_EACH (UsageWindow, known, transcript->windows)
        if (g_str_equal(known->name, name))
            window = known;
    if (window == NULL && transcript->windows->len == MOST_WINDOWS)
        return;
    if (window == NULL)
        g_ptr_array_add(transcript->windows, window = pb_new(usage_window));
    pb_set(&window->name, name);
    window->used = event->used;
    window->resets_at = event->until_at;
}

static void
on_limit(Transcript *transcript, const StreamEvent *event)
{
    transcript->refused = event->failed;
    transcript->overage |= !event->failed;
    transcript->reset_at = event->until_at;
}

static void
on_busy(Transcript *transcript, const StreamEvent *event G_GNUC_UNUSED)
{
    transcript->in_tool = TRUE;
    transcript->ended = FALSE;
}

static void
on_retry(Transcript *transcript, const StreamEvent *event)
{
    transcript->ended = transcript->in_tool = transcript->in_text = FALSE;
    set_error(transcript, event);
    echo_line(transcript, "! ", transcript->error);
}

static void
on_end(Transcript *transcript, const StreamEvent *event)
{
    transcript->ended = TRUE;
    transcript->failed = event->failed;
    transcript->in_tool = transcript->in_text = FALSE;
    set_error(transcript, event->failed ? event : NULL);
    if (event->failed) {
        echo_line(transcript, "! ", transcript->error);
    } else if (!text_is_empty(event->text)) {
        g_string_truncate(transcript->words, 0);
        keep_tail(transcript->words, event->text, strlen(event->text), LONGEST_WORDS);
    }
}

static void
hear(gpointer transcript, const StreamEvent *event)
{
    static void (*const handlers[])(Transcript *, const StreamEvent *) = {
        [STREAM_TEXT] = on_text,         [STREAM_CALL] = on_call,   [STREAM_BUSY] = on_busy,
        [STREAM_RETURN] = on_return,     [STREAM_USAGE] = on_usage, [STREAM_WINDOW] = on_window,
        [STREAM_LIMIT] = on_limit,       [STREAM_RETRY] = on_retry, [STREAM_END] = on_end,
        [STREAM_ESTIMATE] = on_estimate,
    };

    handlers[event->kind](transcript, event);
}

/* JavaScript prints half a surrogate pair when it cuts a string there, and jansson refuses it. */
static json_t *
parse_line(const GString *line)
{
    const size_t flags = JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL;
    json_t *value = json_loadb(line->str, line->len, flags, NULL);

    if (value != NULL || strstr(line->str, "\\ud") == NULL)
        return value;

    g_autoptr(GString) whole = g_string_new(line->str);

    for (char *half = whole->str; (half = strstr(half, "\\ud")) != NULL; half++)
        half[2] = half[3] >= '8' ? '2' : 'd';
    return json_loadb(whole->str, whole->len, flags, NULL);
}

static void
end_line(Transcript *transcript)
{
    GString *line = transcript->line;
    gboolean is_json = !transcript->line_is_too_long && line->str[0] == '{';
    g_autoptr(json_t) value = is_json ? parse_line(line) : NULL;

    if (value != NULL)
        transcript->dialect(value, &(StreamSink){ hear, transcript });
    else if (transcript->line_is_too_long)
        echo_line(transcript, "! ", "a line of more than 8 MiB was passed over");
    else
        echo(transcript, line->str, line->len);
    g_string_truncate(line, 0);
    transcript->line_is_too_long = FALSE;
}

void
transcript_read_plain(Transcript *transcript, const char *data, gsize size)
{
    transcript->activity->output_bytes += size;
    echo(transcript, data, size);
}

void
transcript_read(Transcript *transcript, const char *data, gsize size)
{
    if (transcript->dialect == NULL) {
        keep_tail(transcript->words, data, size, KEPT_OUTPUT);
        transcript_read_plain(transcript, data, size);
        return;
    }
    transcript->activity->output_bytes += size;
    for (gsize part; size > 0; data += part, size -= part) {
        const char *newline = memchr(data, '\n', size);

        part = newline != NULL ? (gsize)(newline + 1 - data) : size;
        transcript->line_is_too_long |= transcript->line->len + part > LONGEST_LINE;
        if (!transcript->line_is_too_long)
            g_string_append_len(transcript->line, data, (gssize)part);
        if (newline != NULL)
            end_line(transcript);
    }
}

void
transcript_finish(Transcript *transcript)
{
    if (transcript->dialect != NULL)
        end_line(transcript);
}

char *
transcript_last_line(const Transcript *transcript)
{
    g_autofree char *output =
        g_utf8_make_valid(transcript->output->str, (gssize)transcript->output->len);
    const char *newline = strrchr(g_strchomp(g_strdelimit(output, "\r", '\n')), '\n');

    return text_one_line(newline != NULL ? newline : output, LONGEST_DOING);
}

Dialect
dialect_of(const char *preset)
{
    static const struct {
        const char *preset;
        Dialect dialect;
    } dialects[] = {
        { "claude", dialect_claude }, { "codex", dialect_codex }, { "opencode", dialect_opencode },
        { "gemini", dialect_gemini }, { "qwen", dialect_qwen },   { "pi", dialect_pi },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(dialects); i++)
        if (g_strcmp0(dialects[i].preset, preset) == 0)
            return dialects[i].dialect;
    return NULL;
}
