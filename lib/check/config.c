#include "check/config.h"

#include "base/error.h"
#include "base/text.h"
#include "check/presets/presets.h"

#include <string.h>

/* Where the preset's options go in `runner`. */
static gsize
options_offset(const CheckPreset *preset, const char *runner)
{
    const char *at = runner;

    while (preset->anchor != NULL && (at = strstr(at, preset->anchor)) != NULL) {
        at += strlen(preset->anchor);
        if (*at == ' ')
            return at - runner;
    }
    return strlen(runner);
}

static char *
preset_command(const CheckPreset *preset, const char *configured, const char *arguments)
{
    g_autofree char *runner = g_strchomp(g_strdup(text_or(configured, preset->runner)));
    gsize offset = options_offset(preset, runner);

    return g_strdup_printf("%.*s %s%s%s", (int)offset, runner, preset->options, arguments,
                           runner + offset);
}

static gboolean
refuse_preset(const char *name, GError **error)
{
    const char *closest = text_closest(name, check_preset_names());
    g_autofree char *known = g_strjoinv(", ", (char **)check_preset_names());

    if (closest != NULL)
        return fail(error, ERROR_INVALID, "unknown preset \"%s\"; did you mean %s?", name, closest);
    return fail(error, ERROR_INVALID, "unknown preset \"%s\"; there are %s", name, known);
}

static gboolean
expand_preset(CheckConfig *check, GError **error)
{
    const CheckPreset *preset = check_preset_find(check->preset);

    if (preset == NULL)
        return refuse_preset(check->preset, error);
    if (check->run != NULL || check->rerun != NULL || check->has_format)
        return fail(error, ERROR_INVALID,
                    "a preset supplies `run`, `rerun` and `format`; to change how %s is started, "
                    "set `runner` (by default: %s)",
                    preset->name, preset->runner);
    check->run = preset_command(preset, check->runner, "");
    if (preset->select != NULL)
        check->rerun = preset_command(preset, check->runner, " \"$@\"");
    check->has_format = TRUE;
    check->format = preset->format;
    return TRUE;
}

static gboolean
validate_commands(const CheckConfig *check, GError **error)
{
    if (check->run == NULL || check->run[strspn(check->run, " \t\n")] == '\0')
        return fail(error, ERROR_INVALID, "a check needs `run` or `preset`");
    if (check->runner != NULL || check->format == CHECK_CONFIG__FORMAT__PRESET)
        return fail(error, ERROR_INVALID, "`%s` needs a `preset`",
                    check->runner != NULL ? "runner" : "format: preset");
    if (check->rerun != NULL && !check_can_rerun(check))
        return fail(error, ERROR_INVALID,
                    "`rerun` runs tests by name, so it needs a command and `format: junit` or "
                    "`format: tap`");
    return TRUE;
}

static gboolean
is_inner_folder(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    const char *const *names = (const char *const *)parts;

    return *path != '\0' && *path != '/' && !g_strv_contains(names, "..") &&
           !g_strv_contains(names, ".") && !g_strv_contains(names, ".git");
}

gboolean
check_config_expand(CheckConfig *check, GError **error)
{
    if (check->timeout_ms <= 0)
        return fail(error, ERROR_INVALID, "`timeout` must be more than zero");
    for (gsize i = 0; i < check->n_cache; i++)
        if (!is_inner_folder(check->cache[i]))
            return fail(error, ERROR_INVALID,
                        "`cache` takes folders inside the repository, such as build; not \"%s\"",
                        check->cache[i]);
    return check->preset != NULL ? expand_preset(check, error) : validate_commands(check, error);
}

gboolean
check_can_rerun(const CheckConfig *check)
{
    return !text_is_empty(check->rerun) && check->format != CHECK_CONFIG__FORMAT__EXIT &&
           check->format != CHECK_CONFIG__FORMAT__LINT;
}

gboolean
check_reads_changed(const CheckConfig *check)
{
    return check->run != NULL && strstr(check->run, "NIGHTSHIFT_CHANGED") != NULL;
}

/* What may stand before a tool's name: variables, a launcher, and the tool's folder. */
#define LAUNCHER                                                                                   \
    "(\\w+=\\S* +)*((npx|bunx|uvx|xargs|python3? -m|(uv|poetry|pdm|npm|pnpm|yarn|bun|bundle)"      \
    "( run| exec)?) +(-\\S+ +)*)?(\\S*/)?"
#define STATIC_TOOL                                                                                \
    "(cd|ruff|flake8|pylint|black|isort|mypy|pyright|eslint|prettier|biome|(vue-)?tsc|gofmt|"      \
    "golangci-lint|staticcheck|go (vet|build)|cargo (build|check|clippy|fmt)|clang-(format|tidy)|" \
    "shellcheck|rubocop|lint|type-?check|check-types)"
#define STATIC_NAME                                                                                \
    "^([a-z]*lint(er|ing)?|fmt|format(ting)?|style|types?|typing|type-?check|build|compile|vet|"   \
    "clippy|mypy|tsc|docs)([-_:.]|$)"
/* Maven and Gradle run the tests as a part of building. */
#define TEST_WORD                                                                                  \
    "test|spec\\b|\\b(jest|mocha|ava|[tn]ox|bats|prove|mvnw?|gradlew?|make .*check)\\b"

static gboolean
matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text_or(text, ""), G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static gboolean
has_only_static_tools(const char *command)
{
    g_auto(GStrv) steps = g_regex_split_simple("(?<![<>])&|[|;\\n(`]", command, G_REGEX_RAW, 0);

    for (char **step = steps; *step != NULL; step++)
        if (!matches("^\\s*($|" LAUNCHER STATIC_TOOL "(\\s|$))", *step))
            return FALSE;
    return TRUE;
}

gboolean
check_runs_tests(const CheckConfig *check)
{
    if (check->format == CHECK_CONFIG__FORMAT__LINT ||
        (check->run != NULL && has_only_static_tools(check->run)))
        return FALSE;
    if (check->format != CHECK_CONFIG__FORMAT__EXIT) /* Linters can write JUnit and TAP too. */
        return check->preset != NULL || !matches("lint$", check->name);
    return !matches(STATIC_NAME, check->name) || matches(TEST_WORD, check->name) ||
           matches(TEST_WORD, check->run);
}
