#include "source/paths.h"

#define FOLDER(names) "(^|/)(" names ")/"
#define NAME(names) "(^|/)(" names ")$"

typedef struct {
    int value;
    const char *pattern;
    GRegex *compiled;
} PathRule;

/* The first rule that matches decides. A path that matches none is code if it has a language. */
static PathRule kinds[] = {
    { PATH_AGENT_SETTINGS,
      FOLDER("\\.(claude|codex|gemini|qwen|cursor|opencode|agents|windsurf|clinerules|roo)|"
             "\\.github/(instructions|prompts|agents)") },
    { PATH_AGENT_SETTINGS,
      NAME("(AGENTS|CLAUDE|GEMINI|QWEN)(\\.local|\\.override)?\\.md|copilot-instructions\\.md|"
           "\\.mcp\\.json|opencode\\.jsonc?|\\.(cursor|windsurf|cline)rules|\\.aider\\.conf\\.yml") },
    /* Whatever lies among fixtures belongs to the tests, even if it has the name of a setting. */
    { PATH_TEST, FOLDER("testdata|__snapshots__|__fixtures__|__mocks__|tests?/(.*/)?fixtures") },
    { PATH_RUNNER_SETTINGS,
      NAME("(conftest|noxfile|sitecustomize|usercustomize)\\.py|pyproject\\.toml|setup\\.(py|cfg)|"
           "\\.?(tox|pytest|mypy)\\.(ini|toml)|\\.coveragerc|\\.flake8|\\.?ruff\\.toml|[^/]*\\.pth") },
    { PATH_RUNNER_SETTINGS,
      NAME("package\\.json|[jt]sconfig[^/]*\\.json|\\.(mocharc|nycrc|c8rc|eslintrc|babelrc|swcrc)[^/]*|"
           "(jest|vitest|vite|babel|ava|eslint|playwright|karma)\\.(config|conf|setup|workspace)\\.[^/]*|"
           "setupTests\\.[^/]*|\\.npmrc|\\.eslintignore") },
    { PATH_RUNNER_SETTINGS,
      NAME("Cargo\\.toml|\\.cargo/config(\\.toml)?|nextest\\.toml|\\.?clippy\\.toml|go\\.work|\\.golangci\\.[^/]*|"
           "pom\\.xml|\\.mvn/[^/]*|[^/]*\\.gradle(\\.kts)?|junit-platform\\.properties|testng\\.xml") },
    { PATH_RUNNER_SETTINGS,
      NAME("(GNU)?[Mm]akefile(\\.am|\\.in)?|CMake(Lists\\.txt|Presets\\.json)|[^/]*\\.(cmake|mk|csproj)|"
           "meson\\.build|configure\\.ac|BUILD(\\.bazel)?|[Jj]ustfile|Rakefile|\\.rspec|mix\\.exs|"
           "phpunit\\.xml[^/]*|(run[-_]?)?tests?\\.sh") },
    { PATH_TEST, FOLDER("[Tt]ests?|__tests__|testsuite|unittests?|e2e|integration[-_]tests") },
    { PATH_TEST,
      NAME("test_[^/]*\\.(py|c|cc|cpp|rb|sh)|[^/]*[_-](test|spec|unittest)s?\\.(py|go|c|cc|cpp|rb|exs|[cm]?[jt]sx?)|"
           "[^/]*\\.(test|spec)(-d)?\\.[cm]?[jt]sx?|test(-[^/]*)?\\.[cm]?[jt]s|tests?\\.(py|rs|c|cc|cpp)|"
           "[^/]*[a-z0-9]Tests?\\.(kt|cs|php|swift|scala)|[^/]*\\.(snap|ambr|golden|snapshot|bats)") },
    { PATH_PROSE, NAME("[^/]*\\.(md|mdx|rst|adoc|org)|(README|LICEN[CS]E|CHANGE|NEWS|AUTHORS|NOTICE|COPYING)[A-Z]*(\\.txt)?") },
};

static PathRule languages[] = {
    { LANGUAGE_PYTHON, "\\.py$" },
    { LANGUAGE_JAVASCRIPT, "\\.[cm]?[jt]sx?$" },
    { LANGUAGE_GO, "\\.go$" },
    { LANGUAGE_RUST, "\\.rs$" },
    { LANGUAGE_JAVA, "\\.java$" },
    { LANGUAGE_C, "\\.(c|cc|cpp|cxx|h|hh|hpp|hxx)$" },
    { LANGUAGE_OTHER, "\\.(cs|rb|php|pl|lua|sh|vue|svelte|kt|scala|swift|m|exs?|erl|hs|ml|clj|dart|zig)$" },
};

static int
look_up(PathRule *rules, gsize count, const char *path, int otherwise)
{
    for (PathRule *rule = rules; rule < rules + count; rule++) {
        if (rule->compiled == NULL)
            rule->compiled = g_regex_new(rule->pattern, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
        if (g_regex_match(rule->compiled, path, 0, NULL))
            return rule->value;
    }
    return otherwise;
}

PathKind
path_kind(const char *path)
{
    return look_up(kinds, G_N_ELEMENTS(kinds), path, path_language(path) != LANGUAGE_NONE ? PATH_CODE : PATH_DATA);
}

Language
path_language(const char *path)
{
    return look_up(languages, G_N_ELEMENTS(languages), path, LANGUAGE_NONE);
}
