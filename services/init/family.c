#include "family.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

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

void
family_end(void)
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
