#include "slot/files/ctime.h"

#include <fts.h>
#include <time.h>

static gint64
nanoseconds(struct timespec time)
{
    return time.tv_sec * G_GINT64_CONSTANT(1000000000) + time.tv_nsec;
}

static gint64
read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return nanoseconds(now);
}

gint64
ctime_now(void)
{
    return read_clock(CLOCK_REALTIME_COARSE);
}

gint64
ctime_next(void)
{
    gint64 exact = read_clock(CLOCK_REALTIME);

    for (int waits = 0; waits < 50 && ctime_now() <= exact; waits++)
        g_usleep(1000);
    return ctime_now();
}

gint64
ctime_of(const struct stat *file)
{
    return nanoseconds(file->st_ctim);
}

gint64
ctime_newest(const char *path)
{
    FTS *walk = fts_open((char *[]){ (char *)path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    gint64 newest = 0;

    if (walk == NULL)
        return 0;
    for (const FTSENT *entry; (entry = fts_read(walk)) != NULL;)
        if (entry->fts_info != FTS_NS && entry->fts_info != FTS_ERR)
            newest = MAX(newest, ctime_of(entry->fts_statp));
    fts_close(walk);
    return newest;
}
