#include "base/clock.h"
#include "base/files.h"

#include <glib/gstdio.h>
#include <utime.h>

static void
test_only_old_files_are_removed(void)
{
    g_autofree char *folder = g_dir_make_tmp("nightshift-files-XXXXXX", NULL);
    g_autofree char *old = g_build_filename(folder, "old", NULL);
    g_autofree char *recent = g_build_filename(folder, "recent", NULL);
    time_t two_hours_ago = (clock_now() - 2 * HOUR_MS) / SECOND_MS;

    g_assert_true(g_file_set_contents(old, "old", -1, NULL));
    g_assert_true(g_file_set_contents(recent, "recent", -1, NULL));
    g_assert_cmpint(g_utime(old, &(struct utimbuf){ two_hours_ago, two_hours_ago }), ==, 0);
    files_remove_old(folder, HOUR_MS);

    g_autofree char *gone = files_read(old);
    g_autofree char *kept = files_read(recent);

    g_assert_null(gone);
    g_assert_cmpstr(kept, ==, "recent");
    g_assert_true(files_remove(folder, NULL));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/files/only-old-ones-are-removed", test_only_old_files_are_removed);
    return g_test_run();
}
