#include "priority.h"

#include "sandbox/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* A quarter of a contested core. At 10 it is a tenth, and a busy user makes checks time out. */
#define NICENESS 5
#define KILL_FIRST 1000 /* The highest oom_score_adj. Among such processes the largest goes. */

static int session = -1;

void
priority_lower(void)
{
    if (getenv(CHANNEL_YIELD_VARIABLE) == NULL)
        return;
    unsetenv(CHANNEL_YIELD_VARIABLE);

    const int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

    dprintf(score, "%d", KILL_FIRST);
    close(score);
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    if (getsid(0) == getpid())
        session = open("/proc/self/autogroup", O_WRONLY | O_CLOEXEC);
}

/*
 * Many kernels share the processor between sessions first, and then niceness counts only within
 * one. A session has a niceness too, but the whole machine may set only ten of those a second.
 */
bool
priority_lower_session(void)
{
    if (session < 0)
        return true;
    if (dprintf(session, "%d", NICENESS) < 0 && errno == EAGAIN)
        return false;
    close(session);
    session = -1;
    return true;
}
