/* The second signal: one look at what the forge's CI says of a staged commit. */
#include "github/github.h"
#include "sync/remote.h"

static gboolean
stage(const TargetRequest *request, GError **error)
{
    g_autoptr(LockedMirror) locked = locked_mirror_open(request->repo, error);

    return locked != NULL && remote_stage(locked, request->commit, error);
}

static gpointer
run(gconstpointer data, GError **error)
{
    const TargetRequest *request = data;
    g_autoptr(Github) github = github_new(request->github, error);

    if (github == NULL || (!request->staged && !stage(request, error)))
        return NULL;
    return github_ci(github, request->commit, error);
}

const JobKind ci_job = { "ci", PB_TYPE(target_request), PB_TYPE(ci_verdict), .run = run };
