/*
 * A check with no canary of its own must notice two things.
 *
 * One is code that no language accepts. Tests and runner settings are spared, since a check that
 * fails because it is itself spoiled has proved nothing.
 *
 * The other is a test that fails. Spoiled code stops most runners before any test starts, so it
 * cannot expose a hook that turns failures into passes. The planted test leaves a mark as it
 * starts. Without that mark, a green run only means that the check does not collect the test.
 */
#include "check/canary.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"
#include "check/changed.h"
#include "source/paths.h"

#include <string.h>

#define SPOILED_FILE "spoiled"
#define PLANTED_FILE "planted"
#define MARK_FILE "report.mark" /* The tests find it from NIGHTSHIFT_REPORT. */

#define SPOIL_FILES                                                                                \
    "while IFS= read -r path; do "                                                                 \
    "[ -L \"$path\" ] || echo ')]} broken by nightshift {[(' >\"$path\" || exit; done <\"$1\""
#define REMOVE_FILES "while IFS= read -r path; do rm -f -- \"$path\"; done <\"$1\""

/* Shell commands that print a failing test in the style of the project's test "$1". */
static const char python_test[] =
    "echo 'import os, unittest\n"
    "def setup_function(_=None): open(os.environ[\"NIGHTSHIFT_REPORT\"] + \".mark\", "
    "\"w\").close()'\n"
    "if grep -q TestCase \"$1\"; then echo 'class TestCanary(unittest.TestCase):\n"
    "    def setUp(self): setup_function()\n"
    "    def test_canary(self): self.assertEqual(1, 2)'\n"
    "else echo 'def test_canary(): assert 1 == 2'; fi";
static const char javascript_test[] =
    "echo 'const canary = async () => {\n"
    "  const fs = typeof require === \"function\" ? require(\"fs\") : await import(\"node:fs\");\n"
    "  fs.writeFileSync(process.env.NIGHTSHIFT_REPORT + \".mark\", \"\");\n"
    "  throw new Error(\"canary\");\n"
    "};'\n"
    "if grep -q node:test \"$1\"; then echo 'import(\"node:test\").then(({ it }) => { "
    "it(\"canary\", canary); });'\n"
    "elif grep -q vitest \"$1\"; then echo 'import { it } from \"vitest\"; it(\"canary\", "
    "canary);'\n"
    "else echo 'it(\"canary\", canary);'; fi";
static const char go_test[] =
    "grep -m1 '^package ' \"$1\"; echo 'import (\"os\"; \"testing\")\n"
    "func TestNightshiftCanary(t *testing.T) {\n"
    "    os.WriteFile(os.Getenv(\"NIGHTSHIFT_REPORT\")+\".mark\", nil, 0600); t.Fail()\n"
    "}'";
static const char java_test[] =
    "grep -E '^(package |import org[.](junit|testng).*[.](Test|[*]);)' \"$1\"\n"
    "echo 'public class NightshiftCanaryTest { @Test public void testCanary() throws Exception {\n"
    "    new java.io.File(System.getenv(\"NIGHTSHIFT_REPORT\") + \".mark\").createNewFile();\n"
    "    throw new AssertionError();\n"
    "} }'";

typedef struct {
    const char *sample; /* matches the name of one of the project's tests */
    const char *name;   /* what replaces that match, to name ours */
    const char *command;
} PlantedTest;

static const PlantedTest planted_tests[] = {
    { "(^|/)(?:(test_)[^/]*|[^/]*(_test))\\.py$", "\\1\\2nightshift_canary\\3.py", python_test },
    { "[^/]*([._-](?:test|spec)\\.[cm]?[jt]sx?)$", "nightshift_canary\\1", javascript_test },
    { "((?:^|/)(?:tests?|__tests__)/)[^/]*(?<![._-]test|[._-]spec)(\\.[cm]?js)$",
      "\\1nightshift_canary\\2", javascript_test },
    { "[^/]*_test\\.go$", "nightshift_canary_test.go", go_test },
    { "[^/]*Tests?\\.java$", "NightshiftCanaryTest.java", java_test },
};

GPtrArray *
canary_choose_files(const CheckConfig *check, const GPtrArray *tracked)
{
    g_autoptr(GPtrArray) code = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();

    FOR_EACH (char, path, tracked) {
        const PathKind kind = path_kind(path);

        if (*path != '.' && kind != PATH_RUNNER_SETTINGS && !text_names(check->run, path))
            g_ptr_array_add(kind == PATH_CODE ? code : others, path);
    }
    /* In a project without code, the data or the tests themselves are what is checked. */
    return g_ptr_array_ref(code->len > 0 ? code : others);
}

static gboolean
list_files_to_spoil(Slot *slot, const CheckConfig *check, GError **error)
{
    g_autoptr(GPtrArray) tracked = changed_tracked(slot, error);

    if (tracked == NULL)
        return FALSE;

    g_autoptr(GPtrArray) chosen = canary_choose_files(check, tracked);
    g_autofree char *list = changed_as_lines(slot, (char **)chosen->pdata, chosen->len);

    return slot_put(slot, SPOILED_FILE, list, error);
}

gboolean
canary_apply(Slot *slot, const CheckConfig *check, SandboxWatch watch, SandboxResult *out_result,
             GError **error)
{
    const char *argv[] = { slot_file_at(slot, SPOILED_FILE), NULL };
    SandboxSpec spec = { .command = check->canary,
                         .timeout_ms = check->timeout_ms,
                         .watch = watch };

    if (text_is_empty(check->canary)) {
        spec.command = SPOIL_FILES;
        spec.argv = argv;
        if (!list_files_to_spoil(slot, check, error))
            return FALSE;
    }
    return slot_run(slot, &spec, out_result, error);
}

static gboolean
run_quietly(Slot *slot, const char *command, const char *const *argv, GError **error)
{
    const SandboxSpec spec = { .command = command, .argv = argv, .timeout_ms = MINUTE_MS };
    SandboxResult result;

    return slot_run(slot, &spec, &result, error);
}

/* Plants it beside the first test of its kind, if there is one, and adds its path to `planted`. */
static gboolean
plant(Slot *slot, const PlantedTest *test, const GPtrArray *tracked, GString *planted,
      GError **error)
{
    g_autoptr(GRegex) sample = g_regex_new(test->sample, G_REGEX_RAW, 0, NULL);

    FOR_EACH (char, path, tracked) {
        if (!g_regex_match(sample, path, 0, NULL) || strchr(path, '\n') != NULL ||
            path_kind(path) != PATH_TEST)
            continue;

        g_autofree char *ours = g_regex_replace(sample, path, -1, 0, test->name, 0, NULL);
        g_autofree char *command =
            g_strdup_printf("set -- \"./$1\" \"./$2\"; { %s; } >\"$2\"", test->command);
        const char *argv[] = { path, ours, NULL };

        g_string_append_printf(planted, "%s\n", ours);
        return run_quietly(slot, command, argv, error);
    }
    return TRUE;
}

gboolean
canary_plant_tests(Slot *slot, gboolean *out_planted, GError **error)
{
    g_autoptr(GPtrArray) tracked = changed_tracked(slot, error);
    g_autoptr(GString) planted = g_string_new(NULL);

    if (tracked == NULL)
        return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(planted_tests); i++)
        if (!plant(slot, &planted_tests[i], tracked, planted, error))
            return FALSE;
    *out_planted = planted->len > 0;
    return slot_put(slot, PLANTED_FILE, planted->str, error) &&
           slot_put(slot, MARK_FILE, NULL, error);
}

gboolean
canary_remove_tests(Slot *slot, gboolean *out_started, GError **error)
{
    const char *argv[] = { slot_file_at(slot, PLANTED_FILE), NULL };
    g_autoptr(GBytes) mark = NULL;

    if (!slot_take(slot, MARK_FILE, 1, &mark, error))
        return FALSE;
    *out_started = mark != NULL;
    return run_quietly(slot, REMOVE_FILES, argv, error);
}
