/*
 * A service writes to a file with no name, so that its output stays out of the command's, which may
 * be a test report or an agent's stream. The job keeps the time, and closes the channel when it is
 * up. A `run` that exits with 0 has left a daemon behind, which is fine: init inherits it.
 */
#include "services.h"

#include "children.h"
#include "sandbox/channel.h"

#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHOWN_BYTES 3000
#define SHOWN_BYTES_OF_READY 500
#define FIRST_PAUSE_MS 10
#define LONGEST_PAUSE_MS 250
#define STOP_TRIES 200

typedef struct {
    char *name, *run, *ready;
    int output;
    Child process;
} Server;

typedef enum { ANSWER_YES, ANSWER_NO, ANSWER_CUT_OFF } Readiness;

static Server servers[CHANNEL_MOST_SERVICES];
static int count;
static Child asker; /* the `ready` command */
static int asker_output;

/* The command has no use for it. Its text stays where it is, in the block that the job sent. */
static char *
take_variable(int number, const char *part)
{
    char name[64];

    snprintf(name, sizeof name, CHANNEL_SERVICE_VARIABLE, number, part);

    char *value = getenv(name);

    unsetenv(name);
    return value;
}

static int
open_nameless_file(void)
{
    const char *folder = getenv("TMPDIR") != NULL ? getenv("TMPDIR") : "/tmp";
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/nightshift-XXXXXX", folder);

    const int file = mkostemp(path, O_APPEND | O_CLOEXEC);

    if (file < 0)
        err(STATUS_OUR_FAULT, "cannot keep a service's output in %s", folder);
    unlink(path);
    return file;
}

static void
print_end_of(int file, int most, const char *heading)
{
    char text[SHOWN_BYTES];
    const off_t size = lseek(file, 0, SEEK_END);
    const ssize_t got = pread(file, text, most, size > most ? size - most : 0);

    if (got > 0)
        dprintf(STDERR_FILENO, "%s\n%.*s%s", heading, (int)got, text,
                text[got - 1] == '\n' ? "" : "\n");
}

static bool
has_failed(const Server *server)
{
    return server->process.has_ended && server->process.status != 0;
}

static void
explain(const Server *server)
{
    if (has_failed(server))
        dprintf(STDERR_FILENO, "nightshift: service %s exited with status %d\n", server->name,
                server->process.status);
    else
        dprintf(STDERR_FILENO, "nightshift: service %s was not ready within its `timeout`\n",
                server->name);
    if (!has_failed(server))
        print_end_of(asker_output, SHOWN_BYTES_OF_READY, "Its `ready` command said:");
    print_end_of(server->output, SHOWN_BYTES, "Its output:");
}

static Readiness
ask(const Server *server)
{
    if (ftruncate(asker_output, 0) != 0)
        err(STATUS_OUR_FAULT, "cannot keep a service's output");
    children_start(&asker, (char *[]){ "/bin/sh", "-c", server->ready, NULL }, asker_output);
    while (!asker.has_ended && !has_failed(server))
        if (!children_wait(-1))
            return ANSWER_CUT_OFF;
    return asker.status == 0 && !has_failed(server) ? ANSWER_YES : ANSWER_NO;
}

static bool
await_ready(const Server *server)
{
    for (int pause_ms = FIRST_PAUSE_MS;;
         pause_ms += pause_ms < LONGEST_PAUSE_MS ? pause_ms / 4 : 0) {
        const Readiness answer = ask(server);

        if (answer != ANSWER_NO)
            return answer == ANSWER_YES;
        if (has_failed(server) || !children_wait(pause_ms) || has_failed(server))
            return false;
    }
}

/* On the machine's network that would be the user's own database, which tests must not touch. */
static bool
is_answered_by_another(const Server *server)
{
    if (ask(server) != ANSWER_YES)
        return false;
    dprintf(STDERR_FILENO,
            "nightshift: service %s was not started, because its `ready` command already succeeds. "
            "Another server on this machine answers it. Stop that, use another port, or keep "
            "it out of the sandbox: use `network: private`, without its port in `sandbox.ports`\n",
            server->name);
    return true;
}

static bool
start(Server *server, bool shares_network)
{
    const bool can_ask = *server->ready != '\0';

    server->output = open_nameless_file();
    if (can_ask && shares_network && is_answered_by_another(server))
        return false;
    children_start(&server->process, (char *[]){ "/bin/sh", "-c", server->run, NULL },
                   server->output);
    if (!can_ask || await_ready(server))
        return true;
    explain(server);
    return false;
}

bool
services_start(int channel)
{
    const bool shares_network = getenv(CHANNEL_SHARED_VARIABLE) != NULL;

    unsetenv(CHANNEL_SHARED_VARIABLE);
    for (char *name; count < CHANNEL_MOST_SERVICES && (name = take_variable(count, "NAME"));
         count++)
        servers[count] =
            (Server){ name, take_variable(count, "RUN"), take_variable(count, "READY") };
    if (count > 0)
        asker_output = open_nameless_file();
    for (int i = 0; i < count; i++) {
        const bool is_ready = start(&servers[i], shares_network);

        send(channel, &(char){ is_ready ? CHANNEL_SERVICE_READY : CHANNEL_SERVICE_FAILED }, 1,
             MSG_NOSIGNAL);
        if (!is_ready)
            return false;
    }
    return true;
}

void
services_explain(void)
{
    for (int i = 0; i < count; i++)
        if (has_failed(&servers[i]))
            explain(&servers[i]);
}

/* A PostgreSQL that is killed leaves its shared memory behind, unless its namespace ends too. */
void
services_stop(void)
{
    for (int i = count; getpid() != 1 && i-- > 0;) {
        const pid_t group = servers[i].process.pid;

        if (group == 0 || servers[i].process.has_ended)
            continue;
        kill(-group, SIGTERM);
        for (int tries = 0; tries < STOP_TRIES && waitpid(-group, NULL, WNOHANG) >= 0; tries++)
            usleep(FIRST_PAUSE_MS * 1000);
    }
}
