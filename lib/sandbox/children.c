#include "sandbox/children.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

/* In /proc/PID/stat, counted from the one after the command's name. */
enum { FIELD_PARENT = 1, FIELD_START = 19 };

#define MOST_GENERATIONS 32

typedef struct {
    gint64 pid;
    gint64 started_ms; /* since boot */
} Descendant;

static gint64
read_stat_field(gint64 pid, guint field)
{
    g_autofree char *path = g_strdup_printf("/proc/%" G_GINT64_FORMAT "/stat", pid);
    g_autofree char *line = files_read(path);

    if (line == NULL || strrchr(line, ')') == NULL)
        return 0;

    g_auto(GStrv) fields = g_strsplit(g_strchug(strrchr(line, ')') + 1), " ", (int)field + 2);

    return g_strv_length(fields) > field ? g_ascii_strtoll(fields[field], NULL, 10) : 0;
}

/* 0 if it is no descendant. */
static int
generations_below(GPid ancestor, gint64 pid)
{
    for (int count = 1; pid > 1 && count < MOST_GENERATIONS; count++) {
        pid = read_stat_field(pid, FIELD_PARENT);
        if (pid == ancestor)
            return count;
    }
    return 0;
}

static char *
command_line(gint64 pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%" G_GINT64_FORMAT "/cmdline", pid);
    g_autofree char *words = NULL;
    gsize size;

    if (!g_file_get_contents(path, &words, &size, NULL))
        return NULL;
    for (gsize i = 0; i + 1 < size; i++)
        if (words[i] == '\0')
            words[i] = ' ';
    return text_one_line(words, 200);
}

char *
children_newest(GPid ancestor, int depth, gint64 *out_age_ms)
{
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    gint64 ticks_a_second = sysconf(_SC_CLK_TCK);
    Descendant newest = { 0, read_stat_field(ancestor, FIELD_START) * SECOND_MS / ticks_a_second };
    struct timespec now;

    for (const char *name; processes != NULL && (name = g_dir_read_name(processes)) != NULL;) {
        Descendant child = { g_ascii_strtoll(name, NULL, 10) };

        child.started_ms = read_stat_field(child.pid, FIELD_START) * SECOND_MS / ticks_a_second;
        if (child.started_ms >= newest.started_ms &&
            generations_below(ancestor, child.pid) >= depth)
            newest = child;
    }
    clock_gettime(CLOCK_BOOTTIME, &now);
    *out_age_ms = now.tv_sec * SECOND_MS + now.tv_nsec / 1000000 - newest.started_ms;
    return newest.pid != 0 ? command_line(newest.pid) : NULL;
}
