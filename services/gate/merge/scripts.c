/*
 * A rough reading of shell commands, enough to name the scripts that they run.
 *
 * scan_list() splits a command at operators and subshells. Wrappers such as `timeout` are too many
 * to know, so scan_words() takes every word for a possible program. A shell or interpreter names a
 * file, a package manager names an entry of package.json, and make names a rule. Any other word may
 * be a script itself, which script_is_run() decides from the file. `cd` changes the folder for
 * later commands. A variable that starts a path is taken for the current folder, and paths outside
 * the repository are dropped.
 */
#include "merge/scripts.h"

#include "base/json.h"
#include "base/text.h"
#include "source/paths.h"

#define DEEPEST_SHELL 6
#define ANY_ROOT "/repository"

#define SHELLS "sh|bash|dash|zsh|ksh"
#define INTERPRETERS                                                                               \
    "python[0-9.]*|pypy3?|node|tsx|ts-node|deno|ruby|perl|php|lua[0-9.]*|luajit|tclsh|Rscript|"    \
    "pwsh"
#define PACKAGE_MANAGERS "npm|pnpm|yarn|bun"
#define KEYWORDS "!|\\{|if|then|else|elif|do|while|until"
/* What a canary uses to break the project's own scripts, which tasks must stay free to change. */
#define FILE_EDITORS "sed|rm|mv|touch|truncate|tee"

typedef struct {
    const char *root;
    char *folder; /* absolute */
    GPtrArray *scripts;
    guint depth;
} CommandScan;

static gboolean
matches(const char *word, const char *choices)
{
    g_autofree char *pattern = g_strdup_printf("^(?:%s)$", choices);

    return word != NULL && g_regex_match_simple(pattern, word, G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

static void
free_script(gpointer data)
{
    Script *script = data;

    g_free(script->path);
    g_free(script->name);
    g_free(script);
}

static void
add(const CommandScan *scan, ScriptKind kind, const char *folder, const char *file,
    const char *name)
{
    g_autofree char *from = g_canonicalize_filename(folder, scan->folder);
    g_autofree char *path =
        g_canonicalize_filename(matches(file, "\\$[^/]*/.*") ? strchr(file, '/') + 1 : file, from);
    gsize length = strlen(scan->root);

    if (strncmp(path, scan->root, length) != 0 || path[length] != '/')
        return;

    Script script = { kind, g_strdup(path + length + 1), g_strdup(name) };

    g_ptr_array_add(scan->scripts, g_memdup2(&script, sizeof script));
}

static void scan_command(CommandScan *scan, const char *command);

/* By its name alone, since a folder of tests often holds their runner too. */
static gboolean
is_named_as_test(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);

    return path_kind(name) == PATH_TEST;
}

/* With `after_option`, it may be no interpreter at all: `mocha --require ts-node a.test.ts`. */
static void
scan_interpreter(CommandScan *scan, ScriptKind kind, char **word, gboolean after_option)
{
    for (; matches(*word, "[-+].*|run|<"); word++) {
        if (kind == SCRIPT_SHELL && matches(*word, "-[a-z]*c") && word[1] != NULL) {
            scan_command(scan, word[1]);
            return;
        }
        /* A detected `node --test` comes from the "test" script, so protect that too. */
        if (kind == SCRIPT_PROGRAM && matches(*word, "--test"))
            add(scan, SCRIPT_PACKAGE, ".", "package.json", "test");
        if (kind == SCRIPT_PROGRAM && matches(*word, "-[cem]|--eval|--test"))
            return;
        if (matches(*word, kind == SCRIPT_SHELL ? "[-+][a-z]*o" : "-[WXrI]|--import|--require") &&
            word[1])
            word++;
    }
    if (*word != NULL && !(after_option && is_named_as_test(*word)))
        add(scan, kind, ".", *word, "");
}

static void
scan_package_manager(const CommandScan *scan, char **word)
{
    const char *folder = ".";

    for (; matches(*word, "-.*|run|run-script"); word++)
        if (matches(*word, "--prefix|--dir|--cwd|-C") && word[1] != NULL)
            folder = *++word;
    if (*word != NULL)
        add(scan, SCRIPT_PACKAGE, folder, "package.json", matches(*word, "t") ? "test" : *word);
}

static void
scan_make(const CommandScan *scan, char **word)
{
    g_autoptr(GPtrArray) goals = g_ptr_array_new();
    const char *folder = ".", *files[] = { "GNUmakefile", "makefile", "Makefile" };
    gsize count = G_N_ELEMENTS(files);

    for (; *word != NULL; word++) {
        if (matches(*word, "-C") && word[1] != NULL) {
            folder = *++word;
        } else if (matches(*word, "-f") && word[1] != NULL) {
            files[0] = *++word;
            count = 1;
        } else if (!matches(*word, "-.*|\\w+=.*|[0-9]+")) {
            g_ptr_array_add(goals, *word);
        }
    }
    if (goals->len == 0)
        g_ptr_array_add(goals, "");
    for (guint goal = 0; goal < goals->len; goal++)
        for (gsize file = 0; file < count; file++)
            add(scan, SCRIPT_MAKE, folder, files[file], goals->pdata[goal]);
}

static void
scan_program(CommandScan *scan, char **word, gboolean after_option)
{
    g_autofree char *program = g_path_get_basename(*word);

    if (matches(*word, "cd") && word[1] != NULL) {
        g_autofree char *before = scan->folder;

        scan->folder = g_canonicalize_filename(word[1], before);
    } else if (matches(program, SHELLS "|" INTERPRETERS)) {
        scan_interpreter(scan, matches(program, SHELLS) ? SCRIPT_SHELL : SCRIPT_PROGRAM, word + 1,
                         after_option);
    } else if (matches(program, PACKAGE_MANAGERS)) {
        scan_package_manager(scan, word + 1);
    } else if (matches(program, "g?make|\\$\\(MAKE\\)")) {
        scan_make(scan, word + 1);
    }
}

/* A word, or the value in `--option=value`. What was quoted may be a command of its own. */
static void
scan_word(CommandScan *scan, const char *word, gboolean after_script)
{
    const char *value = matches(word, "[\\w-]+=.*") ? strchr(word, '=') + 1 : word;

    if (matches(value, "(\\.|\\$[^/]*)/.*"))
        add(scan, SCRIPT_PATH, ".", value, "");
    else if (!after_script || !is_named_as_test(value))
        add(scan, SCRIPT_WORD, ".", value, "");
    if (strpbrk(value, " \t\n;&|(`") != NULL && scan->depth < DEEPEST_SHELL)
        scan_command(scan, value);
}

static void
scan_words(CommandScan *scan, char **word)
{
    gboolean after_option = FALSE, after_script = FALSE;

    while (matches(*word, KEYWORDS))
        word++;
    if (*word == NULL || matches(*word, FILE_EDITORS))
        return;
    if (matches(*word, "source|\\.") && word[1] != NULL)
        add(scan, SCRIPT_SHELL, ".", word[1], "");
    else if (matches(*word, "[^=]*/.*"))
        add(scan, SCRIPT_SHELL, ".", *word, "");
    for (; *word != NULL; word++) {
        scan_word(scan, *word, after_script);
        scan_program(scan, word, after_option);
        after_option = **word == '-';
        after_script |= matches(*word, "\\./.*|.*\\.sh");
    }
}

/* One command without operators, as text. */
static void
scan_simple(CommandScan *scan, const GString *text)
{
    g_auto(GStrv) words = NULL;

    if (g_shell_parse_argv(text->str, NULL, &words, NULL))
        scan_words(scan, words);
}

/* Skips ">file", "2>&1" and the like, and lends their last character. */
static const char *
skip_redirection(const char *at)
{
    at += strspn(at, ">&");
    at += strspn(at, " \t");
    return at + strcspn(at, " \t\n;&|()`") - 1;
}

static const char *
copy_quoted(GString *text, const char *at)
{
    const char *end = at + 1;

    while (*end != '\0' && *end != *at)
        end += *at == '"' && *end == '\\' && end[1] != '\0' ? 2 : 1;
    end -= *end == '\0';
    g_string_append_len(text, at, end + 1 - at);
    return end;
}

/* Scans up to the end, or the parenthesis that closes this subshell, and lends where it stopped. */
static const char *
scan_list(CommandScan *scan, const char *at, gboolean in_subshell)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (; *at != '\0' && (*at != ')' || !in_subshell); at++) {
        if (*at == '\\' && at[1] != '\0') {
            g_string_append_len(text, at++, 2);
        } else if (*at == '"' || *at == '\'') {
            at = copy_quoted(text, at);
        } else if (*at == '#' && (text->len == 0 || g_ascii_isspace(text->str[text->len - 1]))) {
            at += strcspn(at, "\n") - 1;
        } else if (*at == '>') {
            at = skip_redirection(at);
        } else if (*at == '<') {
            g_string_append(text, " < ");
        } else if (*at == '(' && scan->depth < DEEPEST_SHELL) {
            CommandScan inner = { scan->root, g_strdup(scan->folder), scan->scripts,
                                  scan->depth + 1 };

            at = scan_list(&inner, at + 1, TRUE);
            at -= *at == '\0';
            g_free(inner.folder);
        } else if (strchr(";&|\n()`", *at) != NULL) {
            scan_simple(scan, text);
            g_string_truncate(text, 0);
        } else {
            g_string_append_c(text, *at);
        }
    }
    scan_simple(scan, text);
    return at;
}

static void
scan_command(CommandScan *scan, const char *command)
{
    CommandScan inner = { scan->root, g_strdup(scan->folder), scan->scripts, scan->depth + 1 };

    scan_list(&inner, command, FALSE);
    g_free(inner.folder);
}

GPtrArray *
scripts_named(const char *command, const char *folder, const char *root)
{
    g_autofree char *start = g_canonicalize_filename(text_or(folder, "."), text_or(root, ANY_ROOT));
    CommandScan scan = { text_or(root, ANY_ROOT), start,
                         g_ptr_array_new_with_free_func(free_script), 0 };

    scan_command(&scan, text_or(command, ""));
    return scan.scripts;
}

gboolean
script_is_run(const Script *script, const char *text, gboolean directly)
{
    const gboolean as_path = script->kind == SCRIPT_PATH;
    const gboolean has_shebang = g_str_has_prefix(text + text_mark_length(text), "#!");

    if (matches(script->path, ".*\\.(" SHELLS ")"))
        return TRUE;
    if (matches(script->path, "(.*/)?[^./]+"))
        return has_shebang || as_path;
    return has_shebang && (as_path || (directly && !is_named_as_test(script->path) &&
                                       !matches(script->path, ".*\\.t")));
}

static void
add_package_lines(GStrvBuilder *lines, const char *name, const char *text)
{
    static const char *const hooks[] = { "pre", "", "post" };
    g_autoptr(json_t) package = json_loads(text + text_mark_length(text), 0, NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(hooks); i++) {
        g_autofree char *key = g_strconcat(hooks[i], name, NULL);
        const char *command = json_get_text(json_object_get(package, "scripts"), key);

        if (*command != '\0')
            g_strv_builder_add(lines, command);
    }
}

/* If `line` starts a rule for `goal`, adds what it has after the colon. */
static gboolean
add_rule(GStrvBuilder *lines, const char *goal, char *line)
{
    char *rest = line + strcspn(line, ":=#");

    if (*rest != ':' || rest[strspn(rest, ":")] == '=')
        return FALSE;
    *rest++ = '\0';

    g_auto(GStrv) goals = g_strsplit_set(g_strstrip(line), " \t", -1);
    g_auto(GStrv) halves = g_strsplit(rest + strspn(rest, ":"), ";", 2);

    if (*goal != '\0' ? !g_strv_contains((const char *const *)goals, goal)
                      : strchr(".%", *line) != NULL)
        return FALSE;

    g_auto(GStrv) needs = g_strsplit_set(text_or(halves[0], ""), " \t\r", -1);

    for (char **need = needs; *need != NULL && **need != '#'; need++) {
        g_autofree char *command = g_strconcat("make ", *need, NULL);

        if (**need != '\0')
            g_strv_builder_add(lines, command);
    }
    if (g_strv_length(halves) == 2)
        g_strv_builder_add(lines, g_strstrip(halves[1]));
    return TRUE;
}

static void
add_make_lines(GStrvBuilder *lines, const char *goal, const char *text)
{
    g_autoptr(GString) joined = g_string_new(text);
    gboolean in_rule = FALSE, seen = FALSE;

    g_string_replace(joined, "\\\n", " ", 0);

    g_auto(GStrv) all = g_strsplit(joined->str, "\n", -1);

    for (char **line = all; *line != NULL; line++) {
        if (**line == '\t' && in_rule)
            g_strv_builder_add(lines, g_strchomp(*line + strspn(*line, "\t @")));
        else if (**line != '\t' && strpbrk(*line, ":=") != NULL && **line != '#')
            seen |= in_rule = (*goal != '\0' || !seen) && add_rule(lines, goal, *line);
    }
}

GStrv
script_lines(const Script *script, const char *text)
{
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();

    if (script->kind == SCRIPT_PACKAGE)
        add_package_lines(lines, script->name, text);
    else
        add_make_lines(lines, script->name, text);
    return g_strv_builder_end(lines);
}
