#include "job/lane.h"

#include "base/error.h"
#include "base/text.h"
#include "git/command.h"
#include "git/glob.h"
#include "git/mirror.h"
#include "job/bench.h"
#include "job/outcome.h"
#include "job/prompt.h"
#include "preset/rules.h"
#include "receipt/history.h"
#include "receipt/patch.h"
#include "receipt/receipt.h"
#include "task/task.h"

#include <string.h>

#define MOST_STRAYS_NAMED 20
#define KEPT_SETUP_OUTPUT 4000

static Slot *
acquire(const Config *config, const Line *line, GError **error)
{
    return slot_acquire(config, line != NULL ? config_repo(config, line->repo) : NULL, SLOT_LANE,
                        line != NULL ? line->url : NULL, error);
}

static gboolean
find_standing(const Bench *bench, const LaneOrder__Dependency *dependency, Standing *out_standing,
              GError **error)
{
    const Line *line = dependency->line;
    const gboolean is_here = g_str_equal(line->repo, bench->order->line->repo);
    g_autoptr(Slot) other = is_here ? NULL : acquire(bench->order->config, line, error);
    Slot *slot = is_here ? bench->slot : other;
    const char *folder = slot != NULL ? slot_repository(slot, line->tip, error) : NULL;

    return folder != NULL && history_standing_at(folder, line->tip, dependency->task->id,
                                                 dependency->task->commit, out_standing, error);
}

/* The store says that they landed; git may know better. What was delivered is the user's to move.
 */
static gboolean
confirm_dependencies(const Bench *bench, LaneReport *report, GError **error)
{
    for (gsize i = 0; i < bench->order->n_dependencies && report->input == NULL; i++) {
        const LaneOrder__Dependency *dependency = bench->order->dependencies[i];
        Standing standing = STANDING_LANDED;

        if (dependency->task->state == TASK__STATE__LANDED && dependency->line != NULL &&
            config_repo(bench->order->config, dependency->line->repo) != NULL &&
            !find_standing(bench, dependency, &standing, error))
            return FALSE;
        if (standing == STANDING_LANDED)
            continue;

        g_autofree char *reason =
            g_strdup_printf("it comes after %s, which is %s", dependency->task->id,
                            history_standing_words(standing));

        report->input = outcome_wait(INPUT__KIND__ASK, WAIT__DEPENDENCY_GONE, reason);
        pb_set(&report->input->blocker, dependency->task->id);
    }
    return TRUE;
}

static gboolean
on_setup_tick(gpointer bench, const SandboxPulse *pulse)
{
    Activity activity = ACTIVITY__INIT;

    activity.doing = "preparing";
    bench_report(bench, &activity, pulse, FALSE, FALSE);
    return !bench_should_stop(bench);
}

static char *
attempt_ref(const Run *run)
{
    g_autofree char *task = text_file_name(run->task);

    return g_strconcat(MIRROR_ATTEMPTS, task, "/", run->lease->token, NULL);
}

static gboolean
prepare_tree(Bench *bench, LaneReport *report, GError **error)
{
    const LaneOrder *order = bench->order;
    const gboolean works = order->run->role == RUN__ROLE__WORK;
    g_autofree char *ref = works ? attempt_ref(order->run) : NULL;
    const SlotStart start = {
        .commit =
            order->run->role == RUN__ROLE__REVIEW ? order->task->attempt->commit : order->start,
        .target = order->start,
        .skip_setup = !works,
        .rescue_ref = ref,
        .watch = { .out = bench_log, .tick = on_setup_tick, .data = bench },
    };
    SandboxResult setup = { 0 };

    if (!slot_reset(bench->slot, &start, &setup, error))
        return FALSE;
    if (bench_should_stop(bench)) {
        report->input = outcome_wait(INPUT__KIND__INTERRUPT, WAIT__NOTHING, "it was stopped");
    } else if (setup.status != 0) {
        g_autofree char *summary =
            g_strdup_printf("`setup` failed on the target (status %d)", setup.status);
        g_autofree char *evidence = text_tail(setup.tail, KEPT_SETUP_OUTPUT);

        report->input = outcome_failure(FAILURE__CAUSE__HARNESS, summary, evidence);
    }
    return TRUE;
}

static GStrv
changed_paths(Slot *slot, const Attempt *attempt, GError **error)
{
    const char *folder = slot_repository(slot, attempt->commit, error);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    g_auto(ProcessResult) result = { 0 };

    if (folder == NULL ||
        !gitcmd_run(&(ProcessSpec){ .argv = ARGV("diff-tree", "-r", "-z", "--name-only",
                                                 attempt->onto, attempt->commit),
                                    .cwd = folder },
                    &result, error))
        return NULL;
    if (result.status != 0) {
        fail(error, ERROR_FAILED, "cannot list what %s changes: %s", attempt->commit, result.err);
        return NULL;
    }
    for (const char *path = result.out; path < result.out + result.out_size;
         path += strlen(path) + 1)
        g_strv_builder_add(paths, path);
    return g_strv_builder_end(paths);
}

/* The task's latest attempt, which is also left where an agent with tools can read it. */
static char *
fetch_patch(const Bench *bench, GError **error)
{
    const Attempt *attempt = bench->order->task->attempt;
    const char *folder = slot_repository(bench->slot, attempt->commit, error);
    g_autoptr(GBytes) patch =
        folder != NULL ? patch_of_attempt(folder, attempt, PATCH_TO_READ, error) : NULL;
    gsize size = 0;
    const char *data = patch != NULL ? g_bytes_get_data(patch, &size) : NULL;
    g_autofree char *text = g_utf8_make_valid(text_or(data, ""), (gssize)size);

    return patch != NULL && slot_put(bench->slot, BENCH_PATCH, text, error) ? g_steal_pointer(&text)
                                                                            : NULL;
}

static char *
write_prompt(const Bench *bench, gsize *out_unshown, GError **error)
{
    const Run__Role role = bench->order->run->role;
    const Attempt *attempt = bench->order->task != NULL ? bench->order->task->attempt : NULL;
    g_autofree char *patch = NULL;
    g_auto(GStrv) paths = NULL;
    Change change = { 0 };

    if (role == RUN__ROLE__REVIEW) {
        patch = fetch_patch(bench, error);
        change.paths = paths = patch != NULL ? changed_paths(bench->slot, attempt, error) : NULL;
        if (paths == NULL)
            return NULL;
    } else if (role == RUN__ROLE__WORK && attempt != NULL) {
        patch = fetch_patch(bench, NULL); /* It may be past its retention, and work can go on. */
    }
    if (patch != NULL) {
        const gboolean fits = strlen(patch) <= (gsize)bench->agent->diff_bytes;

        change.patch = fits ? patch : NULL;
        change.file_at = slot_file_at(bench->slot, BENCH_PATCH);
        *out_unshown = fits || role != RUN__ROLE__REVIEW ? 0 : strlen(patch);
    }
    return prompt_compose(bench->order, bench->agent, &change);
}

static gboolean
find_strays(const Bench *bench, const Attempt *attempt, char **out_strays, GError **error)
{
    const Brief *brief = bench->order->task->brief;
    g_auto(GStrv) paths = changed_paths(bench->slot, attempt, error);
    g_autoptr(GString) text = g_string_new("it changed paths outside its scope:");
    guint count = 0;

    for (char **path = paths; path != NULL && *path != NULL; path++)
        if (!glob_any_matches(brief->scope, brief->n_scope, *path) && count++ < MOST_STRAYS_NAMED)
            g_string_append_printf(text, "%s %s", count > 1 ? "," : "", *path);
    if (count > MOST_STRAYS_NAMED)
        g_string_append_printf(text, " and %u more", count - MOST_STRAYS_NAMED);
    *out_strays = count > 0 ? text_printable(text->str) : NULL;
    return paths != NULL;
}

/* Saves the tree, however the call ended. Without a call, only the attempt goes into the report. */
static gboolean
harvest(const Bench *bench, LaneReport *report, Attempt **out_attempt, GError **error)
{
    const LaneOrder *order = bench->order;
    g_autofree char *ref = attempt_ref(order->run);
    g_autofree char *message =
        receipt_safe_line(text_or(order->task->brief->title, order->task->id));
    g_autofree char *commit = NULL;
    g_autofree char *strays = NULL;
    g_autoptr(GError) refusal = NULL;

    if (!slot_harvest(bench->slot, ref, message, &commit, &refusal) &&
        !error_is(refusal, ERROR_INVALID)) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return FALSE;
    }
    if (commit != NULL) {
        Attempt *attempt = *out_attempt = pb_new(attempt);

        pb_set(&attempt->onto, order->start);
        pb_set(&attempt->commit, commit);
        pb_set(&attempt->ref, ref);
        pb_set(&attempt->agent, order->run->agent);
        if (order->task->brief->n_scope > 0 && !find_strays(bench, attempt, &strays, error))
            return FALSE;
    }
    if (report->call != NULL)
        report->input = outcome_of_call(
            order, report->call,
            &(Harvest){ *out_attempt, refusal != NULL ? refusal->message : NULL, strays }, NULL);
    return TRUE;
}

static Call *
refuse_as_too_large(const Bench *bench, const char *size)
{
    const Limits limits = bench_limits(bench);
    g_autofree char *most = g_format_size(bench->agent->diff_bytes);
    Call *call = pb_new(call);

    call->cost_is_known = TRUE;
    ending_set(call, &limits, CALL__END__TOO_LARGE, "takes %s (`diff`), and this is %s", most,
               size);
    return call;
}

static gboolean
call_agent(Bench *bench, LaneReport *report, Attempt **out_attempt, GError **error)
{
    gsize unshown = 0;
    g_autofree char *prompt = write_prompt(bench, &unshown, error);
    g_autofree char *size = g_format_size(unshown);
    g_autofree char *remark = g_strdup_printf(
        "The diff (%s) was too large for the prompt, and was given as a file.", size);

    if (prompt == NULL)
        return FALSE;
    if (agent_has_tools(bench->agent))
        report->call = call_in_sandbox(bench, prompt, error);
    else
        report->call =
            unshown > 0 ? refuse_as_too_large(bench, size) : call_over_http(bench, prompt);

    if (bench->order->task != NULL && bench->order->run->role == RUN__ROLE__WORK)
        return harvest(bench, report, out_attempt, report->call != NULL ? error : NULL) &&
               report->call != NULL;
    if (report->call != NULL)
        report->input =
            outcome_of_call(bench->order, report->call, &(Harvest){ 0 },
                            unshown > 0 && agent_has_tools(bench->agent) ? remark : NULL);
    return report->call != NULL;
}

/* Each stage may settle the matter by filling in the report's input. */
static gboolean
do_run(Bench *bench, LaneReport *report, Attempt **out_attempt, GError **error)
{
    const LaneOrder *order = bench->order;
    const gboolean has_tools = agent_has_tools(bench->agent);

    if (order->task != NULL || has_tools) {
        bench->slot = acquire(order->config, order->line, error);
        if (bench->slot == NULL)
            return FALSE;
    }
    if (!confirm_dependencies(bench, report, error))
        return FALSE;
    if (report->input == NULL && order->task != NULL && has_tools &&
        !prepare_tree(bench, report, error))
        return FALSE;
    return report->input != NULL || call_agent(bench, report, out_attempt, error);
}

static void
report_fault(const Bench *bench, LaneReport *report, const GError *error)
{
    report->machine_is_unfit = error_is(error, ERROR_UNAVAILABLE);
    report->input = report->machine_is_unfit
                        ? outcome_wait(INPUT__KIND__INTERRUPT, WAIT__DISK, error->message)
                        : outcome_failure(FAILURE__CAUSE__HARNESS, error->message, error->message);
    if (report->call == NULL && bench->reported != NULL && bench->reported->called)
        report->call = pb_new(call); /* at an unknown cost */
}

static gpointer
run_lane(gconstpointer request, GError **unused G_GNUC_UNUSED)
{
    const LaneOrder *order = request;
    const Run *run = order->run;
    g_autofree char *heading =
        g_strdup_printf("%s by %s (%s)", pb_enum_name(run__role, run->role), run->agent, run->id);
    g_autoptr(LogWriter) log = logs_open(LOGS_TASK, text_or(run->task, run->id), heading);
    Bench bench = { order, config_agent(order->config, run->agent), .log = log };
    LaneReport *report = pb_new(lane_report);
    pb_autofree Attempt *attempt = NULL;
    g_autoptr(GError) error = NULL;

    if (!do_run(&bench, report, &attempt, &error)) {
        report_fault(&bench, report, error);
        report->input->attempt = pb_copy(attempt);
    }

    const Review *review = report->input->review;
    g_autofree char *ending =
        g_strdup_printf("\n── %s%s\n", review != NULL ? "verdict: " : "",
                        review != NULL ? pb_enum_name(review__verdict, review->verdict)
                                       : text_or(report->input->reason, "answered"));

    logs_write(log, ending, strlen(ending));
    g_clear_pointer(&bench.slot, slot_release);
    pb_free(bench.reported);
    return report;
}

const JobKind lane_job = {
    "lane",  PB_TYPE(lane_order), PB_TYPE(lane_report), PB_TYPE(lane_progress), PB_TYPE(lane_stop),
    run_lane
};
