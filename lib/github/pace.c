#include "github/pace.h"

#include "base/backoff.h"
#include "base/files.h"
#include "base/text.h"

#include <string.h>

#define LONGEST_WAIT_MS (HOUR_MS + MINUTE_MS)

static gint64
load(const Github *github, const char *name)
{
    g_autofree char *path = g_build_filename(github->folder, name, NULL);
    g_autofree char *text = files_read(path);

    return text != NULL ? g_ascii_strtoll(text, NULL, 10) : 0;
}

/* If it cannot be saved, GitHub will say it again. */
static void
save(const Github *github, const char *name, gint64 value)
{
    g_autofree char *path = g_build_filename(github->folder, name, NULL);
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, value);

    if (files_make_folder(github->folder, NULL))
        g_file_set_contents(path, text, -1, NULL);
}

static gint64
header_ms(const HttpReply *reply, const char *name)
{
    gint64 seconds = g_ascii_strtoll(text_or(http_header(reply, name), ""), NULL, 10);

    return CLAMP(seconds, 0, G_MAXUINT32) * SECOND_MS;
}

gint64
pace_wait_ms(const HttpReply *reply, gint64 now, guint strikes)
{
    gboolean refused = reply->status == 403 || reply->status == 429;
    gint64 wait;

    if (reply->status >= 400 && http_header(reply, "retry-after") != NULL)
        wait = header_ms(reply, "retry-after");
    else if (g_strcmp0(http_header(reply, "x-ratelimit-remaining"), "0") == 0)
        wait = header_ms(reply, "x-ratelimit-reset") - now;
    else if (reply->status == 429 || (refused && strcasestr(reply->body, "rate limit") != NULL))
        wait = backoff_delay(MINUTE_MS, strikes, LONGEST_WAIT_MS);
    else
        return 0;
    return CLAMP(wait, SECOND_MS, LONGEST_WAIT_MS);
}

gboolean
pace_note(const Github *github, const HttpReply *reply)
{
    gint64 now = clock_now(), strikes = load(github, "strikes");
    gint64 wait = pace_wait_ms(reply, now, (guint)strikes);
    gboolean limited = wait > 0 && (reply->status == 403 || reply->status == 429);

    if (wait > 0)
        save(github, "limited-until", now + wait);
    if (limited || strikes > 0)
        save(github, "strikes", limited ? strikes + 1 : 0);
    return limited;
}

void
pace_write(const Github *github)
{
    gint64 wait = load(github, "written-at") + SECOND_MS - clock_now();

    g_usleep(CLAMP(wait, 0, SECOND_MS) * 1000);
    save(github, "written-at", clock_now());
}

gint64
github_limited_ms(const Github *github)
{
    gint64 left = load(github, "limited-until") - clock_now();

    return left > 0 && left <= LONGEST_WAIT_MS ? left : 0; /* Longer: the clock was set back. */
}
