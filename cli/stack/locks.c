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
range(Lock lock, short type)
{
    return (struct flock){ .l_type = type, .l_whence = SEEK_SET, .l_start = lock, .l_len = 1 };
}

static gboolean
set(Lock lock, short type)
{
    struct flock wanted = range(lock, type);

    return fcntl(lock_file(0), F_SETLK, &wanted) == 0;
}

gboolean
locks_try(Lock lock)
{
    return set(lock, F_WRLCK);
}

gboolean
locks_try_shared(Lock lock)
{
    return set(lock, F_RDLCK);
}

void
locks_release(Lock lock)
{
    set(lock, F_UNLCK);
}

static struct flock
obstacle(Lock lock)
{
    struct flock found = range(lock, F_WRLCK);

    return fcntl(lock_file(0), F_GETLK, &found) == 0 ? found : range(lock, F_UNLCK);
}

gboolean
locks_held(Lock lock)
{
    return obstacle(lock).l_type != F_UNLCK;
}

GPid
locks_holder(Lock lock)
{
    struct flock found = obstacle(lock);

    return found.l_type == F_WRLCK ? found.l_pid : 0;
}
