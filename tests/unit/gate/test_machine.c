/* A git that is killed or has no room has refused nothing: the same intent is tried again. */
#include "repo_fixture.h"

#include "../shell.h"
#include "base/error.h"
#include "sync/locked_mirror.h"

#include <sys/mount.h>

#define WORK "echo task >> a; rm b; mkdir d; seq 3000 > d/new"
#define HAS_TASK(where) "git log -1 " where " | grep -q 'Nightshift-Task: task'\n"
#define CLEAN "test -z \"$(git status --porcelain)$(find .git -name '*.lock')\"\n"
#define ONE_BRANCH "test $(git branch --list 'nightshift/*') = nightshift/2030-01-01\n"

/* The target's upstream is not the default, which would take the push as well. */
#define UPSTREAM                                                                                   \
    "git clone -q --bare . ../up; git -C ../up branch trunk; git remote add up ../up\n"            \
    "git fetch -q up; git branch -qu up/trunk"

static const struct Publishing {
    const char *name;
    Mode mode;
    const char *before, *then;
} publishings[] = {
    { "merge", MODE__MERGE, "", HAS_TASK("main") },
    { "merge-elsewhere", MODE__MERGE, "git checkout -qb mine", HAS_TASK("main") },
    { "branch", MODE__BRANCH, "", HAS_TASK("nightshift/2030-01-01") ONE_BRANCH },
    { "diff", MODE__DIFF, "", "(cd $M; " HAS_TASK("refs/lines/diff") ")" },
    { "push", MODE__PUSH, UPSTREAM,
      HAS_TASK("up/trunk") "for r in up remote; do\n"
                           "test $(git -C ../$r rev-parse main) = $(git rev-parse main); done" },
};

static Intent *
green_task(RepoFixture *fixture, const char *before)
{
    fixture_sh(fixture, "%s", before);

    pb_autofree Task *task = fixture_task(fixture, "task", fixture_sync(fixture), WORK);

    return fixture_intent(fixture, TASKS(task));
}

static void
assert_done(const RepoFixture *fixture, const Intent *intent, const char *then)
{
    g_autoptr(GError) error = NULL;
    pb_autofree Published *published = fixture_publish(fixture, intent, &error);

    g_assert_no_error(error);
    g_assert_cmpint(published->outcome, ==, PUBLISHED__OUTCOME__DONE);
    fixture_sh(fixture, "%s\n" CLEAN, then);
}

static void
test_any_git_may_be_killed(gconstpointer data)
{
    const struct Publishing *publishing = data;

    for (guint nth = 1, was_killed = TRUE; was_killed; nth++) {
        g_autoptr(RepoFixture) fixture = fixture_new(publishing->mode, "");
        pb_autofree Intent *intent = green_task(fixture, publishing->before);

        shell_kill_git(fixture->folder, "*", nth);

        pb_autofree Published *first = fixture_publish(fixture, intent, NULL);

        was_killed = shell_spare_git(fixture->folder);
        g_assert_true(was_killed || nth > 1);
        if (first != NULL)
            fixture_sh(fixture, "%s", publishing->then);
        assert_done(fixture, intent, publishing->then);
    }
}

static void
test_the_disk_may_fill_at_any_write(gconstpointer data)
{
    const struct Publishing *publishing = data;

    for (guint pages = 0, had_room = FALSE; !had_room; pages++) {
        g_autoptr(RepoFixture) fixture = fixture_new(publishing->mode, "");
        pb_autofree Intent *intent = green_task(fixture, publishing->before);
        g_autoptr(GError) error = NULL;

        fixture_sh(fixture, "cp -a . ../copy");
        g_assert_no_errno(mount("disk", fixture->repo->path, "tmpfs", 0, "size=4m"));
        fixture_sh(fixture,
                   "cp -a ../copy/. .; cat /dev/zero > .git/filler || true\n"
                   "truncate -s -$((%u * $(getconf PAGESIZE))) .git/filler",
                   pages);

        pb_autofree Published *first = fixture_publish(fixture, intent, &error);

        had_room = first != NULL;
        g_assert_true(had_room ? pages > 0 : error_tells_of_full_disk(error->message));
        fixture_sh(fixture, "rm .git/filler");
        assert_done(fixture, intent, publishing->then);
        g_assert_no_errno(umount2(fixture->repo->path, MNT_DETACH));
    }
}

/* `unit` is the mount option that limits the disk: its pages, or its files. */
static void
test_full_mirror_makes_no_conflict(gconstpointer unit)
{
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__MERGE, "");
    pb_autofree Task *task = fixture_task(fixture, "task", NULL, "echo task >> a");
    g_autofree char *mirror = mirror_path("app");
    g_autofree char *limit = g_strconcat(unit, "=200", NULL);

    fixture_sh(fixture, "sed -i 1d a; save");
    fixture_sync(fixture);
    fixture_sh(fixture, "cp -a $M ../copy");
    for (guint room = 0, had_room = FALSE; !had_room; room++) {
        g_autoptr(GError) error = NULL;

        g_assert_no_errno(mount("disk", mirror, "tmpfs", 0, limit));
        fixture_sh(fixture,
                   "cp -a ../copy/. $M; n=0; while echo > $M/filler$n; do n=$((n + 1)); done\n"
                   "for n in $(seq %u); do rm $M/filler$n; done",
                   room);

        pb_autofree Chain *chain = fixture_try_chain(fixture, TASKS(task), &error);

        had_room = chain != NULL;
        if (had_room)
            g_assert_cmpuint(chain->n_links, ==, 1);
        else if (!error_tells_of_full_disk(error->message))
            g_assert_no_error(error);
        g_assert_true(!had_room || room > 0);
        g_assert_no_errno(umount2(mirror, MNT_DETACH));
    }
}

/* A git that is killed before it renames a ref's lock leaves it, with the new commit in it. */
static void
test_lock_of_a_killed_git_is_removed(gconstpointer data)
{
    const struct Publishing *publishing = data;
    g_autoptr(RepoFixture) fixture = fixture_new(publishing->mode, "");
    pb_autofree Intent *intent = green_task(fixture, publishing->before);

    fixture_sh(fixture, "mkdir .git/refs/heads/nightshift; echo %s > .git/refs/%s.lock",
               intent_tip(intent),
               publishing->mode == MODE__PUSH ? "remotes/up/trunk" : "heads/nightshift/2030-01-01");
    pb_free(fixture_publish(fixture, intent, NULL));
    assert_done(fixture, intent, publishing->then);
}

static void
test_killed_transport_is_no_refusal(void)
{
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__PUSH, "");
    pb_autofree Intent *intent =
        green_task(fixture, "git config remote.origin.receivepack 'kill -9 $$'");

    g_assert_null(fixture_publish(fixture, intent, NULL));
    fixture_sh(fixture, "git config --unset remote.origin.receivepack");
    assert_done(fixture, intent, HAS_TASK("origin/main"));
}

/* The writer dies with the files and the index in place. Then any git of the next try is killed. */
static void
test_killed_recovery_blames_no_file_on_the_user(void)
{
    for (guint nth = 1, was_killed = TRUE; was_killed; nth++) {
        g_autoptr(RepoFixture) fixture = fixture_new(MODE__MERGE, "");
        pb_autofree Intent *intent =
            green_task(fixture, "echo 'a eol=crlf' > .git/info/attributes");

        shell_kill_git_and_caller(fixture->folder, "*update-ref*Fast-forward*");
        g_assert_null(fixture_publish(fixture, intent, NULL));
        g_assert_true(shell_spare_git(fixture->folder));
        fixture_sh(fixture, "test -e .git/index.lock; grep -q task a");
        shell_kill_git(fixture->folder, "*", nth);

        pb_autofree Published *second = fixture_publish(fixture, intent, NULL);

        was_killed = shell_spare_git(fixture->folder);
        g_assert_true(was_killed || nth > 1);
        if (second != NULL)
            g_assert_cmpint(second->outcome, ==, PUBLISHED__OUTCOME__DONE);
        assert_done(fixture, intent, HAS_TASK("main"));
    }
}

static void
test_killed_git_drops_no_merge_driver(void)
{
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__MERGE, "git config merge.ours.driver true");
    TargetRequest request = TARGET_REQUEST__INIT;

    request.repo = fixture->repo;
    request.full_sync = TRUE;
    shell_kill_git(fixture->folder, "*--get-regexp*", 1);
    g_assert_null(sync_job.run(&request, NULL));
    g_assert_true(shell_spare_git(fixture->folder));
    fixture_sh(fixture, "git -C $M config merge.ours.driver");
}

static void
test_killed_git_drops_no_tag(gconstpointer pattern)
{
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__MERGE, "");
    TargetRequest request = TARGET_REQUEST__INIT;

    request.repo = fixture->repo;
    request.full_sync = TRUE;
    fixture_sh(fixture, "git tag v1");
    shell_kill_git(fixture->folder, pattern, 1);
    g_assert_null(sync_job.run(&request, NULL));
    g_assert_true(shell_spare_git(fixture->folder));
    pb_free(sync_job.run(&request, NULL));
    fixture_sh(fixture, "grep refs/tags/v1 $M/packed-refs");
}

static void
test_killed_merge_driver_makes_no_conflict(void)
{
    g_autoptr(RepoFixture) fixture = fixture_new(
        MODE__MERGE, "echo 'a merge=x' > .gitattributes; git config merge.x.driver 'kill -9 $$'");
    pb_autofree Task *task = fixture_task(fixture, "task", NULL, "echo task >> a");

    fixture_sh(fixture, "sed -i 1d a; save");
    fixture_sync(fixture);
    g_assert_null(fixture_try_chain(fixture, TASKS(task), NULL));
}

static void
test_unreadable_script_lets_nothing_through(void)
{
    g_autoptr(RepoFixture) fixture =
        fixture_new(MODE__MERGE, "printf 'test:\\n\\t./t\\n' > Makefile");
    pb_autofree Task *task = fixture_task(fixture, "task", NULL, "echo 'test:' > Makefile");
    CheckConfig *check = pb_new(check_config);

    pb_set(&check->run, "make test");
    pb_append(fixture->repo, checks, check);
    fixture_sh(fixture, "file=$M/objects/$(git rev-parse main:Makefile | sed 's,..,&/,')\n"
                        "rm $file; touch $file");
    g_assert_null(fixture_try_chain(fixture, TASKS(task), NULL));
}

static void
add_test(const char *group, const struct Publishing *publishing, GTestDataFunc test)
{
    g_autofree char *name = g_strconcat("/machine/", group, "/", publishing->name, NULL);

    g_test_add_data_func(name, publishing, test);
}

int
main(int argc, char **argv)
{
    shell_enter_own_namespace();
    g_test_init(&argc, &argv, NULL);
    for (const struct Publishing *publishing = publishings;
         publishing < publishings + G_N_ELEMENTS(publishings); publishing++) {
        add_test("any-git-may-be-killed", publishing, test_any_git_may_be_killed);
        if (publishing->mode != MODE__DIFF)
            add_test("the-disk-may-fill-at-any-write", publishing,
                     test_the_disk_may_fill_at_any_write);
        if (publishing->mode == MODE__BRANCH || publishing->mode == MODE__PUSH)
            add_test("lock-of-a-killed-git-is-removed", publishing,
                     test_lock_of_a_killed_git_is_removed);
    }
    g_test_add_data_func("/machine/full-mirror-makes-no-conflict/pages", "nr_blocks",
                         test_full_mirror_makes_no_conflict);
    g_test_add_data_func("/machine/full-mirror-makes-no-conflict/files", "nr_inodes",
                         test_full_mirror_makes_no_conflict);
    g_test_add_func("/machine/killed-transport-is-no-refusal", test_killed_transport_is_no_refusal);
    g_test_add_func("/machine/killed-recovery-blames-no-file-on-the-user",
                    test_killed_recovery_blames_no_file_on_the_user);
    g_test_add_func("/machine/killed-git-drops-no-merge-driver",
                    test_killed_git_drops_no_merge_driver);
    g_test_add_data_func("/machine/killed-git-drops-no-tag/fetch", "*refs/tags*",
                         test_killed_git_drops_no_tag);
    g_test_add_data_func("/machine/killed-git-drops-no-tag/pack", "*pack-refs",
                         test_killed_git_drops_no_tag);
    g_test_add_func("/machine/killed-merge-driver-makes-no-conflict",
                    test_killed_merge_driver_makes_no_conflict);
    g_test_add_func("/machine/unreadable-script-lets-nothing-through",
                    test_unreadable_script_lets_nothing_through);
    return g_test_run();
}
