#include "children.h"

#include "priority.h"
#include "sandbox/channel.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* The command, each service, and one `ready` command. */
#define MOST_CHILDREN (CHANNEL_MOST_SERVICES + 2)
#define PRIORITY_RETRY_MS 200

enum { SIGNALS, CHANNEL, SOURCES };

static struct pollfd sources[SOURCES];
static Child *running[MOST_CHILDREN];
static int stop_status = -1;

void
children_prepare(int channel)
{
    sigset_t caught;

    sigemptyset(&caught);
    sigaddset(&caught, SIGCHLD);
    if (getpid() != 1) { /* PID 1 ignores these by itself. */
        sigaddset(&caught, SIGTERM);
        sigaddset(&caught, SIGINT);
        sigaddset(&caught, SIGHUP);
    }
    sigprocmask(SIG_BLOCK, &caught, NULL);
    sources[SIGNALS] = (struct pollfd){ signalfd(-1, &caught, SFD_CLOEXEC), POLLIN };
    sources[CHANNEL] = (struct pollfd){ channel, POLLIN };
    fcntl(channel, F_SETFD, FD_CLOEXEC);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_DUMPABLE, 0); /* The command can neither trace us nor take the channel. */
}

static void
become(char *const *argv, int output)
{
    sigset_t none;

    /* Its signals to its own group must miss us. It stays in our session for priority.c's sake. */
    if (getsid(0) == getppid())
        setpgid(0, 0);
    else
        setsid();
    if (output >= 0) {
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(output, STDOUT_FILENO);
        dup2(output, STDERR_FILENO);
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvp(argv[0], argv);
    err(errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN, "%s", argv[0]);
}

void
children_start(Child *child, char *const *argv, int output)
{
    Child **place = running;

    *child = (Child){ .pid = fork() };
    if (child->pid < 0)
        err(STATUS_OUR_FAULT, "cannot start %s", argv[0]);
    if (child->pid == 0)
        become(argv, output);
    while (*place != NULL)
        place++;
    *place = child;
}

static void
reap(void)
{
    int status;

    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
        for (int i = 0; i < MOST_CHILDREN; i++)
            if (running[i] != NULL && running[i]->pid == ended) {
                running[i]->status =
                    WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
                running[i]->has_ended = true;
                running[i] = NULL;
            }
}

bool
children_wait(int timeout_ms)
{
    struct signalfd_siginfo caught;

    if (!priority_lower_session() && timeout_ms < 0)
        timeout_ms = PRIORITY_RETRY_MS;
    if (TEMP_FAILURE_RETRY(poll(sources, SOURCES, timeout_ms)) < 0 || sources[CHANNEL].revents != 0)
        return false;
    if (sources[SIGNALS].revents != 0 && read(sources[SIGNALS].fd, &caught, sizeof caught) > 0 &&
        caught.ssi_signo != SIGCHLD) {
        stop_status = 128 + (int)caught.ssi_signo;
        return false;
    }
    reap();
    return true;
}

int
children_stop_status(void)
{
    return stop_status;
}

static void
kill_children(void)
{
    DIR *processes = opendir("/proc");

    if (processes == NULL)
        _exit(EXIT_FAILURE);
    for (const struct dirent *entry; (entry = readdir(processes)) != NULL;) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        siginfo_t unused;

        /* Only a child can be waited for, and its pid is not reused until we reap it. */
        if (pid > 0 && waitid(P_PID, pid, &unused, WEXITED | WNOHANG | WNOWAIT) == 0)
            kill(pid, SIGKILL);
    }
    closedir(processes);
}

/* Works only because this process is PID 1 or a subreaper, and so inherits orphans. */
void
children_kill_all(void)
{
    /* Each death hands us the next generation. */
    for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (reaped > 0)
            continue;
        if (getpid() == 1)
            kill(-1, SIGKILL);
        else
            kill_children();
        wait(NULL);
    }
}
