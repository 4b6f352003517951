/* Calls a `command` agent or a preset's CLI in the sandbox, and watches it. */
#include "job/bench.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/pb.h"
#include "base/text.h"
#include "job/answer.h"
#include "job/ending.h"
#include "job/login.h"

/* An agent's own word that it is waiting stops its clock for at most this many timeouts. */
#define MOST_TIMEOUTS_WAITED 10

typedef struct {
    Bench *bench;
    Limits limits;
    Transcript *transcript;
    Timers timers;
    gint64 elapsed_ms, waited_ms;
    guint64 output_bytes;
    Cutoff cutoff;
} Watch;

static void
on_output(gpointer data, const char *bytes, gsize size)
{
    transcript_read(((Watch *)data)->transcript, bytes, size);
}

static void
on_complaint(gpointer data, const char *bytes, gsize size)
{
    transcript_read_plain(((Watch *)data)->transcript, bytes, size);
}

static void
advance_timers(Watch *watch, const SandboxProgress *pulse)
{
    const Activity *activity = watch->transcript->activity;
    const gint64 passed_ms = pulse->elapsed_ms - watch->elapsed_ms;
    const gboolean waits = !text_is_empty(activity->waiting_for) &&
                           watch->waited_ms < MOST_TIMEOUTS_WAITED * watch->limits.timeout_ms;
    Timers *timers = &watch->timers;

    *(waits ? &watch->waited_ms : &timers->working_ms) += passed_ms;
    timers->silent_ms =
        activity->output_bytes == watch->output_bytes ? timers->silent_ms + passed_ms : 0;
    timers->ended_ms = watch->transcript->ended ? timers->ended_ms + passed_ms : 0;
    watch->elapsed_ms = pulse->elapsed_ms;
    watch->output_bytes = activity->output_bytes;
}

static void
report(const Watch *watch, const SandboxProgress *pulse)
{
    const Transcript *transcript = watch->transcript;
    const char *command = watch->bench->agent->command;
    Activity activity = *transcript->activity;
    g_autofree char *line = command != NULL ? transcript_last_line(transcript) : NULL;

    activity.doing =
        (char *)(line != NULL ? text_or(line, "running") : text_or(activity.doing, "starting"));
    activity.reports_progress = command == NULL;
    bench_report(watch->bench, &activity, pulse, TRUE, transcript->answered);
}

static gboolean
on_tick(gpointer data, const SandboxProgress *pulse)
{
    Watch *watch = data;

    advance_timers(watch, pulse);
    report(watch, pulse);
    watch->cutoff = bench_should_stop(watch->bench)
                        ? CUTOFF_ASKED
                        : ending_cutoff(&watch->limits, watch->transcript, &watch->timers);
    return watch->cutoff == CUTOFF_NONE;
}

static gboolean
is_judge(const Bench *bench)
{
    return bench->order->run->role != RUN__ROLE__WORK;
}

static void
add_all(GStrvBuilder *builder, char *const *words, gsize count)
{
    for (gsize i = 0; i < count; i++)
        g_strv_builder_add(builder, words[i]);
}

static GStrv
preset_argv(const Preset *preset, const char *program, const Limits *limits, gboolean judges)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    const AgentConfig *agent = limits->agent;
    char cap[G_ASCII_DTOSTR_BUF_SIZE];

    g_strv_builder_add(argv, program);
    g_strv_builder_addv(argv, (const char **)preset->common);
    g_strv_builder_addv(argv, (const char **)(judges ? preset->judge : preset->worker));
    if (agent->model != NULL)
        g_strv_builder_add_many(argv, "--model", agent->model, NULL);
    if (preset->cap_option != NULL && limits->cap_usd > 0)
        g_strv_builder_add_many(argv, preset->cap_option,
                                g_ascii_formatd(cap, sizeof cap, "%.6f", limits->cap_usd), NULL);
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
environment(const Bench *bench, const Preset *preset, const Login *login)
{
    g_autoptr(GStrvBuilder) env = g_strv_builder_new();
    const Run *run = bench->order->run;
    const Task *task = bench->order->task;
    const guint attempt = task != NULL ? task->attempts + (run->role == RUN__ROLE__RESEARCH) : 1;
    g_autofree char *number = g_strdup_printf("%u", MAX(attempt, 1));

    add_variable(env, "TASK", run->task);
    add_variable(env, "ROLE", pb_enum_name(run__role, run->role));
    add_variable(env, "ATTEMPT", number);
    add_variable(env, "BATON", slot_file_at(bench->slot, BENCH_BATON));
    add_variable(env, "RESULT", slot_file_at(bench->slot, BENCH_RESULT));
    if (task == NULL)
        add_variable(env, "INPUT", slot_file_at(bench->slot, BENCH_INPUT));
    add_all(env, bench->agent->env, bench->agent->n_env);
    if (preset != NULL) {
        g_strv_builder_addv(env, (const char **)preset->settings);
        if (is_judge(bench))
            g_strv_builder_addv(env, (const char **)preset->judge_settings);
        add_all(env, (char **)login->variables->pdata, login->variables->len);
    }
    return g_strv_builder_end(env);
}

static gboolean
lay_out_files(const Bench *bench, GError **error)
{
    const LaneOrder *order = bench->order;

    return slot_put(bench->slot, BENCH_RESULT, NULL, error) &&
           slot_put(bench->slot, BENCH_BATON, order->baton, error) &&
           (order->task != NULL || slot_put(bench->slot, BENCH_INPUT, order->run->input, error));
}

/* The change under review must not choose its reviewer's server, tools or hooks. */
static gboolean
remove_hooks(const Bench *bench, const Preset *preset, GError **error)
{
    SandboxResult result;

    if (preset->hooks == NULL || !is_judge(bench) || bench->order->task == NULL)
        return TRUE;
    if (!slot_run(bench->slot,
                  &(SandboxSpec){ .command = "rm -rf -- \"$@\"", .argv = preset->hooks }, &result,
                  error))
        return FALSE;
    return result.status == 0 ||
           fail(error, ERROR_FAILED, "cannot set aside the repository's settings for %s",
                preset->name);
}

static Call *
run_and_judge(Watch *watch, SandboxSpec spec, GError **error)
{
    Bench *bench = watch->bench;
    g_autoptr(Transcript) transcript =
        transcript_new(dialect_of(bench->agent->preset), bench_log, bench);
    SandboxResult result;

    watch->transcript = transcript;
    spec.read_only = is_judge(bench) && bench->order->task != NULL;
    spec.needs_network = bench->agent->preset != NULL || bench->agent->needs_network;
    spec.watch = (SandboxWatch){ on_output, on_complaint, on_tick, watch };
    if (!lay_out_files(bench, error))
        return NULL;
    report(watch, NULL);
    if (!slot_run(bench->slot, &spec, &result, error))
        return NULL;
    transcript_finish(transcript);
    return ending_judge(&watch->limits, transcript,
                        result.end == SANDBOX_EXITED ? CUTOFF_NONE : watch->cutoff, result.status,
                        clock_now());
}

/* A command answers in its result file and nowhere else: what it prints may be anyone's text. */
static void
read_result(Call *call, const Watch *watch)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) bytes = NULL;
    g_autoptr(json_t) answer = NULL;

    if (slot_take(watch->bench->slot, BENCH_RESULT, ANSWER_MOST_BYTES, &bytes, &error) &&
        bytes != NULL && g_bytes_get_size(bytes) > 0) {
        answer = answer_parse(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), &error);
        if (watch->bench->order->task == NULL)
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
    if (json_is_number(json_object_get(answer, "cost_usd"))) {
        ending_charge(call, &watch->limits, &(Usage){ .usd = field_number(answer, "cost_usd") },
                      FALSE);
        call->cost_is_known = TRUE;
    }
}

static Call *
call_command(Watch *watch, const char *prompt, GError **error)
{
    g_auto(GStrv) env = environment(watch->bench, NULL, NULL);
    Call *call = run_and_judge(watch,
                               (SandboxSpec){ .command = watch->bench->agent->command,
                                              .input = prompt,
                                              .env = (const char *const *)env },
                               error);

    if (call != NULL)
        read_result(call, watch);
    return call;
}

static void
renew_if_refused(Call *call, const Watch *watch, const Preset *preset, const char *program,
                 const Login *login)
{
    g_auto(GStrv) argv = preset_argv(preset, program, &watch->limits, TRUE);

    if (call->wait == WAIT__LOGIN && login_renew(preset, login, (const char *const *)argv)) {
        call->wait = WAIT__NOTHING;
        ending_set(call, &watch->limits, CALL__END__STOPPED, "had its login renewed");
    }
}

static Call *
call_preset(Watch *watch, const Preset *preset, const char *prompt, GError **error)
{
    Bench *bench = watch->bench;
    g_autofree char *program = preset_find_program(bench->agent);

    if (program == NULL) {
        Call *call = pb_new(call);

        call->wait = WAIT__LOGIN;
        call->cost_is_known = TRUE;
        ending_set(call, &watch->limits, CALL__END__UNAVAILABLE,
                   "cannot be used: there is no program '%s' (npm install -g %s)",
                   text_or(bench->agent->program, preset->name), preset->package);
        return call;
    }
    if (!remove_hooks(bench, preset, error))
        return NULL;

    g_autoptr(Login) login = login_gather(preset);
    g_auto(GStrv) argv = preset_argv(preset, program, &watch->limits, is_judge(bench));
    g_auto(GStrv) env = environment(bench, preset, login);
    Call *call = run_and_judge(watch,
                               (SandboxSpec){ .argv = (const char *const *)argv,
                                              .input = prompt,
                                              .env = (const char *const *)env,
                                              .home_files = (SandboxFile *)login->files->data },
                               error);

    if (call != NULL) {
        answer_take_from_words(call);
        renew_if_refused(call, watch, preset, program, login);
    }
    return call;
}

Call *
call_in_sandbox(Bench *bench, const char *prompt, GError **error)
{
    const Preset *preset = preset_named(bench->agent->preset);
    Watch watch = { bench, bench_limits(bench) };

    return preset != NULL ? call_preset(&watch, preset, prompt, error)
                          : call_command(&watch, prompt, error);
}
