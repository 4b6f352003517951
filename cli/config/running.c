#include "config/running.h"

#include "base/error.h"
#include "base/pb.h"
#include "git/source.h"
#include "github/github.h"
#include "task/task.h"

gboolean
config_yields_to_night(const Config *in_force, const char *nights_file, const char *file,
                       gboolean named)
{
    for (gsize i = 0; i < in_force->n_repos; i++)
        if (g_str_has_prefix(in_force->repos[i]->target, GITHUB_WAVE_PREFIX))
            return TRUE;
    return !named && !g_str_equal(nights_file, file);
}

gboolean
config_check_same_targets(const Config *in_force, const Config *config, const char *file,
                          GError **error)
{
    for (gsize i = 0; i < in_force->n_repos; i++) {
        const RepoConfig *repo = in_force->repos[i], *other = config_repo(config, repo->name);

        if (other == NULL || !source_is_same(repo, other))
            return fail(error, ERROR_INVALID,
                        "a night is running on %s of %s in mode %s, and %s would change that; "
                        "leave out --config, or stop the night first with `nightshift down`",
                        repo->target, repo->name, pb_enum_name(mode, repo->mode), file);
    }
    return TRUE;
}
