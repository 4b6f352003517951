/* The part of mirror.h that needs no libgit2, apart so that a program can do without loading it. */
#include "git/mirror.h"

#include "base/site.h"
#include "base/text.h"

char *
mirror_task_refs(const char *kind, const char *task)
{
    g_autofree char *name = text_file_name(task);

    return g_strconcat(kind, name, "/", NULL);
}

char *
mirror_ref_task(const char *kind, const char *ref)
{
    const char *name = ref + strlen(kind);
    char *task = g_uri_unescape_segment(name, strchr(name, '/'), NULL);

    return task != NULL ? task : g_strdup(name);
}

char *
mirror_path(const char *repo)
{
    g_autofree char *name = text_file_name(repo);

    return site_path("mirrors/%s.git", name);
}

char *
mirror_url(const char *repo)
{
    const char *served_at = g_getenv("NIGHTSHIFT_MIRROR_URL");
    g_autofree char *path = mirror_path(repo);

    if (text_is_empty(served_at))
        return g_steal_pointer(&path);

    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *escaped = g_uri_escape_string(name, NULL, FALSE);

    return g_build_path("/", served_at, strstr(served_at, "://") ? escaped : name, NULL);
}

const char *
mirror_branch_ref(Mode mode)
{
    if (mode == MODE__DIFF || mode == MODE__RESEARCH)
        return "refs/lines/diff";
    return mode == MODE__BRANCH ? "refs/lines/branch" : "refs/lines/target";
}
