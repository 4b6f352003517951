#include "stack/locks.h"

#include "base/error.h"
#include "base/files.h"
#include "base/site.h"

#include <fcntl.h>

/* Opened once and never closed: closing any descriptor of the file would drop all our locks. */
static int
lock_file(int flags)
{
    static int fd = -1;

    if (fd < 0) {
        g_autofree char *path = site_path("stack.lock");

        fd = open(path, O_RDWR | O_CLOEXEC | flags, 0600);
    }
    return fd;
}

gboolean
locks_open(GError **error)
{
    return files_make_folder(site_state(), error) &&
           (lock_file(O_CREAT) >= 0 || fail_errno(error, "cannot write in %s", site_state()));
}

static struct flock
range(StackLock lock, short type)
{
    return (struct flock){ .l_type = type, .l_whence = SEEK_SET, .l_start = lock, .l_len = 1 };
}

static gboolean
set(StackLock lock, short type)
{
    struct flock wanted = range(lock, type);

    return fcntl(lock_file(0), F_SETLK, &wanted) == 0;
}

gboolean
locks_try(StackLock lock)
{
    return set(lock, F_WRLCK);
}

gboolean
locks_try_shared(StackLock lock)
{
    return set(lock, F_RDLCK);
}

void
locks_release(StackLock lock)
{
    set(lock, F_UNLCK);
}

static struct flock
conflicting_lock(StackLock lock)
{
    struct flock found = range(lock, F_WRLCK);

    return fcntl(lock_file(0), F_GETLK, &found) == 0 ? found : range(lock, F_UNLCK);
}

gboolean
locks_taken(StackLock lock)
{
    return conflicting_lock(lock).l_type != F_UNLCK;
}

GPid
locks_owner(StackLock lock)
{
    struct flock found = conflicting_lock(lock);

    return found.l_type == F_WRLCK ? found.l_pid : 0;
}
