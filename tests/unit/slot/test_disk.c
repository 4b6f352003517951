/* A full disk is our fault and passes. The disk is a small tmpfs, in a namespace of this test's. */
#include "fixture.h"

#include "../shell.h"
#include "base/error.h"
#include "base/files.h"
#include "base/site.h"

#include <sys/mount.h>

#define FILL "cat /dev/zero > ../state/slots/filler || true"
#define FREE "rm ../state/slots/filler"

static void
assert_unavailable(gboolean succeeded, GError **error)
{
    g_assert_false(succeeded);
    g_assert_error(*error, NIGHTSHIFT_ERROR, ERROR_UNAVAILABLE);
    g_clear_error(error);
}

static void
test_full_disk(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    const char *disk = rooted(f, "%s/state/slots");
    SlotStart start = { f->tip, .rescue_ref = "refs/rescued" };
    SandboxSpec write = { .command = "head -c 99999 /dev/zero > more" };
    SandboxSpec careless = { .command = "echo finding > report || true" };
    g_autoptr(GError) error = NULL;
    SandboxResult result;
    char *made = NULL;

    g_setenv(SITE_STATE_VARIABLE, rooted(f, "%s/state"), TRUE);
    g_assert_true(files_make_folder(disk, NULL));
    g_assert_no_errno(mount("disk", disk, "tmpfs", 0, "size=8m"));
    reset(f, f->tip, f->tip);
    g_assert_true(slot_reset(f->slot, &start, &result, NULL));
    inside(f, "echo precious > work");

    host(f, FILL);
    assert_unavailable(slot_run(f->slot, &write, &result, &error), &error);
    assert_unavailable(slot_run(f->slot, &careless, &result, &error), &error);
    assert_unavailable(slot_harvest(f->slot, "refs/heads/work", "m", &made, &error), &error);
    assert_unavailable(slot_reset(f->slot, &start, &result, &error), &error);
    host(f, FREE);
    reset(f, f->tip, f->tip);
    assert_text(host(f, "git -C .git/nightshift/mirror show rescued:work"), "precious");

    start = (SlotStart){ commit(f, "head -c 2000000 /dev/urandom > large") };
    host(f, FILL);
    assert_unavailable(slot_reset(f->slot, &start, &result, &error), &error);
    host(f, FREE);
    reset(f, f->tip, f->tip);
    assert_text(inside(f, "git status --short; wc -c < large"), "2000000");
    g_assert_no_errno(umount2(disk, MNT_DETACH));
}

int
main(int argc, char **argv)
{
    shell_enter_own_namespace();
    g_test_init(&argc, &argv, NULL);
    fixture_add("/disk/full-is-our-fault-and-loses-nothing", test_full_disk, NULL);
    return g_test_run();
}
