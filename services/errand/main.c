/* Does the one Errand in the file that is its standard input. See lib/notify/errand.h. */
#include "base/clock.h"
#include "base/error.h"
#include "base/pb.h"
#include "base/text.h"
#include "http/http.h"
#include "notify.pb-c.h"
#include "process/process.h"

#include <signal.h>
#include <stdio.h>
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

static void
end_own_group(int signal G_GNUC_UNUSED)
{
    kill(-getpid(), SIGKILL);
}

int
main(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) input = g_mapped_file_new_from_fd(STDIN_FILENO, FALSE, NULL);
    pb_autofree Errand *errand = NULL;

    if (input != NULL)
        errand = pb_unpack(PB_TYPE(errand), g_mapped_file_get_contents(input),
                           g_mapped_file_get_length(input));
    if (errand == NULL) {
        fputs("nightshift-errand is started by Nightshift's services\n", stderr);
        return 2;
    }
    signal(SIGTERM, end_own_group);
    if (text_is_empty(errand->command) ? call_url(errand, &error) : run_command(errand, &error))
        return 0;
    fputs(error->message, stderr);
    return 1;
}
