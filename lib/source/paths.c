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
           "\\.mcp\\.json|opencode\\.jsonc?|\\.(cursor|windsurf|cline)rules|\\.aider\\.conf\\."
           "yml") },
    /* Whatever lies among fixtures belongs to the tests, even if it has the name of a setting. */
    { PATH_TEST, FOLDER("testdata|__snapshots__|__fixtures__|__mocks__|(tests?|spec)/(.*/"
                        ")?(fixtures?|snapshots)") },
    /*
     * Maven and Gradle say by the folder under src what a file is, whatever its package is called.
     */
    { PATH_RUNNER_SETTINGS,
      NAME("junit-platform\\.properties|testng\\.xml") "|(^|/)src/test/resources/META-INF/"
                                                       "services/" },
    { PATH_TEST, FOLDER("src/(test|\\w+Test|testFixtures)/(java|kotlin|scala|groovy|resources)") },
    { PATH_CODE, "(^|/)src/main/.*\\.(java|kt|scala)$" },
    { PATH_DATA, FOLDER("src/main/resources") },
    /* Dependencies go with the code, even if only the tests use them. */
    { PATH_DATA,
      NAME("[^/]*(requirements|constraints)[^/]*\\.(txt|in)|requirements/[^/]*|[^/]*\\.lock|"
           "package-lock\\.json|pnpm-lock\\.yaml|go\\.(mod|sum|work)") "|^setup\\.py$" },
    { PATH_RUNNER_SETTINGS,
      NAME("(conftest|noxfile|sitecustomize|usercustomize)\\.py|pyproject\\.toml|setup\\.cfg|"
           "\\.?(tox|pytest|mypy)\\.(ini|toml)|\\.coveragerc|\\.flake8|\\.?ruff\\.toml|"
           "\\.?pylintrc|pyrightconfig\\.json|[^/]*\\.pth") },
    { PATH_RUNNER_SETTINGS,
      NAME("package\\.json|[jt]sconfig[^/"
           "]*\\.json|\\.(mocharc|nycrc|c8rc|taprc|eslintrc|babelrc|swcrc)[^/]*|"
           "(jest|vitest|vite|babel|ava|nyc|node|eslint|playwright|karma)(\\.\\w+)?\\.(config|conf|"
           "workspace)\\.[^/]*|"
           "\\.npmrc|\\.eslintignore|biome\\.jsonc?|jasmine\\.json|mocha\\.opts") },
    { PATH_RUNNER_SETTINGS,
      NAME("(?i:(jest|vitest|mocha|tests?)[._-]?(global[._-]?)?(setup|teardown)|setup[._-]?(tests?|"
           "jest|vitest)|"
           "(tests?|__tests__)/(global[._-]?)?(setup|teardown))\\.[cm]?[jt]sx?") },
    { PATH_RUNNER_SETTINGS,
      NAME("Cargo\\.toml|\\.cargo/config(\\.toml)?|nextest\\.toml|\\.?clippy\\.toml|"
           "\\.golangci\\.[^/]*|pom\\.xml|\\.mvn/[^/]*|[^/]*\\.gradle(\\.kts)?") },
    { PATH_RUNNER_SETTINGS,
      NAME("(GNU)?[Mm]akefile(\\.am|\\.in)?|CMake(Lists\\.txt|Presets\\.json)|[^/"
           "]*\\.(cmake|mk|csproj)|"
           "meson\\.build|configure\\.ac|BUILD(\\.bazel)?|[Jj]ustfile|Rakefile|\\.rspec|mix\\.exs|"
           "phpunit\\.xml[^/]*|(run[-_]?)?tests?\\.sh") },
    { PATH_PROSE, NAME("README(\\.\\w+)?") },
    /* Not "testing", which is what projects call the helpers that they ship to their users. */
    { PATH_TEST,
      FOLDER("[Tt]ests?|__tests?__|testsuite|e2e|cypress|(unit|integration|functional)[-_]?tests?|"
             "test[-_]?(utils?|helpers?|support|data)|[\\w.]+\\.Tests") "|^testing/.*\\.py$" },
    { PATH_TEST, "(^|/)spec/.*\\.(rb|lua)$|^spec/.*\\.[cm]?[jt]sx?$" },
    { PATH_TEST,
      NAME("test_[^/]*\\.(py|c|cc|cpp|rb|sh)|[^/]*_test\\.(go|exs|dart)|[^/]*_spec\\.(rb|[jt]s)|"
           "[^/]*[_-](unit)?tests?\\.(py|rs|c|cc|cpp|rb|sh|[cm]?[jt]sx?)|"
           "[^/]*\\.(test|spec)(-d)?\\.([cm]?[jt]sx?|cc|cpp)|test(-[^/"
           "]*)?\\.[cm]?[jt]s|tests?\\.(py|rs|c|cc|cpp|h)|"
           "[^/]*[a-z0-9]Tests?\\.(java|kt|cs|php|swift|scala)|[^/"
           "]*\\.(snap|ambr|golden|snapshot|bats)") },
    { PATH_PROSE, NAME("[^/"
                       "]*\\.(md|mdx|rst|adoc|org)|(LICEN[CS]E|CHANGE|NEWS|AUTHORS|NOTICE|COPYING)["
                       "A-Z]*(\\.txt)?") },
    /* Written in a language, but no part of what the program does, so that no test is expected. */
    { PATH_DATA,
      "^(docs?|benchmarks)/|^(?!(.*/)?(src|lib)/)(.*/)?(_?examples|benches)/|\\.d\\.[cm]?ts$|" NAME(
          "(rollup|webpack|tsup|prettier|postcss|tailwind)\\.config\\.[^/]*") },
};

static PathRule languages[] = {
    { LANGUAGE_PYTHON, "\\.py$" },
    { LANGUAGE_JAVASCRIPT, "\\.[cm]?[jt]sx?$" },
    { LANGUAGE_GO, "\\.go$" },
    { LANGUAGE_RUST, "\\.rs$" },
    { LANGUAGE_JAVA, "\\.java$" },
    { LANGUAGE_C, "\\.(c|cc|cpp|cxx|h|hh|hpp|hxx)$" },
    { LANGUAGE_OTHER,
      "\\.(cs|rb|php|pl|lua|sh|vue|svelte|kt|scala|swift|m|exs?|erl|hs|ml|clj|dart|zig)$" },
};

static int
look_up(PathRule *rules, gsize count, const char *path, int otherwise)
{
    for (PathRule *rule = rules; rule < rules + count; rule++) {
        if (rule->compiled == NULL)
            rule->compiled =
                g_regex_new(rule->pattern, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0, NULL);
        if (g_regex_match(rule->compiled, path, 0, NULL))
            return rule->value;
    }
    return otherwise;
}

PathKind
path_kind(const char *path)
{
    return look_up(kinds, G_N_ELEMENTS(kinds), path,
                   path_language(path) != LANGUAGE_NONE ? PATH_CODE : PATH_DATA);
}

Language
path_language(const char *path)
{
    return look_up(languages, G_N_ELEMENTS(languages), path, LANGUAGE_NONE);
}

gboolean
path_is_generated(const char *path)
{
    return g_regex_match_simple(
        "(\\.lock|[-.]lock\\.(json|ya?ml)|\\.min\\.(js|css)|\\.(js|css)\\.map|\\.pb(-c)?\\.\\w+|"
        "_pb2(_grpc)?\\.pyi?|[._](generated|gen)\\.\\w+)$|"
        "(^|/)(go\\.sum$|npm-shrinkwrap\\.json$|(dist|vendor|node_modules|__generated__)/)",
        path, 0, 0);
}
