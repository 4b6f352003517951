/*
 * PID 1 of every sandbox: runs one command for as long as its channel is open, and leaves no
 * process behind. Under the name nightshift-hold it does the same while it has a resource.
 */
#include "listeners.h"
#include "sandbox/channel.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

/* The statuses of timeout(1) and env(1). */
enum {
    STATUS_CUT_OFF = 124,
    STATUS_OUR_FAULT = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127
};

/* Through a descriptor, since the path may not fit sun_path. */
static int
connect_to(const char *path)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    int file = open(path, O_PATH | O_CLOEXEC);
    int channel = socket(AF_UNIX, SOCK_STREAM, 0);

    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", file);
    if (file < 0 || connect(channel, (struct sockaddr *)&address, sizeof address) != 0)
        err(STATUS_OUR_FAULT, "cannot connect to %s", path);
    return channel;
}

static bool
receive_environment(int channel)
{
    static char *block; /* putenv() keeps pointers into it */
    uint32_t size;

    if (recv(channel, &size, sizeof size, MSG_WAITALL) != sizeof size)
        return false;
    block = calloc(size + 1, 1);
    if (block == NULL || (size > 0 && recv(channel, block, size, MSG_WAITALL) != size))
        return false;
    for (char *pair = block; *pair != '\0'; pair += strlen(pair) + 1)
        putenv(pair);
    return true;
}

static void
send_byte(int channel, unsigned char byte)
{
    send(channel, &byte, 1, MSG_NOSIGNAL);
}

static pid_t
start(char **argv)
{
    pid_t child = fork();
    sigset_t none;

    if (child < 0)
        err(STATUS_OUR_FAULT, "cannot start %s", argv[0]);
    if (child > 0)
        return child;
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_DFL);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvp(argv[0], argv);
    err(errno == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN, "%s", argv[0]);
}

static int
catch_signals(void)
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
    return signalfd(-1, &caught, SFD_CLOEXEC);
}

/* The command's status, or -1 if the channel closed first. */
static int
await(pid_t command, int signals, int channel)
{
    struct pollfd events[] = { { signals, POLLIN }, { channel, POLLIN } };
    struct signalfd_siginfo caught;
    int status;

    while (TEMP_FAILURE_RETRY(poll(events, 2, -1)) > 0 && events[1].revents == 0) {
        if (read(signals, &caught, sizeof caught) > 0 && caught.ssi_signo != SIGCHLD)
            return 128 + (int)caught.ssi_signo;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
            if (ended == command)
                return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    return -1;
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
static void
kill_descendants(void)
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

static int
supervise(int channel, char **argv)
{
    int signals = catch_signals();

    fcntl(channel, F_SETFD, FD_CLOEXEC);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_DUMPABLE, 0); /* The command can neither trace us nor take the channel. */

    pid_t command = start(argv);

    send_byte(channel, CHANNEL_STARTED);

    int status = await(command, signals, channel);

    kill_descendants();
    if (status >= 0)
        send_byte(channel, status);
    return status;
}

static int
run_with_resource(int argc, char **argv)
{
    const char *path = getenv(CHANNEL_RESOURCE_VARIABLE);

    if (argc < 3 || path == NULL)
        errx(STATUS_OUR_FAULT,
             "usage, in a lane: " SANDBOX_RESOURCE_PROGRAM " RESOURCE COMMAND...");

    int channel = connect_to(path);

    send(channel, argv[1], strlen(argv[1]) + 1, MSG_NOSIGNAL);
    if (!receive_environment(channel))
        errx(STATUS_OUR_FAULT, "there is no resource named %s", argv[1]);

    int status = supervise(channel, argv + 2);

    if (status < 0)
        errx(STATUS_CUT_OFF, "%s was held past its deadline, so the command was ended", argv[1]);
    return status;
}

int
main(int argc, char **argv)
{
    if (strcmp(program_invocation_short_name, SANDBOX_RESOURCE_PROGRAM) == 0)
        return run_with_resource(argc, argv);

    bool connects = argc > 3 && strcmp(argv[1], CHANNEL_CONNECT_OPTION) == 0;
    int channel = connects ? connect_to(argv[2]) : CHANNEL_FD;

    if (argc < 2 || !receive_environment(channel))
        errx(STATUS_OUR_FAULT, "only Nightshift itself runs this program");
    listeners_hand_out(channel);
    return supervise(channel, argv + (connects ? 3 : 1)) < 0 ? STATUS_CUT_OFF : EXIT_SUCCESS;
}
