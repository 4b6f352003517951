#include "repo_fixture.h"

#include "../shell.h"
#include "base/error.h"
#include "sync/locked_mirror.h"

#define MOVED PUBLISHED__OUTCOME__MOVED
#define DONE PUBLISHED__OUTCOME__DONE
#define COLLIDED PUBLISHED__OUTCOME__COLLIDED
#define USER_BUSY PUBLISHED__OUTCOME__USER_BUSY
#define REFUSED PUBLISHED__OUTCOME__REFUSED

#define WORK "echo task >> a; rm b; mkdir d; echo task > d/new"
#define SNAPSHOT                                                                                   \
    "{ git rev-parse main; git ls-files -s; find . -name .git -prune -o ! -type d -print | sort "  \
    "| "                                                                                           \
    "xargs cksum; }"
#define LANDED "git log -1 main | grep -q 'Nightshift-Task: task'"
#define CLEAN LANDED "; test -z \"$(git status --porcelain)\"; grep -q task a"

/* What the user does between the green run and the landing. Unless it lands, nothing may change. */
static const struct Case {
    const char *name, *user;
    Published__Outcome outcome;
    const char *then;
} cases[] = {
    { "clean", "", DONE, CLEAN },
    { "only-touched", "touch -d 2001-01-01 a", DONE, CLEAN },
    { "other-work", "echo 1 > c; echo 2 > staged; git add staged; mkdir d; echo 3 > d/mine", DONE,
      LANDED "; test \"$(git status --porcelain | xargs)\" = 'M c A staged ?? d/mine'" },
    { "hooks-and-options",
      "mkdir .git/hooks; for h in post-merge reference-transaction; do\n"
      "printf '#!/bin/sh\\ntouch ran\\n' > .git/hooks/$h; chmod +x .git/hooks/$h; done\n"
      "git config branch.main.mergeOptions --squash; git config merge.ff false\n"
      "git config merge.verifySignatures true",
      DONE, CLEAN },
    { "sparse", "git sparse-checkout set --no-cone /c", DONE, LANDED "; test ! -e a" },
    { "on-another-branch", "git checkout -qb mine; echo mine > a", DONE,
      LANDED "; test $(cat a) = mine; test $(git branch --show-current) = mine" },
    { "in-another-worktree", "git checkout -qb mine; git worktree add -q ../w main", DONE,
      "test -e b; cd ../w; " CLEAN },
    { "edited", "echo mine > a", COLLIDED },
    { "edited-with-autostash", "git config merge.autoStash true; sed -i 1d a", COLLIDED },
    { "edited-and-hidden", "git update-index --assume-unchanged a; echo mine > a", COLLIDED },
    { "edited-and-skipped", "git update-index --skip-worktree a; echo mine > a", COLLIDED },
    { "edited-what-it-deletes", "echo mine > b", COLLIDED },
    { "staged", "echo mine > a; git add a; seq 20 > a", COLLIDED },
    { "deleted", "rm a", COLLIDED },
    { "untracked", "mkdir d; echo mine > d/new", COLLIDED },
    { "ignored", "echo d > .git/info/exclude; mkdir d; echo mine > d/new", COLLIDED },
    { "ignored-file-for-folder", "echo d > .git/info/exclude; echo mine > d", COLLIDED },
    { "ignored-folder-for-file", "echo d > .git/info/exclude; mkdir -p d/new; echo > d/new/x",
      COLLIDED },
    { "failing-filter",
      "echo 'new filter=x' > .git/info/attributes; git config filter.x.smudge false\n"
      "git config filter.x.required true",
      COLLIDED },
    { "branch-is-locked", "touch .git/refs/heads/main.lock", USER_BUSY },
    { "committed", "echo 1 > c; save", MOVED },
    { "dropped-a-commit", "git reset -q --hard HEAD^", MOVED },
    { "dropped-it-from-elsewhere", "git checkout -qb mine; git branch -f main main^", MOVED },
    { "rebasing", "git rebase -q -x false HEAD^ || true", USER_BUSY },
    { "merging", "git checkout -qb x HEAD^; save; git checkout -q main; git merge -q --no-commit x",
      USER_BUSY },
    { "committing", "touch .git/index.lock", USER_BUSY, "test -e .git/index.lock" },
};

static void
assert_outcome(const RepoFixture *fixture, const Intent *intent, Published__Outcome outcome)
{
    g_autoptr(GError) error = NULL;
    pb_autofree Published *published = fixture_publish(fixture, intent, &error);

    g_assert_no_error(error);
    g_assert_cmpint(published->outcome, ==, outcome);
}

static Intent *
green_task(RepoFixture *fixture)
{
    pb_autofree Task *task = fixture_task(fixture, "task", fixture_sync(fixture), WORK);

    return fixture_intent(fixture, TASKS(task));
}

static void
test_case(gconstpointer data)
{
    const struct Case *c = data;
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__MERGE, "save; echo c > c");
    pb_autofree Intent *intent = green_task(fixture);

    fixture_sh(fixture, "%s\n" SNAPSHOT " > ../before", c->user);
    assert_outcome(fixture, intent, c->outcome);
    if (c->outcome != DONE)
        fixture_sh(fixture, SNAPSHOT " | diff ../before -");
    if (c->then != NULL)
        fixture_sh(fixture, "%s", c->then);
}

static void
test_late_gate_publishes_nothing(void)
{
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__MERGE, "");
    pb_autofree Intent *abandoned = green_task(fixture);

    fixture_sh(fixture, "echo mine > a");
    assert_outcome(fixture, abandoned, COLLIDED);
    fixture_sh(fixture, "git checkout -q a");
    assert_outcome(fixture, abandoned, MOVED);

    pb_autofree Intent *finished = green_task(fixture);

    assert_outcome(fixture, finished, DONE);
    fixture_sh(fixture, "git reset -q --hard %s", finished->old_tip);
    assert_outcome(fixture, finished, DONE);
    fixture_sh(fixture, "test $(git rev-parse main) = %s", finished->old_tip);
}

static void
test_submodule_is_not_written_over(void)
{
    g_autoptr(RepoFixture) fixture =
        fixture_new(MODE__MERGE, "git init -q sub; (cd sub; save; echo > mine)");

    g_assert_cmpint(fixture_land(fixture, "task", "git rm -q sub; echo > sub"), ==, COLLIDED);
    fixture_sh(fixture, "test -e sub/mine");
}

static void
test_intent_outlives_a_rename(void)
{
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__MERGE, "");
    pb_autofree Intent *for_main = green_task(fixture);

    fixture_sh(fixture, "git branch -m trunk");
    pb_set(&fixture->repo->target, "trunk");
    assert_outcome(fixture, for_main, MOVED);

    pb_autofree Intent *for_trunk = green_task(fixture);

    fixture_sh(fixture, "mv ../app ../moved");
    pb_setf(&fixture->repo->path, "%s/moved", fixture->folder);
    assert_outcome(fixture, for_trunk, DONE);
}

static void
test_large_files_come_with_their_pointers(void)
{
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__MERGE, "");

    g_assert_cmpint(
        fixture_land(fixture, "task",
                     "id=$(echo big | sha256sum | cut -c-64); echo \"oid sha256:$id\" > big\n"
                     "to=$M/lfs/objects/$(echo $id | sed -E 's,(..)(..).*,\\1/\\2,')\n"
                     "mkdir -p $to; echo big > $to/$id"),
        ==, DONE);
    fixture_sh(fixture, "diff -r $M/lfs .git/lfs");
}

/* A filter kills git as it comes to write d/new, after it has written a. */
static void
test_killed_git_changes_nothing(void)
{
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__MERGE, "");
    pb_autofree Intent *intent = green_task(fixture);

    fixture_sh(fixture, "echo 'new filter=kill' > .git/info/attributes\n"
                        "git config filter.kill.smudge 'kill -9 $PPID'\n" SNAPSHOT " > ../before");
    g_assert_null(fixture_publish(fixture, intent, NULL));
    fixture_sh(fixture, SNAPSHOT " | diff ../before -; test ! -e .git/index.lock\n"
                                 "git config --unset filter.kill.smudge");
    assert_outcome(fixture, intent, DONE);
    fixture_sh(fixture, CLEAN);
}

/*
 * The writer dies as it comes to write d/new, after it has removed b and written a. No program runs
 * between two swaps, so it is killed after the last, and that file is put back in its slot.
 */
static Intent *
killed_half_way(RepoFixture *fixture)
{
    Intent *intent = green_task(fixture);

    fixture_sh(fixture, "echo 'a eol=crlf' > .git/info/attributes; echo mine > c");
    shell_kill_git_and_caller(fixture->folder, "*update-index*--refresh*");
    g_assert_null(fixture_publish(fixture, intent, NULL));
    g_assert_true(shell_spare_git(fixture->folder));
    fixture_sh(fixture, "test -e .git/index.lock; test ! -e b; grep -q task a\n"
                        "mv d/new .git/nightshift-write/stage/2");
    return intent;
}

static void
test_killed_fast_forward_is_finished(void)
{
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__MERGE, "echo c > c");
    pb_autofree Intent *intent = killed_half_way(fixture);

    assert_outcome(fixture, intent, DONE);
    fixture_sh(fixture, LANDED "; test \"$(git status --porcelain)\" = ' M c'; grep -q task d/new");
}

static void
test_killed_fast_forward_spares_later_edits(void)
{
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__MERGE, "echo c > c");
    pb_autofree Intent *intent = killed_half_way(fixture);

    fixture_sh(fixture, "mkdir -p d; echo mine > d/new");
    assert_outcome(fixture, intent, COLLIDED);
    fixture_sh(fixture,
               "test \"$(git status --porcelain | xargs)\" = 'M c ?? d/'; grep -q mine d/new");
}

static void
test_push_never_forces(void)
{
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__PUSH, "save");
    pb_autofree Intent *stale = green_task(fixture);

    fixture_sh(fixture, "git -C ../remote update-ref refs/heads/main main^");
    assert_outcome(fixture, stale, MOVED);
    fixture_sh(fixture, "test $(git -C ../remote rev-parse main) = $(git rev-parse main^)");

    pb_autofree Intent *shut_out = green_task(fixture);

    fixture_sh(fixture, "mv ../remote ../away");
    assert_outcome(fixture, shut_out, REFUSED);
    fixture_sh(fixture, "mv ../away ../remote");

    pb_autofree Intent *intent = green_task(fixture);

    fixture_sh(fixture, "git config remote.origin.uploadpack 'echo Connection refused >&2; false'");
    g_assert_null(fixture_publish(fixture, intent, NULL));
    fixture_sh(fixture, "git config --unset remote.origin.uploadpack");
    assert_outcome(fixture, intent, DONE);
    fixture_sh(fixture, "test $(git rev-parse origin/main) = %s; test -e b; cd ../remote; " LANDED,
               intent_tip(intent));
}

static void
assert_files(RepoFixture *fixture, const char *files)
{
    fixture_sh(fixture, "test \"$(git -C $M ls-tree --name-only %s | xargs)\" = '%s'",
               fixture_sync(fixture), files);
}

static void
test_delivered_work_follows_the_target(void)
{
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__DIFF, "");

    fixture_sh(fixture, "echo > secret; save dropped");
    g_assert_cmpint(fixture_land(fixture, "one", "echo 1 > one; echo 1 > a"), ==, DONE);
    g_assert_cmpint(fixture_land(fixture, "two", "echo 2 > two"), ==, DONE);
    fixture_sh(fixture, "echo > mine; save");
    assert_files(fixture, "a b mine one secret two");
    fixture_sh(fixture, "git reset -q --hard HEAD~2");
    assert_files(fixture, "a b one two");
    fixture_sh(fixture,
               "test -z \"$(git -C $M log refs/lines/diff | grep dropped)\"; echo 3 > a; save");
    assert_files(fixture, "a b two");
    g_assert_cmpuint(fixture->synced->n_notices, ==, 1);
    fixture_sh(fixture, "echo 2 > two; save");
    fixture_sync(fixture);
    g_assert_cmpstr(fixture->synced->tips->diff, ==, fixture->synced->tips->target);
}

static void
test_branch_that_the_user_took_over_is_left_alone(void)
{
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__BRANCH, "");

    g_assert_cmpint(fixture_land(fixture, "one", "echo > one"), ==, DONE);
    g_assert_cmpint(fixture_land(fixture, "two", "echo > two"), ==, DONE);
    fixture_sh(fixture,
               "git checkout -q nightshift/2030-01-01; test -e two; save mine; git checkout -q -");
    g_assert_cmpint(fixture_land(fixture, "three", "echo > three"), ==, DONE);
    fixture_sh(fixture, "git log -1 nightshift/2030-01-01 | grep -q mine\n"
                        "git cat-file -e nightshift/2030-01-01-2:three");
    assert_files(fixture, "a b one three two");
    fixture_sh(fixture, "git branch -qD nightshift/2030-01-01-2");
    assert_files(fixture, "a b");
}

static void
test_old_refs_expire_unless_their_task_is_open(void)
{
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__MERGE, "");
    TargetRequest request = TARGET_REQUEST__INIT;
    Task open = TASK__INIT;

    fixture_sh(
        fixture,
        "cd $M; git update-ref refs/attempts/young/1 HEAD\n"
        "old=$(GIT_COMMITTER_DATE=2001-01-01T00:00:00Z git commit-tree -m old HEAD^{tree})\n"
        "git update-ref refs/attempts/open/1 $old; git update-ref refs/attempts/over/1 $old");
    open.id = "open";
    request.repo = fixture->repo;
    request.full_sync = TRUE;
    request.keep_ms = 60000;
    request.tasks = TASKS(&open);
    request.n_tasks = 1;

    pb_autofree Synced *packed = upkeep_job.run(&request, NULL);
    pb_autofree Synced *synced = sync_job.run(&request, NULL);

    g_assert_true(packed != NULL && synced != NULL);
    fixture_sh(fixture,
               "test \"$(git -C $M for-each-ref --format='%%(refname:lstrip=2)' refs/attempts | "
               "xargs)\" = 'open/1 young/1'");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = g_strconcat("/publish/user/", cases[i].name, NULL);

        g_test_add_data_func(name, &cases[i], test_case);
    }
    g_test_add_func("/publish/late-gate-publishes-nothing", test_late_gate_publishes_nothing);
    g_test_add_func("/publish/submodule-is-not-written-over", test_submodule_is_not_written_over);
    g_test_add_func("/publish/intent-outlives-a-rename", test_intent_outlives_a_rename);
    g_test_add_func("/publish/large-files-come-with-their-pointers",
                    test_large_files_come_with_their_pointers);
    g_test_add_func("/publish/killed-git-changes-nothing", test_killed_git_changes_nothing);
    g_test_add_func("/publish/killed-fast-forward-is-finished",
                    test_killed_fast_forward_is_finished);
    g_test_add_func("/publish/killed-fast-forward-spares-later-edits",
                    test_killed_fast_forward_spares_later_edits);
    g_test_add_func("/publish/push-never-forces", test_push_never_forces);
    g_test_add_func("/publish/delivered-work-follows-the-target",
                    test_delivered_work_follows_the_target);
    g_test_add_func("/publish/branch-that-the-user-took-over-is-left-alone",
                    test_branch_that_the_user_took_over_is_left_alone);
    g_test_add_func("/publish/old-refs-expire-unless-their-task-is-open",
                    test_old_refs_expire_unless_their_task_is_open);
    return g_test_run();
}
