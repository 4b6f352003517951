/* Calls a `command` agent or a preset's CLI in the sandbox, and watches it. */
#include "job/context.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/list.h"
#include "base/pb.h"
#include "base/text.h"
#include "job/answer.h"
#include "job/ending.h"
#include "job/keys.h"
#include "job/model_hosts.h"

/* An agent that declares a wait pauses its timeout, for at most this many times the timeout. */
#define MOST_TIMEOUTS_WAITED 10

typedef struct {
    LaneContext *lane;
    Limits limits;
    Transcript *transcript;
    Timers timers;
    gint64 elapsed_ms, waited_ms;
    guint64 output_bytes;
    Cutoff cutoff;
} CallMonitor;

static void
on_output(gpointer data, const char *bytes, gsize size)
{
    transcript_read(((CallMonitor *)data)->transcript, bytes, size);
}

static void
on_stderr(gpointer data, const char *bytes, gsize size)
{
    transcript_read_plain(((CallMonitor *)data)->transcript, bytes, size);
}

static void
advance_timers(CallMonitor *monitor, const SandboxProgress *sandbox)
{
    const Activity *activity = monitor->transcript->activity;
    const gint64 passed_ms = sandbox->elapsed_ms - monitor->elapsed_ms;
    const gboolean waits = !text_is_empty(activity->waiting_for) &&
                           monitor->waited_ms < MOST_TIMEOUTS_WAITED * monitor->limits.timeout_ms;
    Timers *timers = &monitor->timers;

    *(waits ? &monitor->waited_ms : &timers->working_ms) += passed_ms;
    timers->silent_ms =
        activity->output_bytes == monitor->output_bytes ? timers->silent_ms + passed_ms : 0;
    timers->ended_ms = monitor->transcript->ended ? timers->ended_ms + passed_ms : 0;
    monitor->elapsed_ms = sandbox->elapsed_ms;
    monitor->output_bytes = activity->output_bytes;
}

static void
report(const CallMonitor *monitor, const SandboxProgress *sandbox)
{
    const Transcript *transcript = monitor->transcript;
    const char *command = monitor->lane->agent->command;
    Activity activity = *transcript->activity;
    g_autofree char *line = command != NULL ? transcript_last_line(transcript) : NULL;

    activity.doing =
        (char *)(line != NULL ? text_or(line, "running") : text_or(activity.doing, "starting"));
    activity.reports_progress = command == NULL;
    context_report(monitor->lane, &activity, sandbox, TRUE, transcript->answered);
}

static gboolean
on_tick(gpointer data, const SandboxProgress *sandbox)
{
    CallMonitor *monitor = data;

    advance_timers(monitor, sandbox);
    report(monitor, sandbox);
    monitor->cutoff = context_should_stop(monitor->lane)
                          ? CUTOFF_ASKED
                          : ending_cutoff(&monitor->limits, monitor->transcript, &monitor->timers);
    return monitor->cutoff == CUTOFF_NONE;
}

static gboolean
is_read_only(const LaneContext *lane)
{
    return lane->order->run->role != RUN__ROLE__WORK;
}

static void
add_all(GStrvBuilder *builder, char *const *words, gsize count)
{
    for (gsize i = 0; i < count; i++)
        g_strv_builder_add(builder, words[i]);
}

static GStrv
preset_argv(const Preset *preset, const char *program, const Limits *limits, gboolean read_only,
            const GPtrArray *more)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    const AgentConfig *agent = limits->agent;
    char cap[G_ASCII_DTOSTR_BUF_SIZE];

    g_strv_builder_add(argv, program);
    g_strv_builder_addv(argv, (const char **)preset->common);
    g_strv_builder_addv(argv, (const char **)(read_only ? preset->read_only : preset->worker));
    if (agent->model != NULL)
        g_strv_builder_add_many(argv, "--model", agent->model, NULL);
    if (preset->cap_option != NULL && limits->cap_usd > 0)
        g_strv_builder_add_many(argv, preset->cap_option,
                                g_ascii_formatd(cap, sizeof cap, "%.6f", limits->cap_usd), NULL);
    if (more != NULL)
        add_all(argv, (char **)more->pdata, more->len);
    add_all(argv, agent->args, agent->n_args);
    return g_strv_builder_end(argv);
}

static void
add_variable(GStrvBuilder *env, const char *name, const char *value)
{
    g_autofree char *setting = g_strdup_printf("NIGHTSHIFT_%s=%s", name, value);

    g_strv_builder_add(env, setting);
}

static GStrv
environment(const LaneContext *lane, const Preset *preset, const Login *login)
{
    g_autoptr(GStrvBuilder) env = g_strv_builder_new();
    const Run *run = lane->order->run;
    const Task *task = lane->order->task;
    const guint attempt = task != NULL ? task->attempts + (run->role == RUN__ROLE__RESEARCH) : 1;
    g_autofree char *number = g_strdup_printf("%u", MAX(attempt, 1));

    add_variable(env, "TASK", run->task);
    add_variable(env, "ROLE", pb_enum_name(run__role, run->role));
    add_variable(env, "ATTEMPT", number);
    add_variable(env, "BATON", slot_file_at(lane->slot, EXCHANGE_BATON));
    add_variable(env, "RESULT", slot_file_at(lane->slot, EXCHANGE_RESULT));
    if (task == NULL)
        add_variable(env, "INPUT", slot_file_at(lane->slot, EXCHANGE_INPUT));
    add_all(env, lane->agent->env, lane->agent->n_env);
    if (preset != NULL) {
        g_strv_builder_addv(env, (const char **)preset->settings);
        if (is_read_only(lane))
            g_strv_builder_addv(env, (const char **)preset->read_only_settings);
        g_strv_builder_addv(env, (const char **)login->env);
    }
    return g_strv_builder_end(env);
}

static gboolean
lay_out_files(const LaneContext *lane, GError **error)
{
    const LaneOrder *order = lane->order;

    return slot_put(lane->slot, EXCHANGE_RESULT, NULL, error) &&
           slot_put(lane->slot, EXCHANGE_BATON, order->baton, error) &&
           (order->task != NULL || slot_put(lane->slot, EXCHANGE_INPUT, order->run->input, error));
}

/* The change under review must not choose its reviewer's server, tools or hooks. */
static gboolean
remove_hooks(const LaneContext *lane, const Preset *preset, GError **error)
{
    SandboxResult result;

    if (preset->hooks == NULL || !is_read_only(lane) || lane->order->task == NULL)
        return TRUE;
    if (!slot_run(lane->slot,
                  &(SandboxSpec){ .command = "rm -rf -- \"$@\"", .argv = preset->hooks }, &result,
                  error))
        return FALSE;
    return result.status == 0 ||
           fail(error, ERROR_FAILED, "cannot set aside the repository's settings for %s",
                preset->name);
}

/*
 * Some CLIs rewrite the repository's settings whenever they start. That is no part of the work, and
 * would make every task wait for approval. If it cannot be undone, the task does wait.
 */
static void
undo_stamps(const LaneContext *lane, const Preset *preset)
{
    static const char script[] = {
#include "job/unstamp.sh.inc"
    };
    SandboxResult result;

    if (preset->stamped == NULL || lane->order->run->role != RUN__ROLE__WORK)
        return;
    for (const char *const *path = preset->stamped; *path != NULL; path++)
        if (slot_has(lane->slot, *path))
            slot_run(
                lane->slot,
                &(SandboxSpec){ .command = script,
                                .argv = (const char *const[]){ lane->order->start, *path, NULL },
                                .timeout_ms = MINUTE_MS },
                &result, NULL);
}

static Call *
run_and_classify(CallMonitor *monitor, SandboxSpec spec, GError **error)
{
    LaneContext *lane = monitor->lane;
    g_autoptr(Transcript) transcript =
        transcript_new(dialect_of(lane->agent->preset), context_log, lane);
    g_auto(GStrv) hosts = lane->agent->preset != NULL ? model_hosts_find(lane->agent, &spec) : NULL;
    SandboxResult result;

    monitor->transcript = transcript;
    spec.read_only = is_read_only(lane) && lane->order->task != NULL;
    spec.needs_network = lane->agent->needs_network;
    spec.network.for_agent = TRUE;
    spec.network.model_hosts = (const char *const *)hosts;
    spec.services_of = lane->order->run->role == RUN__ROLE__WORK ? slot_repo(lane->slot) : NULL;
    spec.watch = (SandboxWatch){ on_output, on_stderr, on_tick, monitor };
    if (!lay_out_files(lane, error))
        return NULL;
    report(monitor, NULL);
    if (!slot_run(lane->slot, &spec, &result, error))
        return NULL;
    if (result.end == SANDBOX_NO_SERVICE) {
        g_autofree char *reason = sandbox_explain_no_service(&result);

        lane->no_service = g_memdup2(&result, sizeof result);
        fail(error, ERROR_FAILED, "%s", reason);
        return NULL;
    }
    transcript_finish(transcript);
    return ending_classify(&monitor->limits, transcript,
                           result.end == SANDBOX_EXITED ? CUTOFF_NONE : monitor->cutoff,
                           result.status, clock_now());
}

/* A script may quote its figure. What is no figure at all leaves the cost unknown, and not $0. */
static void
charge_stated_cost(const CallMonitor *monitor, Call *call, const json_t *answer)
{
    const json_t *stated = json_object_get(answer, "cost_usd");
    g_autoptr(json_t) unquoted = json_loads(field_text(answer, "cost_usd"), JSON_DECODE_ANY, NULL);
    g_autoptr(json_t) figure = json_pack("{sO}", "usd", unquoted != NULL ? unquoted : stated);

    if (json_is_null(stated))
        return;
    call->cost_is_known = json_is_number(field(figure, "usd"));
    if (call->cost_is_known)
        ending_charge(call, &monitor->limits, &(Usage){ .usd = field_number(figure, "usd") },
                      FALSE);
    else
        pb_set(&call->flaw, "its `cost_usd` is not a number");
}

/*
 * A command's answer is read only from its result file, since its output may quote untrusted text.
 */
static void
read_result(Call *call, const CallMonitor *monitor)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = NULL;
    g_autoptr(json_t) answer = NULL;

    if (slot_take(monitor->lane->slot, EXCHANGE_RESULT, ANSWER_MOST_BYTES, &bytes, &error) &&
        bytes != NULL && g_bytes_get_size(bytes) > 0) {
        answer = answer_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), &error);
        if (monitor->lane->order->task == NULL)
            pb_set(&call->words, g_bytes_get_data(bytes, NULL));
        else if (answer == NULL)
            answer = answer_salvage(g_bytes_get_data(bytes, NULL));
    }
    if (error != NULL) {
        pb_set(&call->flaw, error->message);
        call->cost_is_known = FALSE;
    }
    if (answer == NULL)
        return;

    g_autofree char *line = json_line(answer);

    pb_set(&call->answer, line);
    if (json_object_get(answer, "cost_usd") != NULL)
        charge_stated_cost(monitor, call, answer);
}

static Call *
call_command(CallMonitor *monitor, const char *prompt, GError **error)
{
    g_auto(GStrv) env = environment(monitor->lane, NULL, NULL);
    Call *call = run_and_classify(monitor,
                                  (SandboxSpec){ .command = monitor->lane->agent->command,
                                                 .input = prompt,
                                                 .env = (const char *const *)env },
                                  error);

    if (call != NULL)
        read_result(call, monitor);
    return call;
}

/* Those that stay outside the sandbox count too, since a server may quote a key. */
static void
add_login_keys(Slot *slot, const Login *login)
{
    g_autoptr(GPtrArray) secrets = keys_find_secrets(login);

    FOR_EACH (char, secret, secrets)
        slot_add_key(slot, secret);
}

static void
add_variable_keys(Slot *slot, const AgentConfig *agent)
{
    for (gsize i = 0; i < agent->n_env; i++)
        slot_add_key(slot, g_getenv(agent->env[i]));
}

void
call_add_keys(Slot *slot, const AgentConfig *agent)
{
    const Preset *preset = preset_named(agent->preset);
    g_autoptr(Login) login = preset != NULL ? login_gather(preset, NULL) : login_new();

    add_variable_keys(slot, agent);
    add_login_keys(slot, login);
}

static Call *
call_preset(CallMonitor *monitor, const Preset *preset, const char *prompt, GError **error)
{
    LaneContext *lane = monitor->lane;
    g_autofree char *program = preset_find_program(lane->agent);

    if (program == NULL) {
        Call *call = pb_new(call);

        call->wait = WAIT__LOGIN;
        call->cost_is_known = TRUE;
        ending_set(call, &monitor->limits, CALL__END__UNAVAILABLE,
                   "cannot be used: there is no program '%s' (npm install -g %s)",
                   text_or(lane->agent->program, preset->name), preset->package);
        return call;
    }

    g_autofree const char **names = text_vector(lane->agent->env, lane->agent->n_env);
    g_autoptr(Login) login = login_gather(preset, names);
    g_autoptr(ModelRoutes) routes = sandbox_routes_new(lane->order->config, error);

    if (routes == NULL || !remove_hooks(lane, preset, error))
        return NULL;
    add_login_keys(lane->slot, login);
    keys_hide(preset, login, routes);

    g_auto(GStrv) argv =
        preset_argv(preset, program, &monitor->limits, is_read_only(lane), login->arguments);
    g_auto(GStrv) env = environment(lane, preset, login);
    Call *call = run_and_classify(monitor,
                                  (SandboxSpec){ .argv = (const char *const *)argv,
                                                 .input = prompt,
                                                 .env = (const char *const *)env,
                                                 .home_files = (SandboxFile *)login->files->data,
                                                 .network.routes = routes },
                                  error);
    g_auto(GStrv) renew_argv = preset_argv(preset, program, &monitor->limits, TRUE, NULL);

    if (call == NULL)
        return NULL;
    undo_stamps(lane, preset);
    answer_take_from_words(call);
    if (call->wait == WAIT__LOGIN && login_renew(preset, login, (const char *const *)renew_argv)) {
        call->wait = WAIT__NOTHING;
        ending_set(call, &monitor->limits, CALL__END__STOPPED, "had its login renewed");
    }
    return call;
}

Call *
call_in_sandbox(LaneContext *lane, const char *prompt, GError **error)
{
    const Preset *preset = preset_named(lane->agent->preset);
    CallMonitor monitor = { lane, context_limits(lane) };

    add_variable_keys(lane->slot, lane->agent);
    return preset != NULL ? call_preset(&monitor, preset, prompt, error)
                          : call_command(&monitor, prompt, error);
}
