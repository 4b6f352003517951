#include "git/tags.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "git/command.h"

#include <string.h>

#define FETCH_TIMEOUT_MS (10 * MINUTE_MS)

static gboolean
run_in(const char *repository, const char *const *argv, GError **error)
{
    g_autofree char *git_dir = g_strconcat("GIT_DIR=", repository, NULL);
    const ProcessSpec spec = { .argv = argv, .env = ARGV(git_dir), .timeout_ms = FETCH_TIMEOUT_MS };
    g_auto(ProcessResult) result = { 0 };

    if (!gitcmd_run(&spec, &result, error))
        return FALSE;
    if (result.status == 0)
        return TRUE;

    g_autofree char *complaint = text_one_line(text_or(result.err, "git did not finish"), 500);

    g_message("working copies may lack some tags: %s", complaint);
    if (gitcmd_was_killed(&result) || gitcmd_lacked_room(complaint))
        return fail(error, ERROR_FAILED, "cannot copy the tags: %s", complaint);
    return TRUE;
}

gboolean
tags_follow(const char *repository, const char *url, GError **error)
{
    return run_in(repository,
                  ARGV("-c", "protocol.file.allow=always", "fetch", "--quiet", "--prune",
                       "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--", url,
                       "+refs/tags/*:refs/tags/*"),
                  error) &&
           run_in(repository, ARGV("pack-refs"), error);
}

char *
tags_packed(const char *repository)
{
    g_autofree char *path = g_build_filename(repository, "packed-refs", NULL);
    g_autofree char *all = files_read(path);
    GString *tags = g_string_new(NULL);

    for (char *rest = all, *line; (line = strsep(&rest, "\n")) != NULL;)
        if (strstr(line, " refs/tags/") != NULL)
            g_string_append_printf(tags, "%s\n", line);
    return g_string_free(tags, FALSE);
}
