/*
 * One run, from start to finish, in a worker process: acquire a slot, confirm the task's
 * dependencies in git, reset the tree and run `setup`, call the agent, and save what it changed.
 *
 * The job never touches the store. It gets a LaneOrder and always returns a LaneReport, even after
 * an error, because the report carries the run's cost and the ref of its saved work.
 */
#include "job/lane.h"

#include "base/error.h"
#include "base/site.h"
#include "base/text.h"
#include "git/command.h"
#include "git/mirror.h"
#include "job/diff.h"
#include "job/model_hosts.h"
#include "job/outcome.h"
#include "preset/rules.h"
#include "receipt/history.h"
#include "receipt/receipt.h"
#include "slot/hosts.h"
#include "task/task.h"

#include <string.h>

#define GIVEN_AS_FILE "The diff was too large for the prompt, and was given as a file."
#define SHOWN_SETUP_OUTPUT 200
#define KEPT_SETUP_OUTPUT 4000
#define LONGEST_PATH_LIST 2000

static Slot *
acquire(const Config *config, const RepoState *repo_state, GError **error)
{
    if (repo_state == NULL)
        return slot_acquire(config, NULL, SLOT_LANE, NULL, error);

    /* Remote runners fetch by URL. The hub uses the path, as it may be unable to ssh to itself. */
    g_autofree char *mirror =
        site_is_runner() ? g_strdup(repo_state->url) : mirror_path(repo_state->repo);

    return slot_acquire(config, config_repo(config, repo_state->repo), SLOT_LANE, mirror, error);
}

static gboolean
find_standing(const LaneContext *lane, const LaneOrder__Dependency *dependency,
              HistoryStanding *out_standing, GError **error)
{
    const RepoState *repo_state = dependency->repo_state;
    const gboolean is_here = g_str_equal(repo_state->repo, lane->order->repo_state->repo);
    g_autoptr(Slot) other = is_here ? NULL : acquire(lane->order->config, repo_state, error);
    Slot *slot = is_here ? lane->slot : other;
    const char *folder = slot != NULL ? slot_repository(slot, repo_state->tip, error) : NULL;

    return folder != NULL && history_standing_at(folder, repo_state->tip, dependency->task->id,
                                                 dependency->task->commit, out_standing, error);
}

/*
 * Checks in git that each landed dependency is still on the target. Delivered ones are not checked,
 * since the user may move or delete those branches.
 */
static gboolean
confirm_dependencies(const LaneContext *lane, LaneReport *report, GError **error)
{
    for (gsize i = 0; i < lane->order->n_dependencies && report->input == NULL; i++) {
        const LaneOrder__Dependency *dependency = lane->order->dependencies[i];
        HistoryStanding standing = STANDING_LANDED;

        if (dependency->task->state == TASK__STATE__LANDED && dependency->repo_state != NULL &&
            config_repo(lane->order->config, dependency->repo_state->repo) != NULL &&
            !find_standing(lane, dependency, &standing, error))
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
on_setup_tick(gpointer lane, const SandboxProgress *sandbox)
{
    Activity activity = ACTIVITY__INIT;

    activity.doing = "preparing";
    context_report(lane, &activity, sandbox, FALSE, FALSE);
    return !context_should_stop(lane);
}

char *
lane_attempt_ref(const char *task, const char *token)
{
    g_autofree char *refs = mirror_task_refs(MIRROR_ATTEMPTS, task);

    return g_strconcat(refs, token, NULL);
}

/*
 * For a run that could not begin. If the gate has also found the target broken, the task waits for
 * the repair. Otherwise each queued task would fail in turn for the same reason.
 */
static Input *
outcome_of_broken_target(const LaneOrder *order, const char *summary, const char *reason,
                         const SandboxResult *ended)
{
    g_autofree char *evidence = text_tail(ended->tail, KEPT_SETUP_OUTPUT);

    if (order->repo_state->health == REPO_STATE__HEALTH__BROKEN)
        return outcome_wait(INPUT__KIND__INTERRUPT, WAIT__BROKEN_CHECK, reason);
    return outcome_failure(FAILURE__CAUSE__HARNESS, summary, evidence);
}

static Input *
outcome_of_failed_setup(const LaneOrder *order, const SandboxResult *setup)
{
    g_autofree char *last_words = text_tail(setup->tail, SHOWN_SETUP_OUTPUT);
    g_autofree char *summary =
        g_strdup_printf("`setup` failed on the target (status %d)", setup->status);
    g_autofree char *quote = text_one_line(last_words, SHOWN_SETUP_OUTPUT);
    g_autofree char *reason = g_strconcat(summary, *quote != '\0' ? ": " : "", quote, NULL);

    return outcome_of_broken_target(order, summary, reason, setup);
}

static gboolean
prepare_tree(LaneContext *lane, LaneReport *report, GError **error)
{
    const LaneOrder *order = lane->order;
    const Task *task = order->task; /* A board turn has none. */
    const gboolean works = task != NULL && order->run->role == RUN__ROLE__WORK;
    /* A claim that nothing needs to change has no attempt, and is reviewed on the target's tree. */
    const Attempt *reviewed =
        task != NULL && order->run->role == RUN__ROLE__REVIEW ? task->attempt : NULL;
    g_autofree char *ref = works ? lane_attempt_ref(task->id, order->run->lease->token) : NULL;
    const SlotStart start = {
        .commit = reviewed != NULL ? reviewed->commit : order->start,
        .target = order->start,
        .skip_setup = !works,
        .rescue_ref = ref,
        .watch = { .out = context_log, .tick = on_setup_tick, .data = lane },
    };
    SandboxResult setup = { 0 };

    if (site_is_runner())
        hosts_import(order->repo_state);
    /* The run that died may have been any agent's, and its keys are written down nowhere. */
    if (slot_needs_rescue(lane->slot))
        for (gsize i = 0; i < order->config->n_agents; i++)
            call_add_keys(lane->slot, order->config->agents[i]);
    if (!slot_reset(lane->slot, &start, &setup, error))
        return FALSE;
    if (context_should_stop(lane))
        report->input = outcome_wait(INPUT__KIND__INTERRUPT, WAIT__NOTHING, "it was stopped");
    else if (setup.status != 0)
        report->input = outcome_of_failed_setup(order, &setup);
    return TRUE;
}

/* Saves the tree, whatever became of the call. */
static gboolean
save_work(const LaneContext *lane, SavedWork *work, GError **error)
{
    const LaneOrder *order = lane->order;
    const Task *task = order->task;
    g_autofree char *ref = lane_attempt_ref(task->id, order->run->lease->token);
    g_autofree char *message = receipt_safe_line(text_or(task->brief->title, task->id));
    g_autofree char *commit = NULL;
    g_autoptr(GError) refusal = NULL;

    if (!slot_harvest(lane->slot, ref, message, &commit, &refusal)) {
        if (!error_is(refusal, ERROR_INVALID)) {
            g_propagate_error(error, g_steal_pointer(&refusal));
            return FALSE;
        }
        text_set(&work->refusal, refusal->message);
    }
    work->left_out = g_strdup(slot_left_out(lane->slot));
    if (work->refusal == NULL && slot_leaks(lane->slot) != NULL)
        work->refusal = g_strconcat("it wrote a secret from its environment or its login into ",
                                    slot_leaks(lane->slot), NULL);
    if (work->refusal == NULL && slot_refused(lane->slot) != NULL)
        work->refusal =
            g_strconcat("these changes cannot be stored: ", slot_refused(lane->slot), NULL);
    if (commit == NULL)
        return TRUE;
    if (work->refusal == NULL && slot_module_edits(lane->slot) != NULL) {
        g_autofree char *paths = text_one_line(slot_module_edits(lane->slot), LONGEST_PATH_LIST);

        work->refusal = g_strdup_printf("a task cannot change a submodule's files, so these edits "
                                        "are kept as " SLOT_MODULE_PATCH " in the attempt: %s",
                                        paths);
    }
    work->attempt = pb_new(attempt);
    pb_set(&work->attempt->onto, order->start);
    pb_set(&work->attempt->commit, commit);
    pb_set(&work->attempt->ref, ref);
    pb_set(&work->attempt->agent, order->run->agent);
    pb_set(&work->attempt->filters, slot_filters(lane->slot));
    return diff_find_out_of_scope(lane, work->attempt, &work->out_of_scope, error);
}

static Call *
refuse_as_too_large(const LaneContext *lane, gsize size)
{
    const Limits limits = context_limits(lane);
    g_autofree char *most = g_format_size(lane->agent->diff_bytes);
    g_autofree char *this = g_format_size(size);
    Call *call = pb_new(call);

    call->cost_is_known = TRUE;
    ending_set(call, &limits, CALL__END__TOO_LARGE, "takes %s (`diff`), and this is %s", most,
               this);
    return call;
}

static gboolean
call_agent(LaneContext *lane, LaneReport *report, SavedWork *work, GError **error)
{
    const LaneOrder *order = lane->order;
    g_auto(AttemptDiff) diff = { 0 };

    if (!diff_read(lane, &diff, error))
        return FALSE;

    g_autofree char *prompt = prompt_compose(order, lane->agent, &diff);
    const gboolean overflows =
        order->run->role == RUN__ROLE__REVIEW && diff.size > 0 && diff.patch == NULL;
    const gboolean has_tools = agent_has_tools(lane->agent);

    if (has_tools)
        report->call = call_in_sandbox(lane, prompt, error);
    else
        report->call =
            overflows ? refuse_as_too_large(lane, diff.size) : call_over_http(lane, prompt);

    const gboolean saved = order->run->role != RUN__ROLE__WORK ||
                           save_work(lane, work, report->call != NULL ? error : NULL);

    if (!saved || report->call == NULL)
        return FALSE;
    report->input =
        outcome_of_call(order, report->call, work, overflows && has_tools ? GIVEN_AS_FILE : NULL);
    return TRUE;
}

/* A stage ends the run early by setting `report->input`. */
static gboolean
do_run(LaneContext *lane, LaneReport *report, SavedWork *work, GError **error)
{
    const LaneOrder *order = lane->order;
    const gboolean has_tools = agent_has_tools(lane->agent);

    if (order->task != NULL || has_tools) {
        lane->slot = acquire(order->config, order->repo_state, error);
        if (lane->slot == NULL)
            return FALSE;
    }
    if (!confirm_dependencies(lane, report, error))
        return FALSE;
    if (report->input == NULL && order->repo_state != NULL && has_tools &&
        !prepare_tree(lane, report, error))
        return FALSE;
    return report->input != NULL || call_agent(lane, report, work, error);
}

static void
report_fault(const LaneContext *lane, LaneReport *report, const SavedWork *work,
             const GError *error)
{
    g_assert(error != NULL);
    if (lane->no_service != NULL) {
        report->input =
            outcome_of_broken_target(lane->order, error->message, error->message, lane->no_service);
        return;
    }
    report->machine_is_unfit = error_is(error, ERROR_UNAVAILABLE);
    report->input =
        report->machine_is_unfit
            ? outcome_wait(INPUT__KIND__INTERRUPT,
                           gitcmd_tells_of_outage(error->message) ? WAIT__FETCH : WAIT__DISK,
                           error->message)
            : outcome_failure(FAILURE__CAUSE__HARNESS, error->message, error->message);
    report->input->attempt = pb_copy(work->attempt);
    if (report->call == NULL && lane->reported != NULL && lane->reported->called)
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
    g_autoptr(GString) unlogged = g_string_new(NULL);
    LaneContext lane = { order, config_agent(order->config, run->agent), .log = log,
                         .unlogged = unlogged };
    LaneReport *report = pb_new(lane_report);
    g_auto(SavedWork) work = { 0 };
    g_autoptr(GError) error = NULL;

    if (!do_run(&lane, report, &work, &error))
        report_fault(&lane, report, &work, error);
    context_log(&lane, "", 0);
    slot_mask_message(lane.slot, report);
    log_outcome(log, report->input);
    report->hosts =
        lane.slot != NULL ? model_hosts_drop_optional(slot_take_visits(lane.slot)) : NULL;
    g_clear_pointer(&lane.slot, slot_release);
    pb_free(lane.reported);
    g_free(lane.no_service);
    return report;
}

const JobKind lane_job = {
    "lane",  PB_TYPE(lane_order), PB_TYPE(lane_report), PB_TYPE(lane_progress), PB_TYPE(lane_stop),
    run_lane
};
