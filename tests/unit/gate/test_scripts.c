#include "merge/scripts.h"

#include "base/list.h"

static const char *const commands[][2] = {
    { "./test.sh > \"$NIGHTSHIFT_REPORT\" 2>&1", "test.sh" },
    { "sh check.sh data.txt", "check.sh" },
    { "bash -eo pipefail ci/run.sh", "ci/run.sh" },
    { "sh<run.sh", "run.sh" },
    { "CI=1 timeout 60s env A=b ./a && . ./b; sh 'c d'|tools/e", "a b c d tools/e" },
    { "if ! ./a; then ./b; fi", "a b" },
    { "cd web && ./t; cd .. && ./u", "web/t u" },
    { "(cd web && ./t) && ./u", "web/t u" },
    { "test $(./count) = 3", "count" },
    { "sh -c 'cd x; ./t'", "x/t" },
    { "uv run python3 -W error run_tests.py", "run_tests.py" },
    { "/home/me/app/t.sh; /usr/bin/sh u.sh; /home/me/apple/v", "t.sh u.sh" },
    { "\"$PWD/t.sh\"", "t.sh" },
    { "> out/log ./t # ./not\n./u", "t u" },
    { "npm test; pnpm -C web run lint", "package.json:test web/package.json:lint" },
    { "make -j 4 -f ci.mk A=b check", "ci.mk:check" },
    { "timeout -s KILL 60 ./check.sh", "check.sh" },
    { "env -u X nice -n 5 bash -e ci/run", "ci/run" },
    { "flock -w 5 /tmp/l python3 ci/run.py", "ci/run.py" },
    { "dotenv -e .env -- npm test", "package.json:test" },
    { "runner --config=tools/x.sh bin/tool", "tools/x.sh bin/tool" },
    { "nix-shell --run 'timeout -k 1 9 tests/test_all.sh -v'", "tests/test_all.sh" },
    { "echo \"n: $(nice -n 1 bin/count)\"", "bin/count" },
    { "time \"${ROOT}/a.sh\" && nice $(pwd)/b.sh", "a.sh b.sh" },
    { "sh run.sh tests/test_a.sh", "run.sh" },
    { "mocha --require ts-node a.test.ts; bats bin/a.bats; pytest bin/test_a.py", "" },
    { "sed -i s/a/b/ lib.sh", "" },
    /* What a command only reads or writes is for tasks to change. */
    { "echo broken > src/core.c", "" },
    { "! grep -r 'x; y' src/a.c && cc -o t main.c", "" },
    { "python -m pytest tests/test_a.py", "" },
    { "node --test a.js", "package.json:test" },
    { "echo \"unclosed ( \\", "" },
    { "((((((( > ", "" },
};

/* Only the files in bin/ have a #! line. */
static gboolean
is_script(const Script *script)
{
    if (script->kind != SCRIPT_WORD && script->kind != SCRIPT_PATH)
        return TRUE;
    return script_is_run(script, g_str_has_prefix(script->path, "bin/") ? "#!/bin/x" : "", TRUE);
}

static void
test_commands(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++) {
        g_autoptr(GPtrArray) scripts = scripts_named(commands[i][0], "", "/home/me/app");
        g_autoptr(GString) found = g_string_new(" ");

        FOR_EACH (Script, script, scripts) {
            g_autofree char *entry =
                g_strdup_printf(" %s%s%s ", script->path, *script->name ? ":" : "", script->name);

            if (is_script(script) && strstr(found->str, entry) == NULL)
                g_string_append(found, entry + 1);
        }
        g_assert_cmpstr(g_strstrip(found->str), ==, commands[i][1]);
    }
}

static void
assert_lines(ScriptKind kind, char *name, const char *text, const char *wanted)
{
    g_auto(GStrv) lines = script_lines(&(Script){ kind, "", name }, text);
    g_autofree char *joined = g_strjoinv("|", lines);

    g_assert_cmpstr(joined, ==, wanted);
}

static void
test_lines(void)
{
    const char *makefile = "CC := cc\n.PHONY: test\nall: app\n\ntest check: app \\\n t # why\n"
                           "\t@./t\r\n\n\t./u\nclean: ; rm t\n";

    assert_lines(SCRIPT_MAKE, "check", makefile, "make app|make t|./t|./u");
    assert_lines(SCRIPT_MAKE, "", makefile, "make app");
    assert_lines(SCRIPT_MAKE, "clean", makefile, "rm t");
    assert_lines(SCRIPT_PACKAGE, "test", "{\"scripts\": {\"test\": \"a\", \"pretest\": \"b\"}}",
                 "b|a");
    assert_lines(SCRIPT_PACKAGE, "test", "not json", "");
}

static void
test_random_commands_stay_inside(void)
{
    static const char *const words[] = { " ",  "(", ")",   "'",     "\"",  "\\",  ">",
                                         "<",  "#", ";",   "\n",    "sh ", "-c ", "cd ",
                                         "..", "/", "./a", "make ", "-C " };
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);

    for (int i = 0; i < 2000; i++) {
        g_autoptr(GString) command = g_string_new(NULL);

        for (int left = g_rand_int_range(dice, 1, 12); left > 0; left--)
            g_string_append(command, words[g_rand_int_range(dice, 0, G_N_ELEMENTS(words))]);

        g_autofree char *exact = g_strdup(command->str);
        g_autoptr(GPtrArray) scripts = scripts_named(exact, "", NULL);

        FOR_EACH (Script, script, scripts)
            g_assert_false(*script->path == '/' || g_str_has_prefix(script->path, "../"));
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    g_test_add_func("/scripts/commands", test_commands);
    g_test_add_func("/scripts/lines", test_lines);
    g_test_add_func("/scripts/random-commands-stay-inside", test_random_commands_stay_inside);
    return g_test_run();
}
