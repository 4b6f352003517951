#include "check/run.h"

#include "base/backoff.h"
#include "base/error.h"
#include "base/site.h"
#include "base/text.h"
#include "check/canary.h"
#include "check/cases.h"
#include "check/changed.h"
#include "check/config.h"
#include "check/judge.h"
#include "slot/hosts.h"

#include <signal.h>
#include <string.h>
#include <sysexits.h>

#define REPORT_FILE "report"
#define CHANGED_FILE "changed"

/* Escaped and joined, the names must still fit in one argument. */
#define MOST_BYTES_OF_NAMES 32000

#define SUMMARY_BEFORE_ADVICE 120

#define LONGEST_PAUSE_MS MINUTE_MS
#define LONGEST_WAIT_MS HOUR_MS

static gboolean
is_partial(const CheckRequest *request)
{
    gsize bytes = 0;

    for (gsize i = 0; i < request->n_only; i++)
        bytes += strlen(request->only[i]) + 1;
    return bytes > 0 && bytes <= MOST_BYTES_OF_NAMES && check_can_rerun(request->check);
}

/* Timeouts within the tests keep to real time, and ASan is told to put up with the preloads. */
static char *
in_the_future(const CheckConfig *check, const char *shim)
{
    g_autofree char *command = g_shell_quote(check->run);
    g_autofree char *quoted_shim = g_shell_quote(shim);

    return g_strdup_printf(
        "ln -sf %s \"$NIGHTSHIFT_REPORT.so\" && LD_PRELOAD=\"$NIGHTSHIFT_REPORT.so\" "
        "ASAN_OPTIONS=\"${ASAN_OPTIONS:+$ASAN_OPTIONS:}verify_asan_link_order=0\" "
        "faketime -m --exclude-monotonic -f +%" G_GINT64_FORMAT " sh -c %s",
        quoted_shim, check->future_ms / SECOND_MS, command);
}

/* Any other run may reach fewer hosts than the check needs, so it cannot be the one that learns. */
static gboolean
is_ordinary(const CheckRequest *request, gboolean partial)
{
    return !partial && !request->canary && !request->future;
}

static gboolean
execute(Slot *slot, SlotRunner run, const CheckRequest *request, gboolean partial,
        SandboxWatch watch, SandboxResult *out_result, GError **error)
{
    const CheckConfig *check = request->check;
    g_autofree char *report =
        g_strconcat("NIGHTSHIFT_REPORT=", slot_file_at(slot, REPORT_FILE), NULL);
    g_autofree char *changed =
        g_strconcat("NIGHTSHIFT_CHANGED=", slot_file_at(slot, CHANGED_FILE), NULL);
    g_autofree char *shim = request->future ? site_program("clock.so") : NULL;
    g_autofree char *shifted = request->future ? in_the_future(check, shim) : NULL;
    const SandboxMount mounts[] = { { .from = shim }, { 0 } };
    g_auto(GStrv) names =
        partial ? check_rerun_arguments(check, request->only, request->n_only) : NULL;
    g_autofree const char **resources = text_vector(check->holds, check->n_holds);
    const char *env[] = { report, changed, NULL };
    SandboxSpec spec = {
        .command = partial ? check->rerun : text_or(shifted, check->run),
        .argv = (const char *const *)names,
        .env = env,
        .mounts = mounts,
        .resources = resources,
        .services_of = slot_repo(slot),
        .timeout_ms = check->timeout_ms,
        .watch = watch,
    };

    return slot_put(slot, REPORT_FILE, NULL, error) && run(slot, &spec, out_result, error);
}

/* Exit status 75 (EX_TEMPFAIL) means "not yet". Report the wait, and run the check again. */
static gboolean
execute_with_retries(Slot *slot, const CheckRequest *request, gboolean partial, SandboxWatch watch,
                     SandboxResult *out_result, GError **error)
{
    const SlotRunner run = is_ordinary(request, partial) ? slot_run_learning : slot_run;
    const SandboxProgress waiting = { .waiting_for = "its turn (status 75)" };
    gint64 waited_ms = 0; /* Added up, so that a pause of the machine does not count. */

    for (guint tries = 0;; tries++) {
        if (!execute(slot, run, request, partial, watch, out_result, error))
            return FALSE;
        if (out_result->status != EX_TEMPFAIL || waited_ms >= LONGEST_WAIT_MS ||
            (watch.tick != NULL && !watch.tick(watch.data, &waiting)))
            return TRUE;

        const gint64 pause_ms = backoff_delay(SECOND_MS / 2, tries, LONGEST_PAUSE_MS);

        g_usleep(pause_ms * 1000);
        waited_ms += pause_ms + out_result->elapsed_ms + out_result->waited_ms;
    }
}

static CheckResult *
judge(Slot *slot, const CheckConfig *check, gboolean partial, const SandboxResult *ended,
      GError **error)
{
    g_autoptr(GBytes) report = NULL;
    g_autoptr(GError) fault = NULL;
    CheckOutput run = {
        .root = slot_tree_at(slot),
        .partial = partial,
        .status = ended->status,
        .timed_out = ended->end != SANDBOX_EXITED,
        .output = ended->tail,
        .report = "",
    };

    if (check->format != CHECK_CONFIG__FORMAT__EXIT &&
        !slot_take(slot, REPORT_FILE, JUDGE_LARGEST_REPORT, &report, &fault)) {
        if (!error_is(fault, ERROR_INVALID)) {
            g_propagate_error(error, g_steal_pointer(&fault));
            return NULL;
        }
        run.report_fault = fault->message;
    }
    if (report != NULL && g_bytes_get_size(report) > 0)
        run.report = g_bytes_get_data(report, &run.report_size);

    CheckResult *result = check_judge(check, &run);

    slot_mask_message(slot, result);
    cases_sort(result);
    result->took_ms = ended->elapsed_ms;
    return result;
}

/*
 * Whether to cache the build: only after a full, ordinary run. The slot caches only the target's.
 */
static gboolean
is_worth_keeping(const CheckRequest *request, const CheckResult *result)
{
    return !request->future && (result->green || result->complete) && !result->partial;
}

/* For a linter, a skipped run is complete: with no files to read, there are no findings. */
static CheckResult *
skip(const CheckConfig *check)
{
    CheckResult *result = check_result_new(check);

    result->skipped = result->green = TRUE;
    result->complete = result->findings;
    pb_set(&result->summary, "skipped: no changed file");
    return result;
}

static CheckResult *
canary_not_applied(const CheckConfig *check, const SandboxResult *canary)
{
    CheckResult *result = check_result_new(check);

    result->status = canary->status;
    result->broken = CHECK_RESULT__BROKEN__CANARY;
    pb_setf(&result->summary, "its canary could not be applied (exit %d)", canary->status);
    result->excerpt = text_tail(canary->tail, SANDBOX_TAIL_BYTES);
    return result;
}

static CheckResult *
service_not_ready(const CheckConfig *check, const SandboxResult *ended)
{
    CheckResult *result = check_result_new(check);

    result->broken = CHECK_RESULT__BROKEN__CANNOT_RUN;
    result->no_service = TRUE;
    result->summary = sandbox_explain_no_service(ended);
    result->excerpt = text_tail(ended->tail, SANDBOX_TAIL_BYTES);
    return result;
}

/* A canary runs only once, so a killed run must be an error, and not count as a result. */
static gboolean
was_not_killed(const CheckConfig *check, const SandboxResult *ended, GError **error)
{
    return ended->end != SANDBOX_EXITED || ended->status != 128 + SIGKILL ||
           fail(error, ERROR_FAILED, "the canary run of check %s was killed", check->name);
}

void
check_add_visits(CheckResult *result, Slot *slot)
{
    result->hosts = slot_take_visits(slot);

    g_autofree char *advice = result->green ? NULL : visits_advice(result->hosts);
    g_autofree char *summary = text_one_line(result->summary, SUMMARY_BEFORE_ADVICE);

    if (advice != NULL)
        pb_setf(&result->summary, "%s; %s", summary, advice);
}

static CheckResult *
run_on_list(Slot *slot, const CheckRequest *request, SandboxWatch watch, GError **error)
{
    g_autofree char *changed = changed_list(slot, request, error);
    gboolean partial = is_partial(request) && !request->future;
    SandboxResult ended;

    if (changed == NULL)
        return NULL;
    if (*changed == '\0' && check_reads_changed(request->check))
        return skip(request->check);
    if (!slot_put(slot, CHANGED_FILE, changed, error))
        return NULL;

    g_auto(Fd) list = request->watch_changed ? slot_watch_file(slot, CHANGED_FILE) : -1;

    if (!execute_with_retries(slot, request, partial, watch, &ended, error) ||
        (request->canary && !was_not_killed(request->check, &ended, error)))
        return NULL;
    if (ended.end == SANDBOX_NO_SERVICE)
        return service_not_ready(request->check, &ended);

    CheckResult *result = judge(slot, request->check, partial, &ended, error);

    if (result == NULL)
        return NULL;
    result->read_changed = slot_file_was_opened(list);
    if (!result->green && is_ordinary(request, partial) && ended.found_port_closed)
        execute(slot, slot_find_wanted_ports, request, partial, watch, &ended, NULL);
    check_add_visits(result, slot);
    return result;
}

/* Sets `*out_result` only if the check is green although a test failed in it. */
static gboolean
try_failing_test(Slot *slot, const CheckRequest *request, SandboxWatch watch,
                 CheckResult **out_result, GError **error)
{
    gboolean planted = FALSE, started = FALSE;

    if (!canary_plant_tests(slot, &planted, error))
        return FALSE;
    if (!planted)
        return TRUE;

    pb_autofree CheckResult *result = run_on_list(slot, request, watch, error);

    if (result == NULL || !canary_remove_tests(slot, &started, error))
        return FALSE;
    result->hides_failures = started && result->green;
    if (result->hides_failures)
        *out_result = g_steal_pointer(&result);
    return TRUE;
}

static CheckResult *
run_canary(Slot *slot, const CheckRequest *request, SandboxWatch watch, GError **error)
{
    const CheckConfig *check = request->check;
    CheckResult *hidden = NULL;
    SandboxResult canary;

    if (text_is_empty(check->canary) && check_runs_tests(check) &&
        !try_failing_test(slot, request, watch, &hidden, error))
        return NULL;
    if (hidden != NULL)
        return hidden;
    if (!canary_apply(slot, check, watch, &canary, error) || !was_not_killed(check, &canary, error))
        return NULL;
    return canary.status == 0 ? run_on_list(slot, request, watch, error)
                              : canary_not_applied(check, &canary);
}

CheckResult *
check_run(Slot *slot, const CheckRequest *request, const SandboxWatch *watcher, GError **error)
{
    const SandboxWatch watch = watcher != NULL ? *watcher : (SandboxWatch){ NULL };
    const CheckConfig *check = request->check;
    g_autofree const char **paths = text_vector(check->cache, check->n_cache);

    if (!slot_load_cache(slot, check->name, paths, error))
        return NULL;
    if (request->canary)
        return run_canary(slot, request, watch, error);

    pb_autofree CheckResult *result = run_on_list(slot, request, watch, error);

    if (result == NULL || (!result->skipped && is_worth_keeping(request, result) &&
                           !slot_save_cache(slot, check->name, paths, error)))
        return NULL;
    return g_steal_pointer(&result);
}
