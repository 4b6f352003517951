/*
 * A build script is a program, and any line of it could change what the tests prove. So a
 * difference goes their way unless it is plainly about what gets built:
 *
 * - a statement that only lists sources, libraries or a version;
 * - a word that names a source file that the change adds or deletes, a library, or a search path;
 * - the definition of a name that their script never uses.
 *
 * A statement that both have is mixed word by word. What a script defines from new sources is an
 * input too, and what it defines from new tests goes with those tests. A name can be used before it
 * is defined, so the script is mixed twice, and the first time only learns names.
 */
#include "proof/mix/manifest.h"

#include "base/list.h"
#include "proof/read/parts.h"
#include "proof/read/pattern.h"

#include <string.h>

#define MAKE_LINE "(?:[^\\n\\\\]++|\\\\(?s:.)?)*+"
#define MAKE_LEAD "(?:[ \\t]*+(?:#.*+)?\\n)*+"
#define MAKE_NAME "((?:[^\\n:=#$?+!]++|\\$[({][^)}\\n]*+[)}]|\\$)++)"
#define MAKE                                                                                       \
    "(" MAKE_LEAD ")(?!\\z|[ \\t]*+#)(?|"                                                          \
    "\\t(?:.*?(-o [^\\s\\\\]++))?" MAKE_LINE "|"                                                   \
    " *+(if)n?(?:eq|def)\\b()" MAKE_LINE "((?&lines))\\n\\s*+endif\\b|"                            \
    " *+(define) ++(\\S++)(?s:.*?)\\nendef\\b|" MAKE_NAME "[:?+!]*+(=)" MAKE_LINE "|" MAKE_NAME    \
    "(:)" MAKE_LINE "((?:" MAKE_LEAD "\\t" MAKE_LINE ")*+)| *+(\\S*+)" MAKE_LINE ")"               \
    "(?(DEFINE)(?<lines>(?:\\n[ \\t]*+if(?:n?eq|n?def)\\b.*+(?&lines)\\n\\s*+endif\\b.*+|"         \
    "\\n(?!\\s*+endif\\b).*+)*+))"
#define CMAKE_LEAD "(?:\\s++|#\\[\\[(?s:.*?)\\]\\]|#.*+)*+"
#define CMAKE_BLOCK "(?:if|foreach|while|function|macro)\\b"
#define CMAKE                                                                                      \
    "(?i)(" CMAKE_LEAD ")(?=(\\w++)\\s*+\\(\\s*+(?:NAME\\s++|APPEND\\s++)?([^\\s()]*+))"           \
    "(?:" CMAKE_BLOCK "(?&call)((?&commands))" CMAKE_LEAD ")?\\w++(?&call)"                        \
    "(?(DEFINE)(?<call>\\s*+\\((?:[^()\"#]++|#.*+|\"(?:[^\"\\\\]++|\\\\(?s:.))*+\"|(?&call))*+\\)" \
    ")"                                                                                            \
    "(?<commands>(?:" CMAKE_LEAD "(?:" CMAKE_BLOCK "(?&call)(?&commands)" CMAKE_LEAD               \
    "|(?!end" CMAKE_BLOCK "))\\w++(?&call))*+))"
/* Lines, which go on inside brackets. A block in braces at the end of one holds more of them. */
#define BRACES                                                                                     \
    "((?:\\s++|#.*+)*+)(?=\\S)([\\w.]*+)()(?:[^\\n(){}\\[\\]]++|(?=[(\\[])(?&group)|(?&group)(?= " \
    "*+\\S))*+"                                                                                    \
    "(?:\\{((?&inside))\\})?"                                                                      \
    "(?(DEFINE)(?<group>[({\\[](?&inside)[)}\\]])(?<inside>(?:[^(){}\\[\\]]++|(?&group))*+))"
#define LINES "((?:\\s++|#.*+)*+)(?=\\S)" MAKE_LINE

/* A word, with what separates it from the one before. */
#define SEPARATORS " \t\n,\\"
#define WORD                                                                                       \
    "(?:[\\s,]|\\\\\\n)*+(?:(?:\\$\\(shell |`)pkg-config[^()`\\n]*+[)`]|"                          \
    "(?:\\$[({][\\w@<^]++[)}]|[^\\s,;()\\[\\]\\\\]|\\\\.)++|\\S)"

#define ABOUT_TESTS "(?i)(?<!la)test|\\bcheck|jacoco"
#define JUDGING                                                                                    \
    "NDEBUG|(?i:assert(?!j))|\\|\\||\\b(exit|return)\\b|\\.(IGNORE|ONESHELL|DEFAULT)|MAKEFLAGS|"   \
    "SHELL|BUILD_TYPE|"                                                                            \
    "-Wno-|-Werror|-w\\b|\\s-include\\b|--wrap|sanitize|ignoreFailures|\\benabled\\b|onlyIf|"      \
    "(?i:set_tests_properties)|\\(TEST "
#define DECLARES_TEST "(?i)^(\\w*(add|discover)_tests?|enable_testing)\\b"
#define INPUT_FLAG                                                                                 \
    "^\"?(-[lLI].|-std=|-pthread$|-fPIC$|-D_\\w+_SOURCE\\b|c(xx)?_std_)|pkg-config|\\d\\.\\d+\\."  \
    "\\d"
#define DEFINITION                                                                                 \
    "^(?!\\.|[A-Z]*FLAGS |CC |CXX |\\w+ (CMAKE_|CTEST_|ENV))"                                      \
    "(\\S+ [:=]|(set|option|add_(library|executable|test|custom_target)|function|macro) \\S+)$"

/*
 * Patterns for a statement's path. UNRELATED: no test run reaches it. BUILD_INPUTS: it only says
 * what is built. DEPENDENCIES and GROWING_LIST: it is a list that can grow.
 */
#define UNRELATED "^/((dist)?clean|(un)?install|dist|docs?|help|format|fmt) :|/(install|message) "
#define BUILD_INPUTS                                                                               \
    "(?i)/(set |list "                                                                             \
    ")?\\w*(srcs?|sources?|obj(ect)?s?|h(ea)?de?rs|libs|includes?|version|standard|vpath)( =)?$|"  \
    "/(add_library|add_executable|find_\\w+|pkg_\\w+|FetchContent\\w+|project|cmake_minimum_"      \
    "required|"                                                                                    \
    "configure_file|file GLOB\\w*|(target_)?(sources|(link|include)_\\w+|compile_features))\\b|"   \
    "^/(plugins|repositories|group|java|import)\\b"
#define DEPENDENCIES "/dependencies(/|$)"
#define GROWING_LIST "(?i)/(\\.PHONY|(target_)?(link|include)_\\w+) "

typedef struct {
    const char *file, *grammar;
    Language language;
} ScriptFormat;

static const ScriptFormat formats[] = {
    { "(^|/)(GNU)?[Mm]akefile[^/]*$|\\.mk$", MAKE },
    { "(^|/)CMakeLists\\.txt$|\\.cmake$", CMAKE },
    { "\\.gradle(\\.kts)?$", BRACES, LANGUAGE_JAVASCRIPT },
    { "(^|/)(meson\\.build|BUILD(\\.bazel)?|mix\\.exs)$", BRACES, LANGUAGE_PYTHON },
    { "(^|/)(configure\\.ac|[Jj]ustfile)$|\\.sh$", LINES },
};

static GHashTable *
name_set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static const char *
bare(const char *word)
{
    return word + strspn(word, SEPARATORS);
}

/* What a word stands for: "parse" for src/parse.c, build/parse.o, $(parse) and -Dparse=1. */
static char *
name_of(const char *word)
{
    g_autoptr(GPtrArray) names =
        pattern_extract_all("(?:^-D|(?<![\\w.-])|^\\.)\\K\\w[\\w-]*+(?![^=]*/)", bare(word));

    return g_strdup(names->len > 0 ? names->pdata[0] : "/");
}

static gboolean
set_has_name(GHashTable *set, const char *word)
{
    g_autofree char *name = name_of(word);

    return set != NULL && g_hash_table_contains(set, name);
}

static void
add_matches(GHashTable *set, const char *pattern, const char *text)
{
    g_autoptr(GPtrArray) found = pattern_extract_all(pattern, text);

    FOR_EACH (char, name, found)
        g_hash_table_add(set, g_strdup(name));
}

ChangedNames *
changed_names_new(const GPtrArray *diff)
{
    ChangedNames *names =
        g_memdup2(&(ChangedNames){ name_set_new(), name_set_new() }, sizeof *names);

    FOR_EACH (FileDiff, file, diff) {
        GHashTable *set = file->kind == PATH_TEST ? names->tests : names->inputs;

        if (file->kind == PATH_CODE && file->language == LANGUAGE_C)
            FOR_EACH_HUNK (hunk, file)
                for (guint line = hunk->after_start; line < hunk->after_end; line++)
                    add_matches(set, "\\b[A-Z][A-Z0-9]*+_\\w++", file->after.masked[line]);
        if (file->before.exists == file->after.exists || file->kind == PATH_PROSE)
            continue;
        g_hash_table_add(set, name_of(file->path));
        add_matches(set, "(?<![^/])(?!tests?/)[^/]++(?=/[^/]*$)", file->path);
    }
    return names;
}

void
changed_names_free(ChangedNames *names)
{
    g_hash_table_unref(names->inputs);
    g_hash_table_unref(names->tests);
    g_free(names);
}

typedef struct {
    ManifestMix *mix;
    ChangedNames *defined; /* by the script itself */
    GHashTable *their_names;
} ScriptMix;

/* A loop over the tests may call test_parse.c just "parse". */
static gboolean
is_short_for_test(const ChangedNames *names, const char *word)
{
    g_autofree char *prefixed = g_strconcat("test_", word, NULL);
    g_autofree char *suffixed = g_strconcat(word, "_test", NULL);

    return g_hash_table_contains(names->tests, prefixed) ||
           g_hash_table_contains(names->tests, suffixed);
}

static gboolean
is_input(const ScriptMix *script, const char *word)
{
    if (pattern_is_in(JUDGING, word) || pattern_is_in(ABOUT_TESTS, word))
        return FALSE;
    return pattern_is_in(INPUT_FLAG, word) || set_has_name(script->mix->names->inputs, word) ||
           set_has_name(script->defined->inputs, word);
}

static gboolean
is_changed_test(const ScriptMix *script, const char *word)
{
    return !is_input(script, word) && (set_has_name(script->mix->names->tests, word) ||
                                       set_has_name(script->defined->tests, word));
}

static gboolean
has_word(const ScriptMix *script, const char *text,
         gboolean (*is_wanted)(const ScriptMix *, const char *))
{
    g_autoptr(GPtrArray) words = pattern_extract_all(WORD, text);

    FOR_EACH (char, word, words)
        if (is_wanted(script, bare(word)))
            return TRUE;
    return FALSE;
}

gboolean
changed_names_has_test(const ChangedNames *names, const char *text)
{
    return has_word(&(ScriptMix){ &(ManifestMix){ names }, &(ChangedNames){ 0 } }, text,
                    is_changed_test);
}

/* One statement on its way to being mixed. */
typedef struct {
    const ScriptMix *script;
    gboolean can_grow;
    GString *out;
    GString *overruled; /* the words of one hunk on which we did not get our way */
    gboolean names_test;
} WordMix;

static void
append_word(GString *out, const char *word)
{
    if (out->len > 0 && word == bare(word) && !strchr("([", out->str[out->len - 1]) &&
        !strchr("()[];", *word))
        g_string_append_c(out, ' ');
    g_string_append(out, word);
}

static void
mix_word(WordMix *words, const char *word, gboolean is_ours)
{
    const ScriptMix *script = words->script;
    const char *name = bare(word);
    const gboolean is_test = is_changed_test(script, name) ||
                             (!words->can_grow && is_short_for_test(script->mix->names, name));
    const gboolean is_growth = is_ours && words->can_grow && !pattern_is_in("^\"?-", name);
    const gboolean goes_our_way = !is_test && (is_growth || is_input(script, name));

    if (goes_our_way == is_ours)
        append_word(words->out, word);
    if (!goes_our_way)
        g_string_append_printf(words->overruled, " %s", name);
    words->names_test |= is_test;
}

static char *
one_word_a_line(const GPtrArray *words)
{
    GString *lines = g_string_new("");

    FOR_EACH (char, word, words)
        g_string_append_printf(lines, "%s\n", bare(word));
    return g_string_free(lines, FALSE);
}

static char *
mix_words(const ScriptMix *script, const char *ours, const char *theirs, gboolean can_grow)
{
    g_autoptr(GPtrArray) our_words = pattern_extract_all(WORD, ours);
    g_autoptr(GPtrArray) their_words = pattern_extract_all(WORD, theirs);
    g_autofree char *our_lines = one_word_a_line(our_words);
    g_autofree char *their_lines = one_word_a_line(their_words);
    g_autoptr(GArray) hunks = mirror_diff_lines(their_lines, our_lines);
    g_autoptr(GString) out = g_string_new("");
    gboolean is_ours = TRUE;
    guint at = 0;

    for (guint i = 0; i < hunks->len; i++) {
        const Hunk *hunk = &g_array_index(hunks, Hunk, i);
        g_autoptr(GString) overruled = g_string_new("");
        WordMix words = { script, can_grow, out, overruled };

        for (; at < hunk->before_start; at++)
            append_word(out, their_words->pdata[at]);
        for (; at < hunk->before_end; at++)
            mix_word(&words, their_words->pdata[at], FALSE);
        for (guint added = hunk->after_start; added < hunk->after_end; added++)
            mix_word(&words, our_words->pdata[added], TRUE);
        is_ours &= overruled->len == 0;
        if (overruled->len > 0 && (!words.names_test || pattern_is_in(JUDGING, overruled->str)))
            script->mix->settings_differ = TRUE;
    }
    for (; at < their_words->len; at++)
        append_word(out, their_words->pdata[at]);
    return g_strdup(is_ours ? ours : out->str);
}

char *
build_script_mix_command(ManifestMix *mix, const char *ours, const char *theirs)
{
    return mix_words(&(ScriptMix){ mix, &(ChangedNames){ 0 } }, ours, theirs, FALSE);
}

static char *
mix_heads(const PartPair *pair, gpointer data)
{
    return mix_words(data, pair->ours->head, pair->theirs->head,
                     pattern_is_in(GROWING_LIST, pair->path));
}

/* Whether a statement, which may be absent, says nothing of tests or of how they are judged. */
static gboolean
is_neutral(const ScriptMix *script, const PartPair *pair, const Part *part)
{
    return part == NULL ||
           !(pattern_is_in(ABOUT_TESTS, pair->path) || pattern_is_in(ABOUT_TESTS, part->text) ||
             pattern_is_in(JUDGING, part->text) || has_word(script, part->text, is_changed_test));
}

/* The name that a statement defines, if their script knows nothing of it; otherwise NULL. */
static char *
new_name(const ScriptMix *script, const Part *part)
{
    const char *space = strchr(part->key, ' ');

    if (!pattern_is_in(DEFINITION, part->key))
        return NULL;

    g_autofree char *name = name_of(strchr(":=", space[1]) != NULL ? part->key : space);

    return g_hash_table_contains(script->their_names, name) ? NULL : g_steal_pointer(&name);
}

/*
 * Notes whether a new name stands for sources or for tests. Returns whether the statement defines
 * one.
 */
static gboolean
learn_name(const ScriptMix *script, const Part *part)
{
    g_autofree char *name = new_name(script, part);

    if (name != NULL && has_word(script, part->text, is_changed_test))
        g_hash_table_add(script->defined->tests, g_strdup(name));
    else if (name != NULL && has_word(script, part->text, is_input) &&
             !pattern_is_in(JUDGING, part->text))
        g_hash_table_add(script->defined->inputs, g_strdup(name));
    return name != NULL;
}

static PartChoice
choose_added(const ScriptMix *script, const PartPair *pair, gboolean defines_name)
{
    const Part *part = pair->ours;

    if (has_word(script, part->head, is_changed_test) || pattern_is_in(DECLARES_TEST, part->key))
        return TAKE_THEIRS;
    if (!pattern_is_in(JUDGING, part->head)) {
        if (defines_name)
            return TAKE_OURS;
        if (part->children != NULL)
            return TAKE_BY_PART;
        if (has_word(script, part->text, is_input) || pattern_is_in(GROWING_LIST, pair->path) ||
            (pair->in_new_part && is_neutral(script, pair, part)))
            return TAKE_OURS;
    }
    script->mix->settings_differ = TRUE;
    return TAKE_THEIRS;
}

static PartChoice
choose_removed(const ScriptMix *script, const PartPair *pair)
{
    if (is_neutral(script, pair, pair->theirs) && has_word(script, pair->theirs->head, is_input))
        return TAKE_OURS;
    script->mix->settings_differ |= !has_word(script, pair->theirs->text, is_changed_test);
    return TAKE_THEIRS;
}

/* Dependencies are ours, but their tests may need one that we removed. */
static PartChoice
choose_dependency(const PartPair *pair)
{
    if (pair->ours == NULL)
        return pattern_is_in(ABOUT_TESTS, pair->theirs->text) ? TAKE_THEIRS : TAKE_OURS;
    return pair->ours->children != NULL ? TAKE_BY_PART : TAKE_OURS;
}

static PartChoice
choose(const PartPair *pair, gpointer data)
{
    const ScriptMix *script = data;
    const gboolean defines_name = pair->theirs == NULL && learn_name(script, pair->ours);

    if (pattern_is_in(DEPENDENCIES, pair->path))
        return choose_dependency(pair);
    if (pattern_is_in(UNRELATED, pair->path) ||
        (pattern_is_in(BUILD_INPUTS, pair->path) && is_neutral(script, pair, pair->ours) &&
         is_neutral(script, pair, pair->theirs)))
        return TAKE_OURS;
    if (pair->theirs == NULL)
        return choose_added(script, pair, defines_name);
    return pair->ours == NULL ? choose_removed(script, pair) : TAKE_BY_PART;
}

char *
build_script_mix(ManifestMix *mix, const char *path)
{
    const ScriptFormat *format = formats;

    while (!pattern_is_in(format->file, path))
        if (++format == formats + G_N_ELEMENTS(formats))
            return NULL;

    g_autoptr(ChangedNames) defined = changed_names_new(&(GPtrArray){ 0 });
    g_autoptr(GHashTable) their_names = name_set_new();
    ScriptMix script = { mix, defined, their_names };
    const PartMixer mixer = { format->grammar, format->language, choose, mix_heads, &script };

    add_matches(their_names, "\\w[\\w-]*+", mix->theirs);
    g_free(parts_mix(&mixer, mix->ours, mix->theirs));
    mix->settings_differ = FALSE;
    return parts_mix(&mixer, mix->ours, mix->theirs);
}
