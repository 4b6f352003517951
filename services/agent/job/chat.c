/* Calls a `url` agent: one request to an OpenAI-compatible server. */
#include "job/context.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/pb.h"
#include "base/text.h"
#include "http/http.h"
#include "job/answer.h"
#include "process/process.h"
#include "slot/filter/secrets.h"

#include <string.h>

#define ENDPOINT "/chat/completions"

/* Some servers drop the start of a prompt that overflows their context, and say nothing. */
#define SMALLEST_CONTEXT 2000
#define MOST_BYTES_A_TOKEN 7

static char *
endpoint_of(const char *url)
{
    g_autofree char *base = g_strdup(url);

    while (g_str_has_suffix(base, "/"))
        base[strlen(base) - 1] = '\0';
    return g_strconcat(base, g_str_has_suffix(base, ENDPOINT) ? "" : ENDPOINT, NULL);
}

static HttpReply *
post(const Limits *limits, const char *prompt, GError **error)
{
    const AgentConfig *agent = limits->agent;
    const char *key = agent->key_env != NULL ? g_getenv(agent->key_env) : NULL;
    g_autofree char *url = endpoint_of(agent->url);
    g_autofree char *bearer = key != NULL ? g_strconcat("Authorization: Bearer ", key, NULL) : NULL;
    g_autoptr(json_t) request =
        json_pack("{s:s, s:b, s:[{s:s, s:o}]}", "model", agent->model, "stream", FALSE, "messages",
                  "role", "user", "content", json_text(prompt));
    g_autofree char *body = json_line(request);

    if (agent->key_env != NULL && text_is_empty(key)) {
        fail(error, ERROR_INVALID, "%s is not set", agent->key_env);
        return NULL;
    }
    return http_call(&(HttpRequest){ .url = url,
                                     .headers = ARGV("Content-Type: application/json", bearer),
                                     .body = body,
                                     .timeout_ms = limits->timeout_ms,
                                     .most_bytes = 4 * ANSWER_MOST_BYTES },
                     error);
}

/* A server that refuses a key often quotes it. */
static void
mask_own_key(const AgentConfig *agent, HttpReply *reply)
{
    g_autoptr(GPtrArray) secrets = g_ptr_array_new_with_free_func(g_free);

    secrets_add_value(secrets,
                      text_or(agent->key_env != NULL ? g_getenv(agent->key_env) : NULL, ""));
    if (strchr(agent->url, '@') != NULL)
        secrets_add_value(secrets, agent->url);

    g_autoptr(GString) masked = secrets_mask(secrets, reply->body, strlen(reply->body));

    g_strlcpy(reply->body, masked->str, strlen(reply->body) + 1);
}

static void
read_refusal(Call *call, const Limits *limits, const HttpReply *reply, const json_t *body)
{
    const char *message = text_or(field_text(body, "error.message"), reply->body);
    const guint64 seconds =
        g_ascii_strtoull(text_or(http_header(reply, "retry-after"), ""), NULL, 10);
    g_autofree char *line = text_one_line(message, 300);
    g_autofree char *whole = g_strdup_printf("HTTP %d %s", reply->status, line);

    if (!ending_explain(call, limits, reply->status, whole,
                        (gint64)MIN(seconds, G_MAXINT32) * SECOND_MS, clock_now()))
        ending_set(call, limits, CALL__END__BROKEN, "gave no completion: %s", whole);
}

static void
read_completion(Call *call, const Limits *limits, const json_t *body, gsize prompt_size)
{
    const json_t *choice = json_array_get(field(body, "choices"), 0);
    const char *words = field_text(choice, "message.content");
    const char *after_thinking = g_strrstr(words, "</think>");
    const guint64 prompt_tokens = field_count(body, "usage.prompt_tokens");
    Usage usage =
        usage_with_cached_input(field(body, "usage"), "prompt_tokens",
                                "prompt_tokens_details.cached_tokens", "completion_tokens");

    if (usage_tokens(&usage) == 0)
        usage = (Usage){ prompt_size / BYTES_A_TOKEN, strlen(words) / BYTES_A_TOKEN };
    usage.usd = field_number(body, "usage.cost");
    ending_charge(call, limits, &usage, FALSE);
    pb_set(&call->words, after_thinking != NULL ? after_thinking + strlen("</think>") : words);
    if (prompt_tokens >= SMALLEST_CONTEXT && prompt_size / prompt_tokens > MOST_BYTES_A_TOKEN) {
        ending_set(call, limits, CALL__END__TOO_LARGE,
                   "read only %" G_GUINT64_FORMAT " tokens of a prompt of %zu bytes", prompt_tokens,
                   prompt_size);
    } else if (field_is(choice, "finish_reason", "length")) {
        ending_set(call, limits, CALL__END__FAILED, "ran out of tokens before it had answered");
    } else {
        ending_set(call, limits, CALL__END__FINISHED, "finished");
        answer_take_from_words(call);
    }
}

Call *
call_over_http(LaneContext *lane, const char *prompt)
{
    const Limits limits = context_limits(lane);
    const gint64 deadline = clock_awake() + limits.timeout_ms - limits.timeout_ms / 20;
    Activity activity = ACTIVITY__INIT;
    Call *call = pb_new(call);

    activity.doing = "asking its model";
    context_report(lane, &activity, NULL, TRUE, FALSE);

    g_autoptr(GError) error = NULL;
    g_autoptr(HttpReply) reply = post(&limits, prompt, &error);

    if (reply != NULL)
        mask_own_key(lane->agent, reply);

    g_autoptr(json_t) body = reply != NULL ? json_loads(reply->body, JSON_ALLOW_NUL, NULL) : NULL;
    const gboolean is_late = reply == NULL && clock_awake() >= deadline;

    call->cost_is_known = !is_late;
    /* For a task, a model that is too slow counts as down. A run without a task just fails. */
    if (is_late && lane->order->task == NULL)
        ending_set(call, &limits, CALL__END__FAILED, "timed out");
    else if (reply == NULL)
        ending_unavailable(call, &limits,
                           error_is(error, ERROR_UNAVAILABLE) ? WAIT__AGENT_DOWN : WAIT__LOGIN,
                           error->message);
    else if (http_succeeded(reply) && json_array_size(field(body, "choices")) > 0)
        read_completion(call, &limits, body, strlen(prompt));
    else
        read_refusal(call, &limits, reply, body);
    context_log(lane, call->words, strlen(call->words));
    return call;
}
