#include "scratch.h"

#include "base/error.h"
#include "base/files.h"
#include "process/process.h"

#include <glib/gstdio.h>
#include <stdlib.h>

void
scratch_write(const char *path, const char *text)
{
    g_autofree char *folder = g_path_get_dirname(path);

    g_assert_true(files_remove(path, NULL) && files_make_folder(folder, NULL));
    g_assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE,
                                           g_str_has_prefix(text, "#!") ? 0755 : 0644, NULL));
}

void
scratch_sh(const char *command)
{
    g_auto(ProcessResult) result = { 0 };
    const ProcessSpec spec = {
        .argv = ARGV("/bin/sh", "-ec", command),
        .env = ARGV("PATH=/usr/local/bin:/usr/bin:/bin", "GIT_AUTHOR_NAME=t", "EMAIL=t@example.com",
                    "GIT_COMMITTER_NAME=t"),
    };

    g_assert_true(process_run(&spec, &result, NULL));
    if (result.status != 0)
        g_error("%s: %s", command, result.err);
}

Scratch *
scratch_new(const char *const *files)
{
    Scratch *scratch = g_new0(Scratch, 1);
    g_autofree char *made = g_dir_make_tmp("nightshift-XXXXXX", NULL);
    g_autofree char *real = realpath(made, NULL);

    scratch->root = g_build_filename(real, "app", NULL);
    g_assert_true(files_make_folder(scratch->root, NULL));
    g_assert_cmpint(g_chdir(scratch->root), ==, 0);
    for (; files != NULL && *files != NULL; files += 2)
        scratch_write(files[0], files[1]);
    scratch_sh("git init -qb main --template=; git add -A; git commit -q --allow-empty -m start");
    return scratch;
}

void
scratch_free(Scratch *scratch)
{
    g_autofree char *folder = g_path_get_dirname(scratch->root);

    g_assert_cmpint(g_chdir("/"), ==, 0);
    g_assert_true(files_remove(folder, NULL));
    g_free(scratch->root);
    g_free(scratch);
}

void
assert_refusal(const GError *error, const char *pattern)
{
    g_assert_error(error, NIGHTSHIFT_ERROR, ERROR_INVALID);
    if (!g_pattern_match_simple(pattern, error->message))
        g_test_fail_printf("expected \"%s\", but got \"%s\"", pattern, error->message);
}
