/*
 * Preloaded ahead of libfaketime in a `future` run. Told to leave the monotonic clock alone,
 * libfaketime 0.9.10 still shifts deadlines on it, and every time.sleep() of Python's fails:
 * https://github.com/wolfcw/libfaketime/issues/426
 */
#include <dlfcn.h>
#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

typedef int (*Sleep)(clockid_t, int, const struct timespec *, struct timespec *);

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int
clock_nanosleep(clockid_t clock, int flags, const struct timespec *until, struct timespec *left)
{
    if (clock != CLOCK_MONOTONIC)
        return ((Sleep)dlsym(RTLD_NEXT, "clock_nanosleep"))(clock, flags, until, left);
    return syscall(SYS_clock_nanosleep, clock, flags, until, left) == 0 ? 0 : errno;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
