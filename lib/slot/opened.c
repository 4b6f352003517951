/* Whether commands open a file of the exchange folder. Access times will not do: see noatime. */
#include "slot/private.h"

#include <poll.h>
#include <sys/inotify.h>

Fd
slot_watch_file(Slot *slot, const char *name)
{
    const Fd watch = inotify_init1(IN_CLOEXEC);

    if (watch >= 0)
        inotify_add_watch(watch, slot_path(slot, slot->exchange, name), IN_OPEN | IN_DONT_FOLLOW);
    return watch;
}

gboolean
slot_file_was_opened(Fd watch)
{
    return poll(&(struct pollfd){ .fd = watch, .events = POLLIN }, 1, 0) > 0;
}
