/* Shared resources. The test's own positions stand for other processes in the queue. */
#include "fixture.h"

#include "base/pb.h"
#include "process/process.h"
#include "sandbox/resource_queue.h"

#include <string.h>

typedef struct {
    Fixture *f;
    QueuePosition *ahead, *behind;
    guint waits;
    gboolean acquired, overdue;
} Watcher;

static ResourceConfig *
add_screen(Fixture *f)
{
    ResourceConfig *screen = pb_new(resource_config);

    screen->name = g_strdup("screen");
    pb_append(f->config, resources, screen);
    reset(f, f->tip, f->tip);
    return screen;
}

/* Lets the run go first after it has waited for longer than its timeout. */
static gboolean
on_tick(gpointer data, const SandboxProgress *progress)
{
    Watcher *watcher = data;

    watcher->acquired |= g_str_equal(progress->acquired, "screen");
    watcher->overdue |= g_str_equal(progress->overdue, "screen");
    if (watcher->behind != NULL && *progress->acquired != '\0')
        g_assert_false(resource_queue_is_first(watcher->behind));
    if (g_str_equal(progress->waiting_for, "screen") && ++watcher->waits == 9) {
        host(watcher->f, "test ! -e ../out/ran; rm -f ../out/busy");
        watcher->behind = resource_queue_join("screen", NULL);
        g_clear_pointer(&watcher->ahead, resource_queue_leave);
    }
    return TRUE;
}

static SandboxResult
run(Watcher *watcher, const char *command, const char *const *resources, gint64 timeout_ms)
{
    SandboxSpec spec = { rooted(watcher->f, command), .resources = resources,
                         .timeout_ms = timeout_ms, .watch = { .tick = on_tick, watcher } };
    SandboxResult result;

    g_assert_true(slot_run(watcher->f->slot, &spec, &result, NULL));
    return result;
}

static void
assert_waits_its_turn(Watcher *watcher, const char *command, const char *const *resources)
{
    SandboxResult result = run(watcher, command, resources, 1900);

    g_assert_cmpint(result.status, ==, 0);
    g_assert_cmpint(result.waited_ms, >=, 2000);
    g_assert_true(watcher->acquired && resource_queue_is_first(watcher->behind));
    resource_queue_leave(watcher->behind);
}

static void
test_check_waits_its_turn(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    add_screen(f);
    assert_waits_its_turn(&(Watcher){ f, resource_queue_join("screen", NULL) },
                          "nightshift-hold screen touch %s/out/ran", ARGV("screen"));
}

static void
test_command_yields_to_the_user(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    add_screen(f)->busy_when = g_strdup(rooted(f, "test -e %s/out/busy"));
    host(f, "touch ../out/busy");
    assert_waits_its_turn(&(Watcher){ f }, "nightshift-hold screen touch %s/out/ran", NULL);
}

static void
test_deadline_ends_the_command(Fixture *f, gconstpointer backend)
{
    Watcher watcher = { f };

    f->config->sandbox->backend = GPOINTER_TO_INT(backend);
    add_screen(f)->deadline_ms = 300;

    SandboxResult result = run(&watcher,
                               "nightshift-hold screen flock lock setsid sleep 99\n"
                               "echo status $?; flock -n lock echo freed",
                               NULL, 0);

    g_assert_nonnull(
        strstr(result.tail, "past its deadline, so the command was ended\nstatus 124\nfreed"));
    g_assert_true(watcher.overdue);
    g_assert_cmpint(run(&watcher, "sleep 99", ARGV("screen"), 0).end, ==, SANDBOX_TIMED_OUT);
    result = run(&watcher, "nightshift-hold gpu true", NULL, 0);
    g_assert_nonnull(strstr(result.tail, "no resource named gpu"));
}

static void
test_queueing_behind_itself_is_not_waiting(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    add_screen(f)->deadline_ms = 20000;

    SandboxResult result =
        run(&(Watcher){ f }, "nightshift-hold screen nightshift-hold screen true", NULL, 1500);

    g_assert_cmpint(result.end, ==, SANDBOX_TIMED_OUT);
    g_assert_cmpint(result.waited_ms, ==, 0);
}

static void
test_display_and_devices_come_with_the_resource(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    const char *look = "echo \"[$DISPLAY]\"; cat ~/.Xauthority 2>/dev/null; ls /dev | grep -x kmsg";
    ResourceConfig *screen = add_screen(f);
    Watcher watcher = { f };

    screen->display = TRUE;
    pb_append(screen, devices, g_strdup("/dev/kms?"));
    g_setenv("DISPLAY", ":77", TRUE);
    host(f, "echo cookie > ~/.Xauthority");

    SandboxResult with = run(&watcher, look, ARGV("screen"), 0),
                  without = run(&watcher, look, NULL, 0);

    assert_text(with.tail, g_file_test("/dev/kmsg", G_FILE_TEST_EXISTS) ? "[:77]\ncookie\nkmsg\n"
                                                                        : "[:77]\ncookie\n");
    assert_text(without.tail, "[]\n");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    fixture_add("/resources/check-waits-its-turn", test_check_waits_its_turn, NULL);
    fixture_add("/resources/command-yields-to-the-user", test_command_yields_to_the_user, NULL);
    fixture_add("/resources/deadline", test_deadline_ends_the_command, NULL);
    fixture_add("/resources/deadline-unconfined", test_deadline_ends_the_command,
                GINT_TO_POINTER(SANDBOX_CONFIG__BACKEND__NONE));
    fixture_add("/resources/behind-itself", test_queueing_behind_itself_is_not_waiting, NULL);
    fixture_add("/resources/display-and-devices", test_display_and_devices_come_with_the_resource,
                NULL);
    return g_test_run();
}
