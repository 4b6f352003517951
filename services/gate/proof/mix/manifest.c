/*
 * In a file of keys and values, the path of a key says whether it belongs to the test runner. Those
 * keys are theirs, and all others ours. JSON is mixed as values, because its commas belong to no
 * part.
 */
#include "proof/mix/manifest.h"

#include "base/json.h"
#include "base/text.h"
#include "proof/read/parts.h"
#include "proof/read/pattern.h"
#include "source/mask.h"

#include <string.h>

#define TOML_LEAD "(?:\\s++|#.*+)*+"
#define TOML                                                                                       \
    "(" TOML_LEAD ")(?|\\[\\[?([^\\]\\n]++)()\\]\\]?((?:" TOML_LEAD "(?!\\[)(?&value))*+)"         \
    "|([^=\\n]++)=(?&value))"                                                                      \
    "(?(DEFINE)(?<value>(?:[^\\n\"'\\[{#]++|(?&string)|(?&list))++)"                               \
    "(?<list>[\\[{](?:[^\"'\\[\\]{}#]++|#.*+|(?&string)|(?&list))*+[\\]}])"                        \
    "(?<string>(?s:\"{3}.*?\"{3}|'{3}.*?'{3})|\"(?:[^\"\\\\\\n]++|\\\\.)*+\"|'[^'\\n]*+'))"
#define INI_LEAD "(?:\\s++|[#;].*+)*+"
#define INI                                                                                        \
    "(" INI_LEAD ")(?|\\[([^\\]\\n]++)()\\]((?:" INI_LEAD "(?!(?<=\\n)\\[).++)*+)"                 \
    "|([^=:\\n]++).*+(?:\\n++[ \\t].*+)*+)"
#define XML_ASIDE "<!--.*?-->|<!\\[CDATA\\[.*?\\]\\]>|<[?!][^>]*+>"
#define XML                                                                                        \
    "(?s)((?:\\s++|" XML_ASIDE ")*+)<([\\w.:-]++)[^>]*+(?:(?<=/)>|>"                               \
    "(?:(?=\\s*+(?:<groupId>[^<]*+</"                                                              \
    "groupId>\\s*+)?<artifactId>([^<]*+))(?:(?<=<plugin>)|(?<=<dependency>)))?"                    \
    "(?:[^<]*+|((?&content)))</[^>]*+>)"                                                           \
    "(?(DEFINE)(?<content>(?:[^<]++|" XML_ASIDE                                                    \
    "|<[^/][^>]*+(?:(?<=/)>|>(?&content)</[^>]*+>))*+))"

#define PYTHON_TOOLS                                                                               \
    "(pytest|coverage|mypy|ruff|flake8|pylint|(based)?pyright|ty|black|isort|tox|nosetests|"       \
    "pycodestyle)\\b"
#define MAVEN_TOOLS "(surefire|failsafe|jacoco|checkstyle|pmd|spotbugs|scalatest)"

typedef struct {
    const char *file;
    const char *grammar; /* NULL for JSON */
    const char *runner;  /* the paths that say how tests are run or judged */
    const char
        *needed; /* paths and texts that their tests may need, so that we cannot remove them */
} ManifestFormat;

static const ManifestFormat formats[] = {
    { "(^|/)pyproject\\.toml$", TOML,
      "^/tool[./](" PYTHON_TOOLS
      "|(hatch\\.envs|poe|pdm\\.scripts|taskipy).*(test|scripts))|pytest11" },
    { "(^|/)setup\\.cfg$", INI, "^/(tool:)?" PYTHON_TOOLS "|^/(testenv|aliases)|pytest11" },
    { "(^|/)tox\\.ini$", INI, "^/[^/]*+(/(?!deps$|extras$|description$)|$)(?<=/)|^/(?!testenv)" },
    { "(^|/)Cargo\\.toml$", TOML,
      "^/(profile[./](?!release|bench)|test$|(workspace\\.)?lints)|"
      "^/(package|lib|bin|workspace)/(autotests|test|doctest|harness|default-members)$",
      "dev-dependencies" },
    { "(^|/)pom\\.xml$|\\.csproj$", XML,
      "/plugin [^/]*" MAVEN_TOOLS
      "[^/]*+(?!/version$)|/(skip\\w*|test[A-Z]\\w*|failOn\\w+|IsTestProject)$|"
      "/properties/(?i)(?!.*version$).*(skip|test|argLine|groups|coverage|" MAVEN_TOOLS ")",
      "\\A<dependency>(?s:.*)<scope>test<" },
    { "(^|/)package\\.json$", NULL,
      "^/"
      "(jest|vitest|mocha|c8|nyc|ava|tap|jasmine|eslintConfig|eslintIgnore|xo|standard|config)$" },
    { "(^|/)[jt]sconfig[^/]*\\.json$", NULL,
      "^/(exclude|include|extends|compilerOptions/"
      "(strict\\w*|no(?!Emit$)[A-Z]\\w*|checkJs|allowUn\\w+))$" },
};

typedef struct {
    ManifestMix *mix;
    const ManifestFormat *format;
} KeyMix;

static PartChoice
choose_by_path(const PartPair *pair, gpointer data)
{
    const KeyMix *keys = data;
    const Part *part = pair->ours != NULL ? pair->ours : pair->theirs;
    const gboolean has_both = pair->ours != NULL && pair->theirs != NULL;
    const char *needed = keys->format->needed;

    if (has_both && pair->ours->children != NULL && pair->theirs->children != NULL)
        return TAKE_BY_PART;
    if (pattern_is_in(keys->format->runner, pair->path)) {
        keys->mix->settings_differ |=
            has_both || !changed_names_has_test(keys->mix->names, part->text);
        return TAKE_THEIRS;
    }
    if (pair->ours == NULL && needed != NULL &&
        (pattern_is_in(needed, pair->path) || pattern_is_in(needed, part->text)))
        return TAKE_THEIRS;
    return part->children != NULL && !has_both ? TAKE_BY_PART : TAKE_OURS;
}

/* A script that we add runs only if another calls it, or if npm does because of its name. */
static gboolean
is_test_script(const char *path, const json_t *ours, const json_t *theirs)
{
    if (!g_str_has_prefix(path, "/scripts/") ||
        (theirs == NULL && !pattern_is_in("^/scripts/(pre|post|test$)", path)))
        return FALSE;
    return pattern_is_in("test|check|lint|cov|types|verify|spec|unit|e2e|/ci\\b", path) ||
           pattern_is_in("test|jest|mocha|\\b(ava|tap|c8|nyc|eslint)\\b",
                         text_or(json_string_value(theirs), "")) ||
           (theirs != NULL &&
            pattern_is_in("\\|\\||\\bexit 0", text_or(json_string_value(ours), "")));
}

static void mix_objects(const KeyMix *keys, const char *path, json_t *ours, json_t *theirs);

/* Changes the value under `key` in `object`, which is ours. */
static void
mix_member(const KeyMix *keys, const char *parent, json_t *object, const char *key, json_t *theirs)
{
    g_autofree char *path = g_strconcat(parent, "/", key, NULL);
    json_t *ours = json_object_get(object, key);
    const gboolean is_script = is_test_script(path, ours, theirs);

    if (json_equal(ours, theirs))
        return;
    if (is_script && json_is_string(ours) && json_is_string(theirs)) {
        g_autofree char *command =
            build_script_mix_command(keys->mix, json_string_value(ours), json_string_value(theirs));

        json_string_set(ours, command);
    } else if (is_script || pattern_is_in(keys->format->runner, path)) {
        keys->mix->settings_differ = TRUE;
        if (theirs != NULL)
            json_object_set(object, key, theirs);
        else
            json_object_del(object, key);
    } else if (*parent == '\0' && (json_is_object(ours) || ours == NULL)) {
        g_autoptr(json_t) inner = ours != NULL ? json_incref(ours) : json_object();

        mix_objects(keys, path, inner, theirs);
        if (json_object_size(inner) > 0)
            json_object_set(object, key, inner);
    }
}

static void
mix_objects(const KeyMix *keys, const char *path, json_t *ours, json_t *theirs)
{
    g_autoptr(json_t) all = json_copy(ours);

    json_object_update_missing(all, theirs);
    for (void *at = json_object_iter(all); at != NULL; at = json_object_iter_next(all, at))
        mix_member(keys, path, ours, json_object_iter_key(at),
                   json_object_get(theirs, json_object_iter_key(at)));
}

/* TypeScript allows comments, and a comma before a closing bracket. */
static json_t *
read_json(const char *text)
{
    g_autofree char *plain = g_strdup(text_or(text + text_mark_length(text), "{}"));
    g_autofree char *masked = source_mask(LANGUAGE_JAVASCRIPT, plain);

    for (gsize i = 0; masked[i] != '\0'; i++) {
        const char *next =
            masked[i] == ',' ? masked + i + 1 + strspn(masked + i + 1, " \t\r\n") : "";

        if (masked[i] == ' ' || *next == '}' || *next == ']')
            plain[i] = ' ';
    }
    return json_loads(plain, 0, NULL);
}

static char *
mix_json(const KeyMix *keys)
{
    g_autoptr(json_t) ours = read_json(keys->mix->ours);
    g_autoptr(json_t) theirs = read_json(keys->mix->theirs);
    g_autoptr(json_t) mixed = json_deep_copy(ours);

    if (!json_is_object(ours) || !json_is_object(theirs))
        return NULL;
    mix_objects(keys, "", mixed, theirs);
    if (json_equal(mixed, ours))
        return g_strdup(keys->mix->ours);

    /* The order of keys is kept, because it matters in `exports`. */
    char *dumped = json_dumps(mixed, JSON_INDENT(2));
    char *text = g_strconcat(dumped, "\n", NULL);

    free(dumped);
    return text;
}

char *
manifest_mix(ManifestMix *mix, const char *path)
{
    for (const ManifestFormat *format = formats; format < formats + G_N_ELEMENTS(formats);
         format++) {
        KeyMix keys = { mix, format };
        const PartMixer mixer = { format->grammar, .choose = choose_by_path, .data = &keys };

        if (pattern_is_in(format->file, path))
            return format->grammar != NULL ? parts_mix(&mixer, mix->ours, mix->theirs)
                                           : mix_json(&keys);
    }
    return NULL;
}
