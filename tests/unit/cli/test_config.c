#include "scratch.h"

#include "base/clock.h"
#include "base/pb.h"
#include "config/load.h"
#include "yaml/scalar.h"

#define AGENT "agents: {a: {command: x}}\n"

static Config *
load(const Scratch *scratch, const char *text, GError **error)
{
    scratch_write(CONFIG_FILE_NAME, text);
    return config_load(scratch->root, NULL, NULL, NULL, error);
}

static Config *
load_good(const Scratch *scratch, const char *text)
{
    g_autoptr(GError) error = NULL;
    Config *config = load(scratch, text, &error);

    g_assert_no_error(error);
    return config;
}

static const struct {
    const char *text, *message;
} refusals[] = {
    { "target: main\n\nchekcs: {}",
      "nightshift.yml:3: unknown key 'chekcs'; did you mean 'checks'?" },
    { "checks:\n  t:\n    run: x\n    timeuot: 1m", "*:4: unknown key 'timeuot'*'timeout'?" },
    { "budget: {zzz: 1}", "*:1: unknown key 'zzz'; the keys here are pause_usd, window, *" },
    { "budget: {stop_usd:5}", "*:1: *" },
    { "mode: marge", "*:1: mode: 'marge' is not known; did you mean 'merge'?" },
    { "mode: inherit", "*choose from research, diff, branch, merge, push" },
    { "attempts: 010", "*attempts: '010' is not a whole number*" },
    { "attempts: 1.5", "*not a whole number*" },
    { "attempts: -1", "*not a whole number*" },
    { "attempts: 99999999999", "*too large" },
    { "\nattempts: 0", "*:2: attempts: must be from 1 to 100" },
    { "attempts:", "*attempts: a value is missing*" },
    { "attempts: [3]", "*expected one value, not a list*" },
    { "heartbeat: {interval: 5}", "*interval: '5' is not a duration*" },
    { "heartbeat: {disk_free: 5}", "*disk_free: '5' is not a size*" },
    { "sandbox: {network: flase}", "*network: 'flase' is not known; did you mean 'false'?" },
    { "budget:\n  stop_usd: 1,5", "*:2: stop_usd: '1,5' is not a number*" },
    { "budget: {stop_usd: 1e3}", "*not a number*" },
    { "budget: 20", "*expected 'key: value' pairs*stop_usd*" },
    { "mode: diff\nmode: push", "*:2: 'mode' is given twice, first on line 1*" },
    { "checks:\n\tt: x", "*:2: *indent with spaces*" },
    { "protect: [a, b\nmode: diff\n", "*:1: *close the bracket*" },
    { "gate:\n  proof_timeout: 0", "*:2: proof_timeout: must be more than nothing" },
    { "protect: [*.lock]", "*quote text that starts with *" },
    { "checks:\n  t: ! grep TODO x", "*:2: YAML reads a leading ! as a tag*" },
    { "setup: \"a\\0b\"", "*NUL*" },
    { "mode: diff\n---\nmode: push", "*:3: a second YAML document*" },
    { "mode: diff\nsetup: caf\xe9 x", "*:2: *save the file as UTF-8*" },
    { "target:\xc2\xa0main\nmode: diff", "*no-break spaces*" },
    { "just words", "*expected 'key: value' lines*" },
    { "checks:\n  - name: t\n    run: x", "*:2: checks: expected NAME: {...}*" },
    { "checks:\n  t: {format: tap}", "*:2: t: a check needs `run` or `preset`" },
    { "checks: {'a/b': x}", "*'a/b' cannot be a name*" },
    { "copy: [../secret]", "*copy: '../secret' is not inside the repository*" },
    { "sandbox:\n  read: a\n  env: [KEY=hunter2]", "*:3: sandbox.env lists variables by name*" },
    { "agents: {a: {command: x, env: K=hunter2}}",
      "*env: list only the names of variables*values" },
    { "url: https://me:hunter2@example.com/x\nmode: push", "*url: this holds a password*instead" },
    { "agents:\n  a:\n    command: x\n    lanes: 0", "*:4: agent a: `lanes` must be*" },
    { "agents: {claude: {}}\nroles: {review: cluade}", "*:2: review: *did you mean 'claude'?" },
    { "agents: {g: {url: 'http://localhost', model: m}}\nroles: {work: g}", "*:2: *no tools" },
    { AGENT "roles: {prompts: {work: gone.md}}", "*:2: work: cannot read */gone.md*" },
    { "board: none\nroles: {board: none}", "*also given under roles*" },
    { "target: mian", "*:1: * has no branch 'mian'; did you mean 'main'?" },
    { "repos: {a: {path: gone}}", "*there is no folder gone" },
    { "repos: {a: {path: ..}}", "*is not the top of a git repository" },
    { "repos: {a: ., b: .}", "*a and b are the same branch of the same repository*" },
    { "path: .\nrepos: {a: .}", "*:1: 'path' belongs to one of the repos*" },
    { "repos: {a: {url: 'git@example.com:o/a', target: main}}", "*needs a checkout*" },
    { "setup: [[[[[[[[[[[[[[[[[[[[x]]]]]]]]]]]]]]]]]]]]", "*nested more than 16 deep" },
    { "a: &a [x,x,x,x,x,x,x,x,x]\nb: &b [*a,*a,*a,*a,*a,*a,*a,*a,*a]\n"
      "c: &c [*b,*b,*b,*b,*b,*b,*b,*b,*b]\nd: &d [*c,*c,*c,*c,*c,*c,*c,*c,*c]\n"
      "e: &e [*d,*d,*d,*d,*d,*d,*d,*d,*d]\n",
      "*:5: there are more than 20000 values*" },
    { "protect: &a [*a]", "*no anchor &a comes before*" },
};

static void
test_refusals(void)
{
    g_autoptr(Scratch) scratch = scratch_new(NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(refusals); i++) {
        g_autoptr(GError) error = NULL;

        g_test_message("%s", refusals[i].message);
        g_assert_null(load(scratch, refusals[i].text, &error));
        assert_refusal(error, refusals[i].message);
    }
}

static const struct {
    const char *one, *other;
} equivalents[] = {
    { "checks: {tests: make test}", "checks: {tests: {run: make test}}" },
    { "checks: make test", "checks: {tests: {run: make test}}" },
    { "protect: ci/**", "protect: [./ci/**]" },
    { AGENT "board: none", AGENT "roles: {board: none}" },
    { "agents: [claude, codex]", "agents: {claude: {preset: claude}, codex: codex}" },
    { "notify: ./tell", "notify: [{command: ./tell}]" },
    { "mode: diff", "repos: {app: {path: ., mode: diff, target: main}}" },
    { "", "# nothing\n" },
    { "\xef\xbb\xbf---\r\nsetup: |\r\n  a\r\n  b\r\n", "setup: \"a\\nb\\n\"" },
    { "checks: {a: &c {run: x, timeout: 90s}, b: {<<: *c, run: y}}",
      "checks: {a: {run: x, timeout: 1m30s}, b: {run: y, timeout: 1.5m}}" },
};

static void
test_equivalents(void)
{
    g_autoptr(Scratch) scratch = scratch_new(NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(equivalents); i++) {
        pb_autofree Config *one = load_good(scratch, equivalents[i].one);
        pb_autofree Config *other = load_good(scratch, equivalents[i].other);

        if (!pb_equal(one, other))
            g_test_fail_printf("%s differs from %s", equivalents[i].one, equivalents[i].other);
    }
}

static void
test_defaults(void)
{
    g_autoptr(Scratch) scratch = scratch_new(NULL);
    pb_autofree Config *config =
        load_good(scratch, "agents:\n"
                           "  judge: {url: 'http://localhost:1/v1', model: m}\n"
                           "  one: {command: x, lanes: 3, timeout: 2h}\n"
                           "  two: {command: y}\n"
                           "roles: {board: none}\n");

    g_assert_cmpstr(config->repos[0]->name, ==, "app");
    g_assert_cmpstr(config->repos[0]->path, ==, scratch->root);
    g_assert_cmpstr(config->repos[0]->target, ==, "main");
    g_assert_cmpint(config->repos[0]->mode, ==, MODE__MERGE);
    g_assert_cmpuint(config->attempts, ==, 3);
    g_assert_cmpuint(config->agents[1]->lanes, ==, 3);
    g_assert_cmpint(config->agents[1]->timeout_ms, ==, 2 * HOUR_MS);
    g_assert_cmpuint(config->roles->n_work, ==, 2);
    g_assert_cmpstr(config->roles->work[0], ==, "one");
    g_assert_cmpstr(config->roles->review, ==, "judge");
    g_assert_null(config->roles->board);
    g_assert_null(config->roles->research);
    g_assert_null(config->roles->prompts);
    g_assert_null(config->github);
    g_assert_cmpfloat(config->budget->stop_usd, ==, 25);
}

static void
test_repos_inherit(void)
{
    g_autoptr(Scratch) scratch = scratch_new(NULL);

    scratch_sh("git clone -q . ../game; git -C ../game switch -qc dev");

    pb_autofree Config *config = load_good(
        scratch, "mode: branch\nprotect: [ci]\nchecks: {t: shared}\nmay_change_tests: true\n"
                 "repos:\n  app: .\n"
                 "  game: {path: ../game, protect: art, checks: {u: own}, mode: diff,\n"
                 "         may_change_tests: false}\n");
    const RepoConfig *app = config->repos[0], *game = config->repos[1];

    g_assert_cmpint(app->mode, ==, MODE__BRANCH);
    g_assert_cmpstr(app->checks[0]->run, ==, "shared");
    g_assert_cmpint(game->mode, ==, MODE__DIFF);
    g_assert_cmpstr(game->target, ==, "dev");
    g_assert_cmpuint(game->n_checks, ==, 1);
    g_assert_cmpstr(game->checks[0]->run, ==, "own");
    g_assert_cmpuint(game->n_protect, ==, 2);
    g_assert_true(app->may_change_tests && !game->may_change_tests);
    g_assert_true(g_path_is_absolute(game->path));
}

static void
test_night_keeps_its_target(void)
{
    g_autoptr(Scratch) scratch = scratch_new((const char *[]){ "Makefile", "test:", NULL });
    pb_autofree Config *first = load_good(scratch, AGENT);

    scratch_sh("touch go.mod; git add go.mod; git commit -qm more; git switch -qc feature");

    pb_autofree Config *during = config_load(scratch->root, NULL, first, NULL, NULL);
    pb_autofree Config *after = config_load(scratch->root, NULL, NULL, NULL, NULL);

    g_assert_true(pb_equal(first, during));
    g_assert_cmpstr(after->repos[0]->target, ==, "feature");
    g_assert_cmpstr(during->repos[0]->checks[0]->run, ==, "make test");
    g_assert_cmpstr(after->repos[0]->checks[0]->preset, ==, "go");
}

static void
test_other_file_is_protected(void)
{
    g_autoptr(Scratch) scratch = scratch_new((const char *[]){ "ci/night.yml", AGENT, NULL });
    g_autofree char *file = g_build_filename(scratch->root, "ci/night.yml", NULL);
    pb_autofree Config *config = config_load(scratch->root, file, NULL, NULL, NULL);

    g_assert_cmpstr(config->repos[0]->path, ==, scratch->root);
    g_assert_cmpuint(config->repos[0]->n_protect, ==, 1);
    g_assert_cmpstr(config->repos[0]->protect[0], ==, "ci/night.yml");
}

static void
test_unusable_checkouts(void)
{
    static const char *const cases[][2] = {
        { "git switch -q --detach", "*is on no branch*target: main" },
        { "git update-ref -d HEAD", "*has no commits yet*" },
        { "git rev-parse HEAD > .git/shallow", "*shallow clone*--unshallow*" },
        { "touch nightshift.yaml", "*nightshift.yaml is not read; rename it to nightshift.yml" },
        { "truncate -s 2M nightshift.yml", "*over the limit of 1024 KB" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Scratch) scratch = scratch_new(NULL);
        g_autoptr(GError) error = NULL;

        scratch_sh(cases[i][0]);
        g_assert_null(config_load(scratch->root, NULL, NULL, NULL, &error));
        assert_refusal(error, cases[i][1]);
    }
}

static void
test_work_needs(void)
{
    static const char *const cases[][2] = {
        { AGENT, "found no test command for app*" },
        { AGENT "mode: branch", NULL },
        { AGENT "checks: x", NULL },
        { "agents: none\nchecks: x", "found no coding agent*" },
    };
    g_autoptr(Scratch) scratch = scratch_new(NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        pb_autofree Config *config = load_good(scratch, cases[i][0]);
        g_autoptr(GError) error = NULL;

        g_assert_cmpint(config_check_for_work(config, TRUE, &error), ==, cases[i][1] == NULL);
        if (cases[i][1] != NULL)
            assert_refusal(error, cases[i][1]);
    }
}

static void
test_sizes(void)
{
    static const char *const bad[] = {
        "", "MB", "5", "-1MB", "1XB", "1.2.3G", "0x10K", "9999999T"
    };
    guint64 bytes;

    g_assert_true(scalar_parse_size("1.5 GiB", &bytes, NULL));
    g_assert_cmpuint(bytes, ==, 1610612736);
    g_assert_true(scalar_parse_size("200k", &bytes, NULL));
    g_assert_cmpuint(bytes, ==, 204800);
    for (gsize i = 0; i < G_N_ELEMENTS(bad); i++)
        g_assert_false(scalar_parse_size(bad[i], &bytes, NULL));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/config/mistakes-are-refused-with-line-and-advice", test_refusals);
    g_test_add_func("/config/short-forms-mean-the-long-ones", test_equivalents);
    g_test_add_func("/config/defaults", test_defaults);
    g_test_add_func("/config/repos-inherit-from-the-top", test_repos_inherit);
    g_test_add_func("/config/a-night-keeps-its-target-and-checks", test_night_keeps_its_target);
    g_test_add_func("/config/a-file-of-another-name-is-protected", test_other_file_is_protected);
    g_test_add_func("/config/unusable-checkouts-are-refused", test_unusable_checkouts);
    g_test_add_func("/config/work-needs-a-check-and-an-agent", test_work_needs);
    g_test_add_func("/config/sizes", test_sizes);
    return g_test_run();
}
