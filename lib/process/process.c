#include "process/process.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHANNEL_FD 3

typedef struct {
    const ProcessSpec *spec;
    pid_t parent;
} Birth;

void
process_result_clear(ProcessResult *result)
{
    g_clear_pointer(&result->out, g_free);
    g_clear_pointer(&result->err, g_free);
}

static void
before_exec(gpointer data)
{
    const Birth *birth = data;

    if (birth->spec->group == PROCESS_OWN_GROUP)
        setpgid(0, 0);
    if (birth->spec->group == PROCESS_OWN_SESSION)
        setsid();
    if (birth->spec->death_signal == PROCESS_OUTLIVES_US)
        return;
    prctl(PR_SET_PDEATHSIG, birth->spec->death_signal ? birth->spec->death_signal : SIGKILL);
    if (getppid() != birth->parent) /* It died before that took effect. */
        _exit(1);
}

static int
or_unset(int fd)
{
    return fd > 0 ? fd : -1;
}

GPid
process_start(const ProcessSpec *spec, GError **error)
{
    Birth birth = { spec, getpid() };
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_FILE_AND_ARGV_ZERO |
                        G_SPAWN_DO_NOT_REAP_CHILD |
                        (spec->out > 0 ? 0 : G_SPAWN_STDOUT_TO_DEV_NULL) |
                        (spec->err > 0 ? 0 : G_SPAWN_STDERR_TO_DEV_NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    GPid pid = 0;

    g_strv_builder_add(builder, spec->program != NULL ? spec->program : spec->argv[0]);
    g_strv_builder_addv(builder, (const char **)spec->argv);

    g_auto(GStrv) words = g_strv_builder_end(builder);

    g_spawn_async_with_pipes_and_fds(spec->cwd, (const char *const *)words, spec->env, flags,
                                     before_exec, &birth, or_unset(spec->in), or_unset(spec->out),
                                     or_unset(spec->err), &spec->channel, &(int){ CHANNEL_FD },
                                     spec->channel > 0, &pid, NULL, NULL, NULL, error);
    return pid;
}

static gboolean
ends_within(GPid pid, gint64 timeout_ms)
{
    g_auto(Fd) handle = (Fd)syscall(SYS_pidfd_open, pid, 0);
    struct pollfd ended = { .fd = handle, .events = POLLIN };
    gint64 deadline = clock_monotonic() + timeout_ms;

    for (gint64 left = timeout_ms; left > 0; left = deadline - clock_monotonic())
        if (poll(&ended, 1, (int)MIN(left, G_MAXINT)) > 0)
            return TRUE;
    return FALSE;
}

int
process_wait(GPid pid, gint64 timeout_ms, gboolean *out_timed_out)
{
    gboolean timed_out = timeout_ms > 0 && !ends_within(pid, timeout_ms);
    int status = 0;

    if (timed_out)
        kill(pid, SIGKILL);
    if (out_timed_out != NULL)
        *out_timed_out = timed_out;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static char *
read_back(Fd file, gsize *out_size)
{
    gssize size = MAX(lseek(file, 0, SEEK_END), 0);
    char *text = g_malloc(size + 1);

    size = pread(file, text, size, 0);
    *out_size = MAX(size, 0);
    text[*out_size] = '\0';
    return text;
}

/* Files in memory, not pipes: nothing can deadlock, and no grandchild can keep us waiting. */
gboolean
process_run(const ProcessSpec *spec, ProcessResult *out_result, GError **error)
{
    g_auto(Fd) in = spec->input != NULL ? memfd_create("in", MFD_CLOEXEC) : -1;
    g_auto(Fd) out = memfd_create("out", MFD_CLOEXEC);
    g_auto(Fd) err = memfd_create("err", MFD_CLOEXEC);
    ProcessSpec wired = *spec;
    gsize err_size;

    if (out < 0 || err < 0)
        return fail_errno(error, "cannot run %s", spec->argv[0]);
    if (spec->input != NULL) {
        gssize size = spec->input_size > 0 ? spec->input_size : (gssize)strlen(spec->input);

        if (pwrite(in, spec->input, size, 0) != size)
            return fail_errno(error, "cannot give %s its input", spec->argv[0]);
        wired.in = in;
    }
    wired.out = spec->out > 0 ? spec->out : out;
    wired.err = spec->err > 0 ? spec->err : err;

    GPid pid = process_start(&wired, error);

    if (pid == 0)
        return FALSE;
    out_result->status = process_wait(pid, spec->timeout_ms, &out_result->timed_out);
    out_result->out = read_back(out, &out_result->out_size);
    out_result->err = read_back(err, &err_size);
    return TRUE;
}
