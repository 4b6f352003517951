#include "base/log.h"

#include "base/clock.h"
#include "base/text.h"

#include <stdio.h>
#include <unistd.h>

static void
write_line(const char *domain G_GNUC_UNUSED, GLogLevelFlags level, const char *message,
           gpointer name)
{
    if (level & (G_LOG_LEVEL_DEBUG | G_LOG_LEVEL_INFO))
        return;

    gint64 now = clock_now();
    g_autofree char *time = clock_format(now, "%F %T");
    g_autofree char *line = text_one_line(message, G_MAXSIZE);
    const char *label = level & G_LOG_LEVEL_MESSAGE   ? ""
                        : level & G_LOG_LEVEL_WARNING ? "warning: "
                                                      : "BUG: ";

    fprintf(stderr, "%s.%03d %s[%d] %s%s\n", time, (int)(now % SECOND_MS), (const char *)name,
            getpid(), label, line);
}

void
log_init(const char *name)
{
    g_log_set_default_handler(write_line, (gpointer)name);
}
