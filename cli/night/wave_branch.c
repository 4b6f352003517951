#include "night/wave_branch.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/site.h"
#include "git/command.h"
#include "github/github.h"

#include <string.h>

#define HEADS "refs/heads/"
#define RECORD_FILE "github/wave"

WaveBranch *
wave_branch_find(const RepoConfig *repo, GError **error)
{
    Upstream *base = source_upstream(repo, error);

    if (base == NULL)
        return NULL;

    WaveBranch *wave = g_new0(WaveBranch, 1);
    g_autofree char *path = site_path(RECORD_FILE);
    g_autofree char *record = files_read(path);
    char *name = NULL;

    wave->base = base;
    wave->base_name = base->ref + strlen(HEADS);
    if (record != NULL)
        wave->started_at = g_ascii_strtoll(record, &name, 10);
    wave->resumed = name != NULL && g_str_has_prefix(g_strstrip(name), GITHUB_WAVE_PREFIX);
    if (!wave->resumed)
        wave->started_at = clock_now();
    wave->name = wave->resumed
                     ? g_strdup(name)
                     : clock_format(wave->started_at, GITHUB_WAVE_PREFIX "%Y-%m-%d-%H%M%S");
    return wave;
}

void
wave_branch_free(WaveBranch *wave)
{
    upstream_free(wave->base);
    g_free(wave->name);
    g_free(wave);
}

static gboolean
write_record(const WaveBranch *wave, GError **error)
{
    g_autofree char *path = site_path(RECORD_FILE);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *record =
        g_strdup_printf("%" G_GINT64_FORMAT " %s\n", wave->started_at, wave->name);

    return files_make_folder(folder, error) && g_file_set_contents(path, record, -1, error);
}

/* The gate publishes a branch at its configured remote, and else at origin. */
static gboolean
point_at_remote(const WaveBranch *wave, GError **error)
{
    g_autofree char *key = g_strdup_printf("branch.%s.remote", wave->name);

    return g_str_equal(wave->base->remote, "origin") ||
           gitcmd_do(wave->base->folder, ARGV("config", key, wave->base->remote), error);
}

static gboolean
fetch_base(const Upstream *base, GError **error)
{
    g_autofree char *refspec = g_strdup_printf("+%s:%s", base->ref, base->tracking);

    return gitcmd_do(base->folder,
                     ARGV("fetch", "--quiet", "--no-tags", "--no-write-fetch-head",
                          "--no-recurse-submodules", "--", base->remote, refspec),
                     error);
}

/* Its commit on the remote; "" if it is not there. */
static char *
remote_tip(const WaveBranch *wave, GError **error)
{
    g_autofree char *ref = g_strconcat(HEADS, wave->name, NULL);
    char *line =
        gitcmd_read(wave->base->folder, ARGV("ls-remote", "--", wave->base->remote, ref), error);

    if (line != NULL)
        line[strcspn(line, "\t")] = '\0';
    return line;
}

/* Moves it from exactly `from` to `to`; either is "" for no branch. */
static gboolean
push(const WaveBranch *wave, const char *from, const char *to, GError **error)
{
    g_autofree char *lease = g_strdup_printf("--force-with-lease=" HEADS "%s:%s", wave->name, from);
    g_autofree char *refspec = g_strdup_printf("%s:" HEADS "%s", to, wave->name);

    return gitcmd_do(wave->base->folder,
                     ARGV("push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", lease,
                          "--", wave->base->remote, refspec),
                     error);
}

gboolean
wave_branch_create(const WaveBranch *wave, GError **error)
{
    g_autofree char *tip = remote_tip(wave, error);

    if (tip == NULL || *tip != '\0')
        return tip != NULL;
    return fetch_base(wave->base, error) && write_record(wave, error) &&
           point_at_remote(wave, error) && push(wave, "", wave->base->tracking, error);
}

gboolean
wave_branch_drop_if_empty(const WaveBranch *wave, gboolean *out_dropped, GError **error)
{
    g_autofree char *tip = remote_tip(wave, error);

    if (tip == NULL || !fetch_base(wave->base, error))
        return FALSE;
    *out_dropped = *tip == '\0' ||
                   gitcmd_do(wave->base->folder,
                             ARGV("merge-base", "--is-ancestor", tip, wave->base->tracking), NULL);
    return !*out_dropped || *tip == '\0' || push(wave, tip, "", error);
}

gboolean
wave_branch_finish(const WaveBranch *wave, GError **error)
{
    g_autofree char *path = site_path(RECORD_FILE);
    g_autofree char *staging = g_strconcat(":" HEADS GITHUB_STAGING_PREFIX, wave->name, NULL);

    /* Failure is ignored: there may be no such branch. */
    gitcmd_do(wave->base->folder,
              ARGV("push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", "--",
                   wave->base->remote, staging),
              NULL);
    return files_remove(path, error);
}
