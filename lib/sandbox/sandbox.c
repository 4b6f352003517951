/* One run, from waiting for its resources to the death of its last process. */
#include "sandbox/sandbox.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "process/process.h"
#include "sandbox/children.h"
#include "sandbox/network/network.h"
#include "sandbox/plan.h"
#include "sandbox/resources.h"
#include "sandbox/services.h"
#include "sandbox/sockets.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define TICK_MS 250
#define CHILD_INTERVAL_MS (3 * SECOND_MS)
#define END_TIMEOUT_MS (30 * SECOND_MS)
#define STATUS_KILLED (128 + SIGKILL)

enum { OUT, ERR, CHANNEL, LISTENER, SOURCES };

typedef struct {
    const SandboxSpec *spec;
    SandboxResult *result;
    RunResources *resources;
    RunServices services;
    GPid pid;
    int command_depth; /* generations from `pid` down to the command */
    struct pollfd sources[SOURCES];
    guint8 reply[2]; /* by init: CHANNEL_STARTED, and the status */
    gsize reply_size, tail_size;
    SandboxProgress progress;
    gint64 ticked_at, child_seen_at;
    char *child;
} SandboxRun;

static void
close_source(SandboxRun *run, int source)
{
    if (run->sources[source].fd >= 0)
        close(run->sources[source].fd);
    run->sources[source].fd = -1;
}

static void
run_clear(SandboxRun *run)
{
    for (int source = 0; source < SOURCES; source++)
        close_source(run, source);
    services_clear(&run->services);
    g_free(run->child);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SandboxRun, run_clear)

static void
keep_tail(SandboxRun *run, const char *bytes, gsize size)
{
    char *tail = run->result->tail;
    gsize added = MIN(size, SANDBOX_TAIL_BYTES);
    gsize retained = MIN(run->tail_size, SANDBOX_TAIL_BYTES - added);

    memmove(tail, tail + run->tail_size - retained, retained);
    for (gsize i = 0; i < added; i++) {
        char byte = bytes[size - added + i];

        tail[retained + i] = byte != '\0' ? byte : ' ';
    }
    run->tail_size = retained + added;
    tail[run->tail_size] = '\0';
}

/* Whether there may be more. */
static gboolean
read_output(SandboxRun *run, int source)
{
    const SandboxWatch *watch = &run->spec->watch;
    SandboxOutput deliver = source == OUT ? watch->out : watch->err;
    char bytes[1 << 16];
    gssize size =
        run->sources[source].fd < 0 ? 0 : read(run->sources[source].fd, bytes, sizeof bytes);

    if (size == 0)
        close_source(run, source);
    if (size <= 0)
        return FALSE;
    keep_tail(run, bytes, size);
    if (deliver != NULL)
        deliver(watch->data, bytes, size);
    return TRUE;
}

static void
count_time(SandboxRun *run)
{
    gint64 now = clock_awake();

    if (text_is_empty(run->progress.waiting_for))
        run->result->elapsed_ms += now - run->ticked_at;
    else
        run->result->waited_ms += now - run->ticked_at;
    run->progress.elapsed_ms = run->result->elapsed_ms;
    run->progress.child_ms += run->child != NULL ? now - run->ticked_at : 0;
    run->ticked_at = now;
}

static void
describe_wait(SandboxRun *run)
{
    resources_describe(run->resources, &run->progress);
    run->progress.waiting_for =
        text_or(services_awaited(&run->services), run->progress.waiting_for);
}

static void
give_up_on_service(SandboxRun *run)
{
    run->result->end = SANDBOX_NO_SERVICE;
    run->result->service = services_pending(&run->services)->name;
}

static void
hear_of_service(SandboxRun *run, guint8 news)
{
    if (news != CHANNEL_SERVICE_READY) {
        give_up_on_service(run);
        return;
    }
    count_time(run);
    services_note_ready(&run->services);
    describe_wait(run);
}

static void
read_channel(SandboxRun *run, const SandboxPlan *plan)
{
    Fd handed;
    gssize size = sockets_receive(run->sources[CHANNEL].fd, run->reply + run->reply_size, &handed);

    if (handed >= 0) {
        run_network_take(plan->network, (char)run->reply[run->reply_size], handed);
        return;
    }
    if (size > 0 && services_pending(&run->services) != NULL)
        hear_of_service(run, run->reply[0]);
    else if (size > 0)
        run->reply_size++;
    if (size <= 0 || run->reply_size == sizeof run->reply)
        close_source(run, CHANNEL);
}

static void
look_at_children(SandboxRun *run)
{
    if (run->pid == 0 || run->ticked_at - run->child_seen_at < CHILD_INTERVAL_MS)
        return;
    g_free(run->child);
    run->child = children_newest(run->pid, run->command_depth + 1, &run->progress.child_ms);
    run->child_seen_at = run->ticked_at;
    run->progress.child = text_or(run->child, "");
    if (run->child == NULL)
        run->progress.child_ms = 0;
}

/* The turn comes first: a run that has it may ask for a resource later, with nightshift-hold. */
static gboolean
acquire(SandboxRun *run, GError **error)
{
    if (!services_take_turn(&run->services, error))
        return FALSE;
    return services_lack_turn(&run->services) || resources_step(run->resources, error);
}

/* Sets the result's `end` if the run has to stop. */
static gboolean
tick(SandboxRun *run, GError **error)
{
    const SandboxSpec *spec = run->spec;

    if (!acquire(run, error))
        return FALSE;
    count_time(run);
    describe_wait(run);
    if (services_are_late(&run->services))
        give_up_on_service(run);
    if (spec->watch.tick != NULL) {
        look_at_children(run);
        if (!spec->watch.tick(spec->watch.data, &run->progress))
            run->result->end = SANDBOX_STOPPED;
    }
    if (resources_expired(run->resources) ||
        (spec->timeout_ms > 0 && run->progress.elapsed_ms >= spec->timeout_ms))
        run->result->end = SANDBOX_TIMED_OUT;
    return TRUE;
}

static gboolean
wait_for_resources(SandboxRun *run, GError **error)
{
    if (!acquire(run, error))
        return FALSE;
    describe_wait(run);
    while (!text_is_empty(run->progress.waiting_for) && run->result->end == SANDBOX_EXITED) {
        g_usleep(TICK_MS * 1000);
        if (!tick(run, error))
            return FALSE;
    }
    return TRUE;
}

/* Returns the command's end of the pipe. */
static Fd
open_output(SandboxRun *run, int source)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    run->sources[source].fd = ends[0];
    return ends[1];
}

static Fd
open_channel(SandboxRun *run)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return -1;
    run->sources[CHANNEL].fd = ends[0];
    return ends[1];
}

static gboolean
start(SandboxRun *run, const SandboxPlan *plan, GError **error)
{
    gboolean is_docker = plan->backend == SANDBOX_CONFIG__BACKEND__DOCKER;
    gboolean unconfined = plan->backend == SANDBOX_CONFIG__BACKEND__NONE;
    g_autofree char *socket = g_build_filename(plan->place->control, "channel", NULL);
    g_auto(GStrv) argv = plan_command_line(plan, socket);
    const char *input = text_or(run->spec->input, "");
    /* No pipe, so that a command that reads slowly, or not at all, cannot block us. */
    g_auto(Fd) in = files_in_memory(input, strlen(input));
    g_auto(Fd) out = open_output(run, OUT);
    g_auto(Fd) err = run->spec->watch.err != NULL ? open_output(run, ERR) : -1;
    g_auto(Fd) channel = is_docker ? -1 : open_channel(run);

    if (in < 0 || out < 0 || (!is_docker && channel < 0))
        return fail_errno(error, "cannot start a sandbox");
    if (is_docker &&
        (run->sources[LISTENER].fd = sockets_listen(plan->place->control, "channel", error)) < 0)
        return FALSE;

    /* The channel is what ends them. Killed along with us, they could not clean up. */
    ProcessSpec process = {
        .argv = (const char *const *)argv,
        .cwd = unconfined ? plan->place->tree : "/",
        .env = is_docker ? NULL : (const char *const[]){ NULL },
        .in = in,
        .out = out,
        .err = err >= 0 ? err : out,
        .channel = channel,
        .group = PROCESS_OWN_SESSION,
        .death_signal = SIGURG,
    };

    run->command_depth = unconfined ? 1 : 2;
    run->pid = process_start(&process, error);
    return run->pid != 0;
}

static void
accept_container(SandboxRun *run, const SandboxPlan *plan)
{
    run->sources[CHANNEL].fd = accept4(run->sources[LISTENER].fd, NULL, NULL, SOCK_CLOEXEC);
    close_source(run, LISTENER);
    sockets_send_start(run->sources[CHANNEL].fd, plan->env);
}

/* A container that fails to start never connects: its client just ends. */
static gboolean
is_alive(const SandboxRun *run)
{
    return run->sources[CHANNEL].fd >= 0 ||
           (run->sources[LISTENER].fd >= 0 && run->sources[OUT].fd >= 0);
}

static gboolean
follow(SandboxRun *run, const SandboxPlan *plan, GError **error)
{
    if (run->sources[CHANNEL].fd >= 0)
        sockets_send_start(run->sources[CHANNEL].fd, plan->env);
    while (is_alive(run) && run->result->end == SANDBOX_EXITED) {
        gint64 left_ms = run->ticked_at + TICK_MS - clock_awake();

        if (poll(run->sources, SOURCES, (int)MAX(left_ms, 0)) > 0) {
            for (int source = OUT; source <= ERR; source++)
                if (run->sources[source].revents != 0)
                    read_output(run, source);
            if (run->sources[CHANNEL].revents != 0)
                read_channel(run, plan);
            if (run->sources[LISTENER].revents != 0)
                accept_container(run, plan);
        }
        if (left_ms <= 0 && is_alive(run) && !tick(run, error))
            return FALSE;
    }
    return TRUE;
}

/* Reads on until the pipes close: Docker's client still has output to pass on. */
static void
finish(SandboxRun *run)
{
    gint64 deadline = clock_awake() + END_TIMEOUT_MS;

    close_source(run, CHANNEL);
    close_source(run, LISTENER);
    while ((run->sources[OUT].fd >= 0 || run->sources[ERR].fd >= 0) && clock_awake() < deadline)
        if (!read_output(run, OUT) && !read_output(run, ERR) &&
            (run->sources[OUT].fd >= 0 || run->sources[ERR].fd >= 0))
            poll(run->sources, SOURCES, TICK_MS);
    process_wait(run->pid, MAX(deadline - clock_awake(), SECOND_MS), NULL);
    count_time(run);
}

/* Few tools pass on why a proxy refused them, so the output of a failed command ends with that. */
static void
explain_refusals(SandboxRun *run, const SandboxPlan *plan)
{
    const SandboxWatch *watch = &run->spec->watch;
    SandboxOutput deliver = watch->err != NULL ? watch->err : watch->out;
    g_autofree char *lines = run_network_finish(plan->network, run->result);

    if (*lines == '\0' || (run->reply_size == sizeof run->reply && run->reply[1] == 0))
        return;
    keep_tail(run, lines, strlen(lines));
    if (deliver != NULL)
        deliver(watch->data, lines, strlen(lines));
}

static gboolean
conclude(const SandboxRun *run, GError **error)
{
    if (run->reply_size == 0 && run->result->end != SANDBOX_STOPPED &&
        run->result->end != SANDBOX_NO_SERVICE) {
        g_autofree char *message = text_one_line(run->result->tail, 500);

        return fail(error, ERROR_FAILED, "the sandbox did not start: %s",
                    text_or(message, "it gave no reason"));
    }
    if (run->result->end != SANDBOX_EXITED)
        return TRUE;
    if (run->reply_size < sizeof run->reply)
        return fail(error, ERROR_FAILED, "the sandbox was killed from outside");
    run->result->status = run->reply[1];
    return TRUE;
}

gboolean
sandbox_run(const SandboxPlace *place, const SandboxSpec *spec, SandboxResult *out_result,
            GError **error)
{
    g_autoptr(RunResources) resources = resources_new(place, spec->resources, error);
    g_auto(SandboxPlan) plan = { 0 };
    g_auto(SandboxRun) run = { spec, out_result, resources, services_of_run(place->config, spec),
                               .progress.child = "" };

    for (int source = 0; source < SOURCES; source++)
        run.sources[source] = (struct pollfd){ .fd = -1, .events = POLLIN };
    run.ticked_at = run.child_seen_at = clock_awake();
    *out_result = (SandboxResult){ .status = STATUS_KILLED };
    if (resources == NULL || !wait_for_resources(&run, error))
        return FALSE;
    if (out_result->end != SANDBOX_EXITED)
        return TRUE;
    if (!plan_make(&plan, place, spec, error))
        return FALSE;
    services_order(&run.services, &plan);
    describe_wait(&run);
    if (!start(&run, &plan, error))
        return FALSE;

    gboolean followed = follow(&run, &plan, error);

    finish(&run);
    explain_refusals(&run, &plan);
    return followed && conclude(&run, error);
}
