#include "job/lane.h"

#include "base/error.h"
#include "base/site.h"
#include "base/text.h"
#include "git/mirror.h"
#include "job/change.h"
#include "job/outcome.h"
#include "preset/rules.h"
#include "receipt/history.h"
#include "receipt/receipt.h"
#include "task/task.h"

#include <string.h>

#define GIVEN_AS_FILE "The diff was too large for the prompt, and was given as a file."
#define SHOWN_SETUP_OUTPUT 200
#define KEPT_SETUP_OUTPUT 4000
#define LONGEST_PATH_LIST 2000

static Slot *
acquire(const Config *config, const RepoState *line, GError **error)
{
    if (line == NULL)
        return slot_acquire(config, NULL, SLOT_LANE, NULL, error);

    /* The URL is for other machines. The hub may have no way to log in to itself. */
    g_autofree char *mirror = site_is_runner() ? g_strdup(line->url) : mirror_path(line->repo);

    return slot_acquire(config, config_repo(config, line->repo), SLOT_LANE, mirror, error);
}

static gboolean
find_standing(const Bench *bench, const LaneOrder__Dependency *dependency,
              HistoryStanding *out_standing, GError **error)
{
    const RepoState *line = dependency->line;
    const gboolean is_here = g_str_equal(line->repo, bench->order->line->repo);
    g_autoptr(Slot) other = is_here ? NULL : acquire(bench->order->config, line, error);
    Slot *slot = is_here ? bench->slot : other;
    const char *folder = slot != NULL ? slot_repository(slot, line->tip, error) : NULL;

    return folder != NULL && history_standing_at(folder, line->tip, dependency->task->id,
                                                 dependency->task->commit, out_standing, error);
}

/*
 * The store says that they landed; git may know better. What was delivered is the user's to move.
 */
static gboolean
confirm_dependencies(const Bench *bench, LaneReport *report, GError **error)
{
    for (gsize i = 0; i < bench->order->n_dependencies && report->input == NULL; i++) {
        const LaneOrder__Dependency *dependency = bench->order->dependencies[i];
        HistoryStanding standing = STANDING_LANDED;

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
on_setup_tick(gpointer bench, const SandboxProgress *pulse)
{
    Activity activity = ACTIVITY__INIT;

    activity.doing = "preparing";
    bench_report(bench, &activity, pulse, FALSE, FALSE);
    return !bench_should_stop(bench);
}

char *
lane_attempt_ref(const char *task, const char *token)
{
    g_autofree char *refs = mirror_task_refs(MIRROR_ATTEMPTS, task);

    return g_strconcat(refs, token, NULL);
}

/* Once the gate has found the target broken too, repeats would only use up the whole queue. */
static Input *
outcome_of_failed_setup(const LaneOrder *order, const SandboxResult *setup)
{
    g_autofree char *evidence = text_tail(setup->tail, KEPT_SETUP_OUTPUT);
    g_autofree char *last_words = text_tail(setup->tail, SHOWN_SETUP_OUTPUT);
    g_autofree char *summary =
        g_strdup_printf("`setup` failed on the target (status %d)", setup->status);
    g_autofree char *quote = text_one_line(last_words, SHOWN_SETUP_OUTPUT);
    g_autofree char *reason = g_strconcat(summary, *quote != '\0' ? ": " : "", quote, NULL);

    if (order->line->health == REPO_STATE__HEALTH__BROKEN)
        return outcome_wait(INPUT__KIND__INTERRUPT, WAIT__BROKEN_CHECK, reason);
    return outcome_failure(FAILURE__CAUSE__HARNESS, summary, evidence);
}

static gboolean
prepare_tree(Bench *bench, LaneReport *report, GError **error)
{
    const LaneOrder *order = bench->order;
    const Task *task = order->task; /* A board turn has none. */
    const gboolean works = task != NULL && order->run->role == RUN__ROLE__WORK;
    const gboolean reviews = task != NULL && order->run->role == RUN__ROLE__REVIEW;
    g_autofree char *ref = works ? lane_attempt_ref(task->id, order->run->lease->token) : NULL;
    const SlotStart start = {
        .commit = reviews ? task->attempt->commit : order->start,
        .target = order->start,
        .skip_setup = !works,
        .rescue_ref = ref,
        .watch = { .out = bench_log, .tick = on_setup_tick, .data = bench },
    };
    SandboxResult setup = { 0 };

    if (!slot_reset(bench->slot, &start, &setup, error))
        return FALSE;
    if (bench_should_stop(bench))
        report->input = outcome_wait(INPUT__KIND__INTERRUPT, WAIT__NOTHING, "it was stopped");
    else if (setup.status != 0)
        report->input = outcome_of_failed_setup(order, &setup);
    return TRUE;
}

static char *
refuse_module_edits(const char *paths)
{
    g_autofree char *named = text_one_line(paths, LONGEST_PATH_LIST);

    return g_strdup_printf("a task cannot change a submodule's files, so these edits are kept "
                           "as " SLOT_MODULE_PATCH " in the attempt: %s",
                           named);
}

/* Saves the tree, whatever became of the call. */
static gboolean
save_work(const Bench *bench, Harvest *harvest, GError **error)
{
    const LaneOrder *order = bench->order;
    const Task *task = order->task;
    g_autofree char *ref = lane_attempt_ref(task->id, order->run->lease->token);
    g_autofree char *message = receipt_safe_line(text_or(task->brief->title, task->id));
    g_autofree char *commit = NULL;
    g_autoptr(GError) refusal = NULL;

    if (!slot_harvest(bench->slot, ref, message, &commit, &refusal)) {
        if (!error_is(refusal, ERROR_INVALID)) {
            g_propagate_error(error, g_steal_pointer(&refusal));
            return FALSE;
        }
        harvest->refusal = g_strdup(refusal->message);
    }
    if (commit == NULL)
        return TRUE;
    if (slot_module_edits(bench->slot) != NULL)
        harvest->refusal = refuse_module_edits(slot_module_edits(bench->slot));
    harvest->attempt = pb_new(attempt);
    pb_set(&harvest->attempt->onto, order->start);
    pb_set(&harvest->attempt->commit, commit);
    pb_set(&harvest->attempt->ref, ref);
    pb_set(&harvest->attempt->agent, order->run->agent);
    return change_find_strays(bench, harvest->attempt, &harvest->strays, error);
}

static Call *
refuse_as_too_large(const Bench *bench, gsize size)
{
    const Limits limits = bench_limits(bench);
    g_autofree char *most = g_format_size(bench->agent->diff_bytes);
    g_autofree char *this = g_format_size(size);
    Call *call = pb_new(call);

    call->cost_is_known = TRUE;
    ending_set(call, &limits, CALL__END__TOO_LARGE, "takes %s (`diff`), and this is %s", most,
               this);
    return call;
}

static gboolean
call_agent(Bench *bench, LaneReport *report, Harvest *harvest, GError **error)
{
    const LaneOrder *order = bench->order;
    g_auto(Change) change = { 0 };

    if (!change_read(bench, &change, error))
        return FALSE;

    g_autofree char *prompt = prompt_compose(order, bench->agent, &change);
    const gboolean overflows = order->run->role == RUN__ROLE__REVIEW && change.patch == NULL;
    const gboolean has_tools = agent_has_tools(bench->agent);

    if (has_tools)
        report->call = call_in_sandbox(bench, prompt, error);
    else
        report->call =
            overflows ? refuse_as_too_large(bench, change.size) : call_over_http(bench, prompt);

    const gboolean saved = order->run->role != RUN__ROLE__WORK ||
                           save_work(bench, harvest, report->call != NULL ? error : NULL);

    if (!saved || report->call == NULL)
        return FALSE;
    report->input = outcome_of_call(order, report->call, harvest,
                                    overflows && has_tools ? GIVEN_AS_FILE : NULL);
    return TRUE;
}

/* Each stage may settle the matter by filling in the report's input. */
static gboolean
do_run(Bench *bench, LaneReport *report, Harvest *harvest, GError **error)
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
    if (report->input == NULL && order->line != NULL && has_tools &&
        !prepare_tree(bench, report, error))
        return FALSE;
    return report->input != NULL || call_agent(bench, report, harvest, error);
}

static void
report_fault(const Bench *bench, LaneReport *report, const Harvest *harvest, const GError *error)
{
    g_assert(error != NULL);
    report->machine_is_unfit = error_is(error, ERROR_UNAVAILABLE);
    report->input = report->machine_is_unfit
                        ? outcome_wait(INPUT__KIND__INTERRUPT, WAIT__DISK, error->message)
                        : outcome_failure(FAILURE__CAUSE__HARNESS, error->message, error->message);
    report->input->attempt = pb_copy(harvest->attempt);
    if (report->call == NULL && bench->reported != NULL && bench->reported->called)
        report->call = pb_new(call); /* at an unknown cost */
}

static void
log_outcome(LogWriter *log, const Input *input)
{
    g_autofree char *line =
        input->review != NULL
            ? g_strdup_printf("\n── verdict: %s. %s\n",
                              pb_enum_name(review__verdict, input->review->verdict),
                              input->review->reason)
            : g_strdup_printf("\n── %s\n", text_or(input->reason, "answered"));

    logs_write(log, line, strlen(line));
}

/* It always reports: an error would lose what the run cost and where its work is. */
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
    g_auto(Harvest) harvest = { 0 };
    g_autoptr(GError) error = NULL;

    if (!do_run(&bench, report, &harvest, &error))
        report_fault(&bench, report, &harvest, error);
    log_outcome(log, report->input);
    g_clear_pointer(&bench.slot, slot_release);
    pb_free(bench.reported);
    return report;
}

const JobKind lane_job = {
    "lane",  PB_TYPE(lane_order), PB_TYPE(lane_report), PB_TYPE(lane_progress), PB_TYPE(lane_stop),
    run_lane
};
