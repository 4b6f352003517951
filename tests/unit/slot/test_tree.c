/* What is harvested, and what a reset leaves. */
#include "fixture.h"

#include "../shell.h"
#include "base/error.h"
#include "base/pb.h"
#include "base/site.h"

#define LISTING "find . -path ./.git -prune -o -printf '%p %y\\n' | sort | xargs; cat src/a b"
#define GIT_FOLDER "cd .git; (find -printf '%p %y %m %n\\n'; grep -r --exclude=index .) | sort"
#define CLEAN ". d ./.gitignore f ./b f ./src d ./src/a f\none\ntwo"

static const struct Case {
    const char *name, *work, *harvested;
} cases[] = {
    { "/tree/nothing", "true", "empty" },
    { "/tree/uncommitted-work", "echo x > new; echo y >> b; rm src/a", "M b A new D src/a" },
    { "/tree/own-commits", "echo x > c; git add c; git commit -qm 'Nightshift-Task: x'; echo y > d",
      "A c A d" },
    { "/tree/empty-commit", "git commit -q --allow-empty -m done", "empty" },
    { "/tree/ignored-file", "echo x > a.log", "empty" },
    { "/tree/python-cache", "mkdir src/__pycache__; echo x > src/__pycache__/a.pyc", "empty" },
    { "/tree/same-size-and-time", "cp -p b /tmp; echo owt > b; touch -r /tmp/b b", "M b" },
    { "/tree/renamed-folder", "mv src lib", "A lib/a D src/a" },
    { "/tree/folder-made-a-link", "rm -r src; ln -s %s/out src", "A src D src/a" },
    { "/tree/nested-repository",
      "git init -q sub; git -C sub config core.fsmonitor 'touch x'; echo x > sub/f", "A sub/f" },
    { "/tree/repository-in-tracked-folder", "git init -q src", "empty" },
    { "/tree/git-folder-made-a-link", "rm -rf .git; ln -s %s/out .git; echo x > c", "A c" },
    { "/tree/git-files-edited",
      "cd .git; mkdir hooks; echo x | tee -a config info/exclude hooks/h refs/heads/new", "empty" },
    { "/tree/git-files-replaced",
      "cd .git; ln -f config refs/heads/main; ln -sf %s/out/x HEAD; rm -r info; ln -s %s/out info; "
      "chmod 0 refs; "
      "rm packed-refs; mkdir packed-refs; chmod +x objects/info/*",
      "empty" },
    { "/tree/closed-folders", "mkdir d; echo x > d/f; chmod 0 d/f d src b . ~", "A d/f" },
    { "/tree/fifo-for-a-file", "rm b; mkfifo b c", "D b" },
    { "/tree/attributes", "echo '* text eol=crlf' > .gitattributes; touch b", "A .gitattributes" },
};

static void
test_harvest_then_reset(Fixture *f, gconstpointer data)
{
    const struct Case *c = data;

    reset(f, f->tip, f->tip);

    g_autofree char *git_folder = g_strdup(inside(f, GIT_FOLDER));

    inside(f, c->work);
    assert_text(harvest(f), c->harvested);
    if (!g_str_equal(c->harvested, "empty")) {
        g_autofree char *wanted = g_strconcat(f->tip, " Our message", NULL);

        assert_text(host(f, "git -C .git/nightshift/mirror log -1 --format='%P %B' work"), wanted);
    }
    reset(f, f->tip, f->tip);
    assert_text(inside(f, GIT_FOLDER), git_folder);
    assert_text(inside(f, LISTING "; git status --short"), CLEAN);
    inside(f, c->work);
    reset(f, f->tip, f->tip);
    assert_text(inside(f, LISTING), CLEAN);
    assert_text(host(f, "ls -A ../out"), "");
}

static void
test_forbidden_path_is_the_attempts_fault(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    char *made = NULL;

    reset(f, f->tip, f->tip);
    inside(f, "mkdir .GIT; echo x > .GIT/config");
    g_assert_false(slot_harvest(f->slot, "refs/heads/work", "m", &made, &error));
    g_assert_error(error, NIGHTSHIFT_ERROR, ERROR_INVALID);
}

static void
test_damaged_slot_is_rebuilt(Fixture *f, gconstpointer damage)
{
    g_autofree char *script =
        g_strconcat("cd $(cat .git/nightshift/slots.path)/app.repo/lane-0; ", damage, NULL);

    reset(f, f->tip, f->tip);
    inside(f, "echo x > junk; echo y > b");
    host(f, script);
    reset(f, f->tip, f->tip);
    assert_text(inside(f, LISTING), CLEAN);
}

static void
test_dead_holders_work_is_saved(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    Slot *first = slot_acquire(f->config, f->repo, SLOT_LANE, f->url, NULL);
    SandboxResult setup;

    reset(f, f->tip, f->tip);
    g_assert_true(
        slot_reset(f->slot, &(SlotStart){ f->tip, .rescue_ref = "refs/rescued" }, &setup, NULL));
    inside(f, "echo precious > work");
    slot_release(first);
    g_clear_pointer(&f->slot, slot_release);
    host(f, "touch -d '8 days ago' $(cat .git/nightshift/slots.path)/app.repo/*.lock");
    g_assert_true(slot_prune(f->config, NULL));
    reset(f, f->tip, f->tip);
    assert_text(host(f, "git -C .git/nightshift/mirror show rescued:work"), "precious");
    assert_text(inside(f, LISTING), CLEAN);
}

static void
test_mirror_known_by_url(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    pb_setf(&f->url, "file://%s/.git/nightshift/mirror", f->repo->path);
    reset(f, f->tip, f->tip);
    host(f, "git tag -am One v1; git push -q .git/nightshift/mirror v1");
    reset(f, commit(f, "echo three > c"), NULL);
    g_assert_true(g_str_has_prefix(inside(f, "git describe"), "v1-1-g"));
    g_assert_true(slot_has(f->slot, "c") && !slot_has(f->slot, "src"));
    inside(f, "head -c 400000 /dev/urandom > big");
    assert_text(harvest(f), "A big");
}

static void
test_slots_are_reused_and_pruned(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    const char *list = "cd $(cat .git/nightshift/slots.path)/app.repo; echo */";

    reset(f, f->tip, f->tip);
    for (int i = 0; i < 3; i++) {
        slot_release(slot_acquire(f->config, f->repo, SLOT_LANE, f->url, NULL));
        slot_release(slot_acquire(f->config, f->repo, SLOT_GATE, f->url, NULL));
    }
    g_assert_true(slot_prune(f->config, NULL));
    assert_text(host(f, list), "gate-0/ lane-0/ lane-1/ shared/");
    host(f, "touch -d '8 days ago' $(cat .git/nightshift/slots.path)/app.repo/*.lock");
    g_assert_true(slot_prune(f->config, NULL));
    assert_text(host(f, list), "lane-0/ shared/");
}

static void
commit_submodules(Fixture *f)
{
    commit(f, "for m in inner outer; do git init -q ../$m; echo $m > ../$m/file; done\n"
              "git config --global protocol.file.allow always\n"
              "(cd ../inner; git add .; git commit -qm i)\n"
              "(cd ../outer; git submodule -q add ../inner deep; git add .; git commit -qm o)\n"
              "git submodule -q add ../outer lib/m; git submodule -q update --init --recursive");
}

static void
test_submodules_are_present(Fixture *f, gconstpointer source)
{
    commit_submodules(f);
    host(f, source);
    reset(f, f->tip, f->tip);
    inside(f, "git submodule update --init; echo bad > lib/m/file; touch lib/m/junk; git init -q "
              "lib/m; echo x > c");
    assert_text(harvest(f), "A c A " SLOT_MODULE_PATCH);
    assert_text(slot_module_edits(f->slot), "lib/m/file\nlib/m/junk");
    reset(f, f->tip, f->tip);
    inside(f, "touch lib/m/file lib/m/build.log " SLOT_MODULE_PATCH);
    assert_text(harvest(f), "empty");
    g_assert_null(slot_module_edits(f->slot));

    pb_set(&f->repo->setup, "echo patched >> lib/m/file; touch lib/m/built");
    reset(f, f->tip, f->tip);
    inside(f, "rm lib/m/deep/file");
    assert_text(harvest(f), "A " SLOT_MODULE_PATCH);
    assert_text(slot_module_edits(f->slot), "lib/m/deep/file");
    pb_set(&f->repo->setup, NULL);
    reset(f, f->tip, f->tip);
    assert_text(inside(f, "cd lib/m; cat file deep/file; ls"), "outer\ninner\ndeep\nfile");
    reset(f, commit(f, "git rm -qrf lib/m .gitmodules"), NULL);
    assert_text(inside(f, LISTING), CLEAN);
}

static void
test_lfs_files_are_present(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    commit(f, "git lfs install; git lfs track '*.bin'; echo heavy > a.bin");
    reset(f, f->tip, f->tip);
    assert_text(inside(f, "cat a.bin; touch a.bin; git status --short; echo new > b.bin"), "heavy");
    assert_text(harvest(f), "A b.bin");
    g_assert_true(
        g_str_has_prefix(host(f, "git -C .git/nightshift/mirror show work:b.bin"), "version "));
    reset(f, f->tip, f->tip);
    reset(f, host(f, "git -C .git/nightshift/mirror rev-parse work"), f->tip);
    assert_text(inside(f, "cat a.bin b.bin"), "heavy\nnew");
}

static void
assert_refused_from_afar(Fixture *f, const char *words)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *url = g_strconcat("file://", f->url, NULL);
    g_autoptr(Slot) slot = slot_acquire(f->config, f->repo, SLOT_LANE, url, NULL);
    SandboxResult setup;

    g_assert_false(slot_reset(slot, &(SlotStart){ f->tip, f->tip }, &setup, &error));
    g_assert_nonnull(strstr(error->message, words));
    g_assert_true(
        slot_reset(slot, &(SlotStart){ f->tip, f->tip, .skip_setup = TRUE }, &setup, NULL));
}

static void
test_runner_says_what_it_lacks(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    commit(f, "echo '*.bin filter=lfs' > .gitattributes");
    assert_refused_from_afar(f, "uses Git LFS");
    commit(f, "git rm -q .gitattributes");
    pb_set(&f->repo->path, rooted(f, "%s/only-on-the-hub"));
    pb_append(f->repo, copy, g_strdup(".env.test"));
    assert_refused_from_afar(f, "that `copy` names");
}

/* Each git of a first reset is killed in turn. The next reset must lack nothing. */
static void
sweep_resets(Fixture *f, const char *script, const char *wanted)
{
    for (guint nth = 1, was_killed = TRUE; was_killed; nth++) {
        SandboxResult setup;

        g_clear_pointer(&f->slot, slot_release);
        host(f, "rm -rf ~/.cache/nightshift");
        f->slot = slot_acquire(f->config, f->repo, SLOT_LANE, f->url, NULL);
        shell_kill_git(f->root, "*hooksPath*", nth);

        gboolean is_ready = slot_reset(f->slot, &(SlotStart){ f->tip, f->tip }, &setup, NULL);

        was_killed = shell_spare_git(f->root);
        g_assert_true(was_killed || nth > 1);
        if (!is_ready)
            reset(f, f->tip, f->tip);
        assert_text(inside(f, script), wanted);
    }
}

static void
test_killed_git_empties_no_submodule(Fixture *f, gconstpointer source)
{
    commit_submodules(f);
    host(f, source);
    sweep_resets(f, "cd lib/m; cat file deep/file", "outer\ninner");
}

static void
test_killed_git_hides_no_lfs_file(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    commit(f, "git lfs install; git lfs track '*.bin'; echo heavy > a.bin");
    host(f, "mv .git ../common; echo 'gitdir: ../common' > .git");
    pb_setf(&f->url, "%s/common/nightshift/mirror", f->root);
    g_setenv(SITE_STATE_VARIABLE, rooted(f, "%s/common/nightshift"), TRUE);
    sweep_resets(f, "cat a.bin", "heavy");
}

static void
test_killed_rescue_is_repeated(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    SandboxResult setup;

    reset(f, f->tip, f->tip);
    g_assert_true(
        slot_reset(f->slot, &(SlotStart){ f->tip, .rescue_ref = "refs/rescued" }, &setup, NULL));
    inside(f, "echo precious > work");
    shell_kill_git(f->root, "*unpack-objects*", 1);
    reset(f, f->tip, f->tip);
    g_assert_true(shell_spare_git(f->root));
    assert_text(host(f, "git -C .git/nightshift/mirror show rescued:work"), "precious");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        fixture_add(cases[i].name, test_harvest_then_reset, &cases[i]);
    fixture_add("/harvest/forbidden-path", test_forbidden_path_is_the_attempts_fault, NULL);
    fixture_add("/harvest/dead-holder", test_dead_holders_work_is_saved, NULL);
    fixture_add("/harvest/killed-rescue", test_killed_rescue_is_repeated, NULL);
    fixture_add("/rebuilt/half-an-index", test_damaged_slot_is_rebuilt, "truncate -s 80 git/index");
    fixture_add("/rebuilt/no-record", test_damaged_slot_is_rebuilt,
                "rm record; touch git/index.lock");
    fixture_add("/rebuilt/no-tree", test_damaged_slot_is_rebuilt, "rm -r tree home");
    fixture_add("/rebuilt/half-kept", test_damaged_slot_is_rebuilt, "rm ../shared/kept/whole");
    fixture_add("/slots/mirror-by-url", test_mirror_known_by_url, NULL);
    fixture_add("/slots/what-a-runner-lacks", test_runner_says_what_it_lacks, NULL);
    fixture_add("/slots/reused-and-pruned", test_slots_are_reused_and_pruned, NULL);
    fixture_add("/submodules/from-checkout", test_submodules_are_present,
                "rm -rf ../inner ../outer");
    fixture_add("/submodules/from-url", test_submodules_are_present,
                "git submodule -q deinit -f --all");
    fixture_add("/submodules/killed-git/from-checkout", test_killed_git_empties_no_submodule,
                "rm -rf ../inner ../outer");
    fixture_add("/submodules/killed-git/from-url", test_killed_git_empties_no_submodule,
                "git submodule -q deinit -f --all");
    fixture_add("/lfs/present", test_lfs_files_are_present, NULL);
    fixture_add("/lfs/killed-git", test_killed_git_hides_no_lfs_file, NULL);
    return g_test_run();
}
