/*
 * PID 1 of every sandbox: runs one command, beside its services, for as long as its channel is
 * open, and leaves no process behind. Under the name nightshift-hold it does the same while it has
 * a resource.
 */
#include "children.h"
#include "listeners.h"
#include "priority.h"
#include "sandbox/channel.h"
#include "services.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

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

/* The command's status, or -1 if the channel closed first. */
static int
run_command(int channel, char **argv)
{
    static Child command;

    listeners_hand_out_decoys(channel);
    children_start(&command, argv, -1);
    send_byte(channel, CHANNEL_STARTED);
    while (!command.has_ended)
        if (!children_wait(-1))
            return children_stop_status();
    if (command.status != 0)
        services_explain();
    return command.status;
}

static int
supervise(int channel, char **argv)
{
    children_prepare(channel);

    const int status = services_start(channel) ? run_command(channel, argv) : -1;

    services_stop();
    children_kill_all();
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
    priority_lower();
    return supervise(channel, argv + (connects ? 3 : 1)) < 0 ? STATUS_CUT_OFF : EXIT_SUCCESS;
}
