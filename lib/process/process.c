#include "process/process.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHANNEL_FD 3

void
process_result_clear(ProcessResult *result)
{
    g_clear_pointer(&result->out, g_free);
    g_clear_pointer(&result->err, g_free);
}

/* Each is first moved out of the way, since it may have the number that another is to get. */
static gboolean
take_descriptors(const ProcessSpec *spec)
{
    int wanted[] = { spec->in, spec->out, spec->err, spec->channel };
    const int count = spec->channel > 0 ? CHANNEL_FD + 1 : CHANNEL_FD;

    for (int fd = 0; fd < count; fd++)
        wanted[fd] = fcntl(wanted[fd] > 0 ? wanted[fd] : open("/dev/null", O_RDWR), F_DUPFD, count);
    for (int fd = 0; fd < count; fd++)
        if (dup2(wanted[fd], fd) < 0)
            return FALSE;
    closefrom(count);
    return TRUE;
}

/* In the child, which runs in our memory until exec: system calls only. */
G_GNUC_NO_INLINE static void
exec_child(const ProcessSpec *spec, pid_t parent, const sigset_t *mask, volatile int *out_errno)
{
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
    if (spec->group == PROCESS_OWN_GROUP)
        setpgid(0, 0);
    if (spec->group == PROCESS_OWN_SESSION)
        setsid();
    if (spec->death_signal != PROCESS_OUTLIVES_US) {
        prctl(PR_SET_PDEATHSIG, spec->death_signal ? spec->death_signal : SIGKILL);
        if (getppid() != parent) /* It died before that took effect. */
            return;
    }
    sigprocmask(SIG_SETMASK, mask, NULL);
    if (take_descriptors(spec) && (spec->cwd == NULL || chdir(spec->cwd) == 0))
        execvpe(spec->program != NULL ? spec->program : spec->argv[0], (char *const *)spec->argv,
                spec->env != NULL ? (char *const *)spec->env : environ);
    *out_errno = errno;
}

/*
 * posix_spawn() cannot set a death signal, and GLib then falls back on fork(), which with our
 * libraries mapped costs more than most of the git commands that it starts.
 */
GPid
process_start(const ProcessSpec *spec, GError **error)
{
    const pid_t parent = getpid();
    volatile int failure = 0;
    sigset_t all, mask;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);

    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    const GPid pid = vfork();

    if (pid == 0) {
        exec_child(spec, parent, &mask, &failure);
        _exit(1);
    }
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    if (pid < 0)
        failure = errno;
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    if (failure == 0)
        return pid;
    if (pid > 0)
        process_wait(pid, 0, NULL);
    errno = failure;
    fail_errno(error, "cannot run %s%s%s", spec->argv[0], spec->cwd != NULL ? " in " : "",
               spec->cwd != NULL ? spec->cwd : "");
    return 0;
}

static gboolean
ends_within(GPid pid, gint64 timeout_ms)
{
    g_auto(Fd) handle = (Fd)syscall(SYS_pidfd_open, pid, 0);
    struct pollfd ended = { .fd = handle, .events = POLLIN };
    gint64 deadline = clock_awake() + timeout_ms;

    for (gint64 left = timeout_ms; left > 0; left = deadline - clock_awake())
        if (poll(&ended, 1, (int)MIN(left, CLOCK_AWAKE_POLL_MS)) > 0)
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
    g_auto(Fd) in = -1;
    g_auto(Fd) out = memfd_create("out", MFD_CLOEXEC);
    g_auto(Fd) err = memfd_create("err", MFD_CLOEXEC);
    ProcessSpec wired = *spec;
    gsize err_size;

    if (out < 0 || err < 0)
        return fail_errno(error, "cannot run %s", spec->argv[0]);
    if (spec->input != NULL) {
        in = files_in_memory(spec->input,
                             spec->input_size > 0 ? (gsize)spec->input_size : strlen(spec->input));
        if (in < 0)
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

GStrv
process_env_with(GStrv env, const char *const *settings)
{
    for (; settings != NULL && *settings != NULL; settings++) {
        g_auto(GStrv) pair = g_strsplit(*settings, "=", 2);

        env = g_environ_setenv(env, pair[0], pair[1], TRUE);
    }
    return env;
}
