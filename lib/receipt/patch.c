#include "receipt/patch.h"

#include "git/command.h"

GBytes *
patch_between(const char *folder, const char *from, const char *to, PatchForm form, GError **error)
{
    static const char *const options[] = {
        [PATCH_TO_READ] = "--patch",
        [PATCH_TO_APPLY] = "--binary",
        [PATCH_STAT] = "--stat=100",
    };
    const ProcessSpec spec = {
        .argv = ARGV("-c", "core.quotePath=false", "diff-tree", "-r", "-M", options[form],
                     "--end-of-options", from, to, "--"),
        .cwd = folder,
    };
    g_auto(ProcessResult) result = { 0 };

    if (!gitcmd_require(&spec, "cannot read the change", &result, error))
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&result.out), result.out_size);
}

GBytes *
patch_of_attempt(const char *folder, const Attempt *attempt, PatchForm form, GError **error)
{
    return patch_between(folder, attempt->onto, attempt->commit, form, error);
}
