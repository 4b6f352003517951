#include "perform.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "http/http.h"
#include "process/process.h"

#include <unistd.h>

static gboolean
run_command(const Errand *errand, GError **error)
{
    g_auto(ProcessResult) result = { 0 };
    g_autofree char *limit = clock_format_duration(errand->timeout_ms);
    const ProcessSpec spec = {
        .argv = ARGV("sh", "-c", errand->command),
        .cwd = text_or(errand->cwd, NULL),
        .input = errand->input,
        .out = STDERR_FILENO,
        .err = STDERR_FILENO,
        .timeout_ms = errand->timeout_ms,
    };

    if (!process_run(&spec, &result, error))
        return FALSE;
    if (result.timed_out)
        return fail(error, ERROR_FAILED, "(killed after %s)", limit);
    return result.status == 0 || fail(error, ERROR_FAILED, "(exit status %d)", result.status);
}

static gboolean
call_url(const Errand *errand, GError **error)
{
    g_autofree const char **headers = text_vector(errand->headers, errand->n_headers);
    g_autoptr(HttpReply) reply = http_call(&(HttpRequest){ .url = errand->url,
                                                           .headers = headers,
                                                           .body = text_or(errand->input, NULL),
                                                           .timeout_ms = errand->timeout_ms },
                                           error);

    if (reply == NULL)
        return FALSE;
    return http_succeeded(reply) ||
           (errand->any_answer && (reply->status < 502 || reply->status > 504)) ||
           fail(error, ERROR_FAILED, "the server answered with status %d", reply->status);
}

gboolean
perform_errand(const Errand *errand, GError **error)
{
    return text_is_empty(errand->command) ? call_url(errand, error) : run_command(errand, error);
}
