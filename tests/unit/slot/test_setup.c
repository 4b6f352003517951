/* `setup`, `copy` and caches: reused where that is right, and never from a lane or a candidate. */
#include "fixture.h"

#include "base/pb.h"
#include "process/process.h"

#define COUNT "echo >> %s/out/runs; "
#define INSTALL COUNT "mkdir node_modules; cp b node_modules/dep; cp b ~/package"

static void
set_setup(Fixture *f, const char *script)
{
    g_free(f->repo->setup);
    f->repo->setup = g_strdup(rooted(f, script));
}

static const char *
runs(Fixture *f)
{
    return host(f, "wc -l < ../out/runs");
}

static const struct Case {
    const char *name, *setup, *change, *runs;
} cases[] = {
    { "/reuse/unread-file-edited", INSTALL, "echo x > src/a", "1" },
    { "/reuse/file-added-where-it-never-looked", INSTALL, "echo x > src/new", "1" },
    { "/reuse/read-file-edited", INSTALL, "echo x > b", "2" },
    { "/reuse/file-added-at-the-root", INSTALL, "echo x > .npmrc", "2" },
    { "/reuse/file-added-to-a-listed-folder", COUNT "ls src > list", "echo x > src/new", "2" },
    { "/reuse/leftover-becomes-tracked", COUNT "echo made > src/gen", "echo x > src/gen", "2" },
    { "/reuse/read-through-git", COUNT "git rev-parse HEAD > version", "echo x > src/a", "2" },
};

static void
test_setup_runs_again_when_it_must(Fixture *f, gconstpointer data)
{
    const struct Case *c = data;

    set_setup(f, c->setup);
    reset(f, f->tip, f->tip);
    commit(f, c->change);
    reset(f, f->tip, f->tip);
    reset(f, f->tip, f->tip);
    assert_text(runs(f), c->runs);
}

static void
test_a_run_cannot_spoil_the_next(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    const char *spoil = "for f in node_modules/dep ~/package; do cp -p $f /tmp/f; echo bad > $f\n"
                        "touch -r /tmp/f $f; done; touch node_modules/extra ~/.bashrc";
    const char *look = "cat node_modules/* ~/package; test ! -e ~/.bashrc";

    set_setup(f, INSTALL);
    for (int i = 0; i < 3; i++) {
        reset(f, f->tip, f->tip);
        assert_text(inside(f, look), "two\ntwo");
        inside(f, spoil);
    }
    assert_text(runs(f), "1");
}

static void
test_a_candidates_setup_is_not_kept(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    const char *target = f->tip;
    const char *harmless = commit(f, "echo x > src/a");
    const char *poisoned = commit(f, "echo bad > b");

    set_setup(f, INSTALL);
    reset(f, harmless, target);
    assert_text(runs(f), "1");
    reset(f, poisoned, target);
    assert_text(inside(f, "cat node_modules/dep ~/package"), "bad\nbad");
    reset(f, harmless, target);
    assert_text(inside(f, "cat node_modules/dep ~/package"), "two\ntwo");
    assert_text(runs(f), "2");
}

static void
test_leftovers_are_not_harvested(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    set_setup(f, INSTALL
              "; mkdir docs; echo x > docs/made; echo x > 'odd [name'; echo x >> b; rm src/a");
    for (int i = 0; i < 2; i++) {
        reset(f, f->tip, f->tip);
        inside(f, "touch node_modules/cache; test ! -e src/a");
        assert_text(harvest(f), "empty");
    }
    reset(f, f->tip, f->tip);
    inside(f, "echo mine > docs/guide; echo mine >> b");
    assert_text(harvest(f), "M b A docs/guide");
}

static void
test_failing_setup_is_no_error(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    SandboxResult setup;

    reset(f, f->tip, f->tip);
    set_setup(f, "echo no such package >&2; exit 3");
    for (int i = 0; i < 2; i++) {
        g_assert_true(slot_reset(f->slot, &(SlotStart){ f->tip, f->tip }, &setup, NULL));
        g_assert_cmpint(setup.status, ==, 3);
        assert_text(setup.tail, "no such package\n");
    }
    g_assert_true(slot_reset(f->slot, &(SlotStart){ f->tip, .skip_setup = TRUE }, &setup, NULL));
    g_assert_cmpint(setup.status, ==, 0);
}

static void
test_copy(Fixture *f, gconstpointer setup)
{
    const char *look = "cat .env.test .env.link data/x src/a src/local | xargs";

    set_setup(f, setup);
    pb_append(f->repo, copy, g_strdup(".env.*"));
    pb_append(f->repo, copy, g_strdup("data/"));
    pb_append(f->repo, copy, g_strdup("src"));
    host(f, "echo key > .env.test; echo far > ../far; ln -s ../far .env.link; mkdir data\n"
            "echo x > data/x; echo uncommitted > src/a; echo local > src/local");
    reset(f, f->tip, f->tip);
    assert_text(inside(f, look), "key far x one local");
    inside(f, "echo bad > .env.test; echo '!.env*' >> .gitignore; rm -r data; ln -s %s/out data");
    assert_text(harvest(f), "M .gitignore");
    host(f, "echo y > data/x");
    reset(f, f->tip, f->tip);
    assert_text(inside(f, look), "key far y one local");
    assert_text(host(f, "ls ../out"), "");
}

static void
test_caches_come_only_from_the_target(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    const char *target = f->tip, *candidate = commit(f, "echo x > b");

    reset(f, target, target);
    inside(
        f,
        "mkdir -p build ~/.cargo/registry; echo target | tee build/o ~/.cargo/registry/c ~/state");
    g_assert_true(slot_save_cache(f->slot, "tests", ARGV("build/", "src"), NULL));
    for (int i = 0; i < 2; i++) {
        reset(f, candidate, target);
        g_assert_true(slot_load_cache(f->slot, "tests", ARGV("build/", "src"), NULL));
        assert_text(
            inside(f, "cat build/o ~/.cargo/registry/c; test ! -e ~/state; test b -nt build/o"),
            "target\ntarget");
        inside(f, "echo candidate | tee build/o ~/.cargo/registry/c");
        g_assert_true(slot_save_cache(f->slot, "tests", ARGV("build/", "src"), NULL));
    }
    reset(f, candidate, target);
    inside(f, "test ! -e build");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        fixture_add(cases[i].name, test_setup_runs_again_when_it_must, &cases[i]);
    fixture_add("/setup/a-run-cannot-spoil-the-next", test_a_run_cannot_spoil_the_next, NULL);
    fixture_add("/setup/a-candidates-is-not-kept", test_a_candidates_setup_is_not_kept, NULL);
    fixture_add("/setup/leftovers-are-not-harvested", test_leftovers_are_not_harvested, NULL);
    fixture_add("/setup/failing-is-no-error", test_failing_setup_is_no_error, NULL);
    fixture_add("/copy/alone", test_copy, "");
    fixture_add("/copy/with-setup", test_copy, "test -s .env.test");
    fixture_add("/caches/come-only-from-the-target", test_caches_come_only_from_the_target, NULL);
    return g_test_run();
}
