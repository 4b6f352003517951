/*
 * A block is cut into statements by its brackets, semicolons and lines. The first rule that matches
 * a statement says what it is, and the block of a suite is cut in turn. That is not a parser: what
 * no rule knows is STATEMENT_OTHER, of which callers assume the worst.
 */
#include "proof/tests/test_finder.h"

#include "base/list.h"
#include "check/formats/formats.h"
#include "proof/read/rust.h"

#include <string.h>

#define DEEPEST 16
#define LONGEST_IMPORT 2000 /* tokens */

#define NAME "(?<name>[\\w$\\x80-\\xff]++)"
#define TITLE "(?:[\"'`](?<title>\\x01*+)[\"'`]\\s*[,)])?"
#define BRACKETS "(?<brackets>\\((?:[^()]++|(?&brackets))*+\\))"
#define PY_DEF "(async\\s+)?def\\s+"
#define JS_CALL "(\\s*\\.\\w+(<[^()]*>)?(" BRACKETS "(?=\\s*[(.])|`[^`]*`)?)*\\s*\\(\\s*" TITLE
#define RUST_ITEM "(pub(\\([^)]*\\))?\\s+)?((async|unsafe|const(?=\\s+fn))\\s+)*"
#define DECLARED "[^=({;]*?(?<![\\w$])"

typedef struct {
    Language language;
    StatementKind kind;
    const char *pattern;    /* matches from after its decorators or attributes */
    const char *attributes; /* must be found among those, unless NULL */
    gboolean needs_caller;  /* it is named like a test, but no runner collects it */
} StatementRule;

static const StatementRule rules[] = {
    { LANGUAGE_PYTHON, STATEMENT_IMPORT, "(import|from)\\s[^;*]*$" },
    { LANGUAGE_PYTHON, STATEMENT_HOOK, PY_DEF NAME, "autouse" },
    { LANGUAGE_PYTHON, STATEMENT_DEFINITION, PY_DEF NAME, "^@[\\w.]*fixture" },
    { LANGUAGE_PYTHON, STATEMENT_TEST, PY_DEF "(?=test)" NAME },
    { LANGUAGE_PYTHON, STATEMENT_HOOK,
      "(" PY_DEF
      ")?(?=(?i:(async)?(set_?up|tear_?down))(_?(?i:class|module|method|function|TestData))?\\b|"
      "pytest(mark|_)|load_tests|(run|fail|failureException|__\\w+__)\\b)" NAME "\\s*[(=]" },
    { LANGUAGE_PYTHON, STATEMENT_DEFINITION, PY_DEF NAME },
    { LANGUAGE_PYTHON, STATEMENT_SUITE, "class\\s+" NAME },
    { LANGUAGE_PYTHON, STATEMENT_INERT,
      "if\\s+(__name__\\s*==|(\\w+\\.)?TYPE_CHECKING:)|(pass|\\.{3}|[\"'\\x01\\s]+)$" },
    { LANGUAGE_PYTHON, STATEMENT_DEFINITION, "(?!try\\b)" NAME "\\s*(=|:)" },

    { LANGUAGE_JAVASCRIPT, STATEMENT_IMPORT,
      "import\\s*+[^\"'(]|(const|let|var)\\b[^=]*=\\s*require\\([^()]*\\)[\\w.]*;?$" },
    { LANGUAGE_JAVASCRIPT, STATEMENT_SUITE,
      "(await\\s+)?(test\\.)?[xf]?(describe|suite|context)" JS_CALL },
    { LANGUAGE_JAVASCRIPT, STATEMENT_HOOK, "(test\\.)?(before|after)(Each|All)?\\s*\\(" },
    { LANGUAGE_JAVASCRIPT, STATEMENT_TEST,
      "(await\\s+)?[xf]?(it|test|specify)(?!\\.(use|extend|set))" JS_CALL },
    { LANGUAGE_JAVASCRIPT, STATEMENT_SUITE, "for\\s*\\(|(\\[.*?\\]|[\\w.]+)\\s*\\.forEach\\(" },
    { LANGUAGE_JAVASCRIPT, STATEMENT_DEFINITION,
      "(export\\s+)?(async\\s+)?(function|class|const|let|var|type|interface|enum)[\\s*]+" NAME },
    { LANGUAGE_JAVASCRIPT, STATEMENT_INERT, "[\"'\\x01;]+$" },

    { LANGUAGE_GO, STATEMENT_IMPORT, "package\\b|import\\b(?!.*\\s[_.]\\s)" },
    { LANGUAGE_GO, STATEMENT_OTHER,
      "(func|var|const|type)\\s+(init|TestMain|len|cap|min|max|append|copy|panic|true|false|nil)"
      "\\b" },
    { LANGUAGE_GO, STATEMENT_TEST, "func\\s+(\\([^)]*\\)\\s*)?(?=Test|Example|Fuzz)" NAME },
    { LANGUAGE_GO, STATEMENT_DEFINITION, "func\\s*\\((\\w+\\s+)?\\*?" NAME },
    { LANGUAGE_GO, STATEMENT_DEFINITION, "(func|var|const|type)[\\s(]+" NAME },

    { LANGUAGE_RUST, STATEMENT_INERT, "#!\\[(allow|warn|deny)\\b" },
    { LANGUAGE_RUST, STATEMENT_IMPORT, RUST_ITEM "(use|extern\\s+crate)\\b" },
    { LANGUAGE_RUST, STATEMENT_TEST, RUST_ITEM "fn\\s+" NAME,
      "#\\[(\\w+::)*(\\w*test|test_case|quickcheck)\\b" },
    { LANGUAGE_RUST, STATEMENT_OTHER, "", "\\bctor\\b|global_allocator" },
    { LANGUAGE_RUST, STATEMENT_TEST, "fn\\s+(?=test_)" NAME "\\(\\)\\s*\\{", .needs_caller = TRUE },
    { LANGUAGE_RUST, STATEMENT_SUITE, RUST_ITEM "mod\\s+" NAME "\\s*\\{" },
    { LANGUAGE_RUST, STATEMENT_DEFINITION,
      RUST_ITEM "(fn|mod|struct|enum|trait|type|const|static|macro_rules!|impl(<[^>]*>)?([^{]*"
                "\\sfor)?)\\s+" NAME },

    { LANGUAGE_JAVA, STATEMENT_IMPORT, "(import|package)\\s" },
    { LANGUAGE_JAVA, STATEMENT_SUITE, DECLARED "(class|interface)\\s+" NAME },
    { LANGUAGE_JAVA, STATEMENT_TEST, DECLARED NAME "\\s*\\(",
      "@[\\w.]*(Test|TestFactory|TestTemplate|Property)\\b" },
    { LANGUAGE_JAVA, STATEMENT_HOOK, "",
      "@(Before|After|\\w*Rule|RegisterExtension|\\w*Mock|Spy|Override)" },
    { LANGUAGE_JAVA, STATEMENT_HOOK, DECLARED "(setUp|tearDown)\\s*\\(" },
    { LANGUAGE_JAVA, STATEMENT_TEST,
      "(public\\s+)?void\\s+" NAME "\\s*\\(\\)[^;{]*\\{(?=.*(assert|verify))",
      .needs_caller = TRUE },
    { LANGUAGE_JAVA, STATEMENT_DEFINITION, DECLARED "(?!static\\b)" NAME "\\s*[(=;{]" },

    { LANGUAGE_C, STATEMENT_IMPORT, "#\\s*include|using\\s+(namespace|[\\w:]+;)" },
    { LANGUAGE_C, STATEMENT_DEFINITION, "#\\s*define\\s+(?!NDEBUG)" NAME },
    { LANGUAGE_C, STATEMENT_OTHER, "#|[^{]*\\bconstructor\\b" },
    { LANGUAGE_C, STATEMENT_SUITE, "namespace\\b[^{;]*\\{" },
    { LANGUAGE_C, STATEMENT_TEST, "(TEST_CASE\\w*|SCENARIO)\\s*\\((\\w+,)?\\s*" TITLE },
    { LANGUAGE_C, STATEMENT_TEST,
      "(\\w+_)?(TEST(_[FP]|_CASE)?|Test)\\s*\\(\\s*(\\w+\\s*,\\s*)?" NAME "\\s*\\)\\s*\\{" },
    { LANGUAGE_C, STATEMENT_TEST,
      DECLARED "(?=test[_A-Z])" NAME "\\s*\\((void|void\\s*\\*\\*\\s*\\w+)?\\)\\s*\\{",
      .needs_caller = TRUE },
    { LANGUAGE_C, STATEMENT_HOOK, DECLARED "(setUp|tearDown)\\s*\\(" },
    { LANGUAGE_C, STATEMENT_DEFINITION, "(class|struct)\\s+" NAME "\\s*[:{]" },
    { LANGUAGE_C, STATEMENT_DEFINITION, "\\w" DECLARED NAME "\\s*[(=;{\\[]" },
};

gboolean
statement_has(const Statement *statement, guint first, GRegex **cache, const char *pattern)
{
    return tokens_match(statement->tokens, first, statement->end, formats_regex(cache, pattern),
                        NULL);
}

/* The first token that is not part of a decorator, an annotation or an attribute. */
static guint
skip_attributes(const SourceTokens *tokens, guint at, guint end)
{
    while (at + 1 < end) {
        if (token_is(&tokens->at[at], "#") && token_is(&tokens->at[at + 1], "[")) {
            at = tokens_skip(tokens, at + 1, end);
        } else if (token_is(&tokens->at[at], "@")) {
            do
                at = MIN(at + 2, end);
            while (at < end && token_is(&tokens->at[at], "."));
            if (token_is(&tokens->at[at], "("))
                at = tokens_skip(tokens, at, end);
        } else {
            break;
        }
    }
    return at;
}

/*
 * Whether the statement that began at `head` is over before `next`, which is outside its brackets.
 */
static gboolean
ends_before(const SourceTokens *tokens, const SourceToken *head, const SourceToken *next)
{
    const SourceToken *last = next - 1;
    const gboolean on_new_line = next->starts_line && !token_is(last, "\\");

    if (tokens->language == LANGUAGE_PYTHON)
        return on_new_line && next->column <= head->column &&
               !token_is(next, "else elif except finally");
    if (token_is(head, "#"))
        return on_new_line;
    if (token_is(last, ";"))
        return TRUE;
    if (tokens->language == LANGUAGE_JAVASCRIPT || tokens->language == LANGUAGE_GO)
        return on_new_line && !token_is(last, ", . = > + - * & | ? :") &&
               (token_is_word(next) || token_is(next, "[")) &&
               !token_is(next, "else catch finally from");
    return token_is(last, "}") && !token_is(next, "; , . else") &&
           (on_new_line || tokens->language != LANGUAGE_C);
}

static guint
end_of_statement(const SourceTokens *tokens, guint head, guint end)
{
    guint at = head;

    do
        at = tokens_skip(tokens, at, end);
    while (at < end && !ends_before(tokens, &tokens->at[head], &tokens->at[at]));
    return at;
}

static char *
spell(const SourceTokens *tokens, guint first, guint end, guint second, guint second_end)
{
    GString *code = g_string_new(NULL);

    tokens_spell(tokens, first, end, code);
    tokens_spell(tokens, second, second_end, code);
    return g_string_free(code, FALSE);
}

static Statement *
add_statement(TestSource *source, Statement *suite, guint first, guint end)
{
    Statement *statement = g_new(Statement, 1);

    *statement = (Statement){ .file = suite->file,
                              .tokens = suite->tokens,
                              .first = first,
                              .body = first,
                              .end = end,
                              .suite = suite,
                              .children = g_ptr_array_new() };
    g_ptr_array_add(suite->children, statement);
    g_ptr_array_add(source->statements, statement);
    return statement;
}

static void
statement_free(gpointer data)
{
    Statement *statement = data;

    g_free(statement->name);
    g_free(statement->code);
    g_free(statement->header);
    g_ptr_array_unref(statement->children);
    g_free(statement);
}

static gboolean
rule_matches(const StatementRule *rule, const SourceTokens *tokens, guint first, guint head,
             guint end, GMatchInfo **out_match)
{
    static GRegex *patterns[G_N_ELEMENTS(rules)], *attributes[G_N_ELEMENTS(rules)];
    const gsize i = rule - rules;

    if (rule->language != tokens->language ||
        (rule->attributes != NULL &&
         !tokens_match(tokens, first, head, formats_regex(&attributes[i], rule->attributes), NULL)))
        return FALSE;
    if (patterns[i] == NULL)
        patterns[i] =
            g_regex_new(rule->pattern, G_REGEX_RAW | G_REGEX_ANCHORED | G_REGEX_DOTALL, 0, NULL);
    g_clear_pointer(out_match, g_match_info_unref);
    return tokens_match(tokens, head, end, patterns[i], out_match);
}

static void
read_name(Statement *statement, guint head, const GMatchInfo *match)
{
    const SourceTokens *tokens = statement->tokens;
    const guint start = tokens->at[head].start;
    int from = -1, to = -1;

    statement->titled =
        match != NULL && g_regex_get_string_number(g_match_info_get_regex(match), "title") > 0;
    if (match == NULL ||
        !g_match_info_fetch_named_pos(match, statement->titled ? "title" : "name", &from, &to) ||
        from < 0)
        from = to = 0;
    statement->name = g_strndup(tokens->text + start + from, to - from);
    while (statement->body < statement->end && tokens->at[statement->body].start < start + to)
        statement->body++;
}

/* The name that tokens `first` up to `end` of an import bring in, or "". */
static char *
imported_name(const SourceTokens *tokens, guint first, guint end)
{
    const char *name = "";

    for (guint i = first;
         i < end && tokens->language != LANGUAGE_C && !token_is(&tokens->at[i], "from ="); i++)
        if (token_is(&tokens->at[i], "*"))
            name = "";
        else if (token_is_word(&tokens->at[i]) && !token_is(&tokens->at[i], "import self"))
            name = tokens->at[i].text;
    return g_strdup(name);
}

/* Where the names of an import are listed: in its first brackets, or after Python's `import`. */
static void
find_import_list(const SourceTokens *tokens, guint first, guint end, guint *out_from, guint *out_to)
{
    *out_from = first;
    *out_to = end - token_is(&tokens->at[end - 1], ";");
    for (guint i = first; i < end && !token_is(&tokens->at[i], "="); i++) {
        if (token_is(&tokens->at[i], "import") ||
            (token_is(&tokens->at[i], ":") && tokens->language == LANGUAGE_RUST))
            *out_from = i + 1;
        if (token_is(&tokens->at[i], "( {")) {
            *out_from = i + 1;
            *out_to = MIN(tokens->at[i].partner, end);
            return;
        }
    }
}

/* A statement for each name, so that one more name in a list leaves the others as they were. */
static void
add_imports(TestSource *source, Statement *suite, guint first, guint end)
{
    const SourceTokens *tokens = source->tokens;
    guint from, to;

    find_import_list(tokens, first, end, &from, &to);

    const guint bracket = from > first && token_is(&tokens->at[from - 1], "( {");
    g_autofree char *origin = spell(tokens, first, from - bracket, to + bracket,
                                    end - token_is(&tokens->at[end - 1], ";"));

    for (guint at = from, next; at < to; at = next + token_is(&tokens->at[next], ",")) {
        Statement *import = add_statement(source, suite, first, end);

        next = tokens_skip(tokens, at, to);
        while (next < to && !token_is(&tokens->at[next], ",") &&
               !(tokens->language == LANGUAGE_GO && tokens->at[next].starts_line))
            next = tokens_skip(tokens, next, to);

        g_autofree char *entry = spell(tokens, at, next, 0, 0);

        import->kind = STATEMENT_IMPORT;
        import->name = imported_name(tokens, at, next);
        import->code = g_strconcat(origin, entry, NULL);
    }
}

static void add_block(TestSource *source, Statement *suite, guint first, guint end, guint depth);

/* A suite's statements follow Python's colon, or stand in its last braces. */
static void
open_suite(TestSource *source, Statement *suite, guint depth)
{
    const SourceTokens *tokens = source->tokens;
    guint open = suite->body, close = suite->end;

    if (tokens->language == LANGUAGE_PYTHON) {
        while (open < close && !token_is(&tokens->at[open], ":"))
            open = tokens_skip(tokens, open, close);
    } else {
        do
            close--;
        while (close > open && !token_is(&tokens->at[close], "}"));
        open = token_is(&tokens->at[close], "}") ? tokens->at[close].partner : close;
    }
    if (open >= close || open < suite->first || depth > DEEPEST) {
        suite->kind = STATEMENT_OTHER;
        return;
    }
    suite->header = spell(tokens, suite->first, open, close,
                          suite->end - token_is(&tokens->at[suite->end - 1], ";"));
    add_block(source, suite, open + 1, close, depth + 1);
}

static gboolean
is_skipped(const Statement *statement)
{
    static GRegex *marked, *at_once;

    formats_regex(&marked, "@([\\w.]*\\.)?(skip|Disabled|Ignore)\\b|#\\[ignore|\\bDISABLED_|^(x(it|"
                           "test|describe)|\\w+\\.(skip|todo))\\b");
    return statement->suite->never_runs ||
           tokens_match(statement->tokens, statement->first, statement->body, marked, NULL) ||
           statement_has(statement, statement->body, &at_once,
                         "^(,\\s*\\{\\s*(skip|todo):\\s*(true|[\"'])|[^{:]*[{:]\\s*(t\\.Skip|"
                         "pytest\\.skip|self\\.skipTest|GTEST_SKIP))");
}

/*
 * A function that only looks like a test runs if something calls it. In C, that is how tests run.
 */
static void
look_for_caller(const TestSource *source, Statement *test)
{
    const gboolean is_called = GPOINTER_TO_UINT(g_hash_table_lookup(source->words, test->name)) > 1;

    if (source->tokens->language == LANGUAGE_C)
        test->never_runs = !is_called && (g_hash_table_contains(source->words, "main") ||
                                          token_is(&source->tokens->at[test->first], "static"));
    else if (is_called)
        test->kind = STATEMENT_DEFINITION;
    else /* JUnit 3 collects the methods of a TestCase by their names. */
        test->never_runs = !g_hash_table_contains(source->words, "TestCase") ||
                           !g_str_has_prefix(test->name, "test");
}

/* In a Go example, a comment is the output that it expects. */
static char *
code_of(const Statement *statement)
{
    const SourceTokens *tokens = statement->tokens;
    const guint start = tokens->at[statement->first].start;

    if (tokens->language == LANGUAGE_GO && g_str_has_prefix(statement->name, "Example"))
        return g_strndup(tokens->text + start, tokens->at[statement->end - 1].end - start);
    return spell(tokens, statement->first, statement->end, 0, 0);
}

static void
read_statement(TestSource *source, Statement *suite, guint first, guint head, guint end,
               guint depth)
{
    const StatementRule *rule = rules, *no_rule = rules + G_N_ELEMENTS(rules);
    g_autoptr(GMatchInfo) match = NULL;

    while (rule < no_rule && !rule_matches(rule, source->tokens, first, head, end, &match))
        rule++;
    if (rule < no_rule && rule->kind == STATEMENT_IMPORT && end - first < LONGEST_IMPORT) {
        add_imports(source, suite, first, end);
        return;
    }

    Statement *statement = add_statement(source, suite, first, end);

    statement->kind =
        rule < no_rule && rule->kind != STATEMENT_IMPORT ? rule->kind : STATEMENT_OTHER;
    read_name(statement, head, rule < no_rule ? match : NULL);
    if (rule < no_rule && rule->needs_caller)
        look_for_caller(source, statement);
    if (statement->kind == STATEMENT_DEFINITION &&
        token_is(&source->tokens->at[statement->body], "(") &&
        token_is(&source->tokens->at[end - 1], "}") &&
        g_hash_table_contains(source->registered, statement->name))
        statement->kind = STATEMENT_TEST;
    statement->code = code_of(statement);
    statement->never_runs |= is_skipped(statement);
    if (statement->kind == STATEMENT_SUITE)
        open_suite(source, statement, depth);
}

static void
add_block(TestSource *source, Statement *suite, guint first, guint end, guint depth)
{
    for (guint next; first < end; first = next) {
        const guint head = MIN(skip_attributes(source->tokens, first, end), end - 1);

        next = end_of_statement(source->tokens, head, end);
        read_statement(source, suite, first, head, next, depth);
    }
}

static void
count_word(TestSource *source, const char *word, int change)
{
    const int count = GPOINTER_TO_INT(g_hash_table_lookup(source->words, word)) + change;

    if (count > 0)
        g_hash_table_insert(source->words, (char *)word, GINT_TO_POINTER(count));
    else
        g_hash_table_remove(source->words, word);
}

/* `from calc import add` neither uses nor defines the name `calc`. */
static void
discount_imports(TestSource *source)
{
    guint done = 0;

    FOR_EACH (Statement, import, source->statements)
        if (import->kind == STATEMENT_IMPORT)
            for (done = MAX(done, import->first); done < import->end; done++)
                count_word(source, source->tokens->at[done].text, -1);
    FOR_EACH (Statement, import, source->statements)
        if (import->kind == STATEMENT_IMPORT && *import->name != '\0')
            count_word(source, import->name, 1);
}

/*
 * The last argument of each call to something like RUN_TEST, cmocka_unit_test or g_test_add_func.
 */
static GHashTable *
find_registered(const SourceTokens *tokens)
{
    static GRegex *registers;
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);

    formats_regex(&registers, "(?i)(run|add|unit)_?test$|^g_test_add");
    for (const SourceToken *at = tokens->at; at < tokens->at + tokens->count; at++)
        if (tokens->language == LANGUAGE_C && token_is(at + 1, "(") && !token_is(at + 2, ")") &&
            g_regex_match(registers, at->text, 0, NULL))
            g_hash_table_add(names, (char *)tokens->at[at[1].partner - 1].text);
    return names;
}

TestSource *
test_source_new(const FileDiff *file, const FileVersion *version)
{
    g_autofree gboolean *wanted = file->kind == PATH_TEST ? NULL : rust_test_lines(file, version);
    TestSource *source = g_new(TestSource, 1);
    SourceTokens *tokens = tokens_new(file->language, version, wanted);

    *source =
        (TestSource){ tokens, g_new(Statement, 1), g_ptr_array_new_with_free_func(statement_free),
                      g_hash_table_new(g_str_hash, g_str_equal), find_registered(tokens) };
    *source->root = (Statement){ .kind = STATEMENT_SUITE,
                                 .name = g_strdup(""),
                                 .file = file,
                                 .tokens = tokens,
                                 .end = tokens->count,
                                 .children = g_ptr_array_new() };
    for (guint i = 0; i < tokens->count; i++)
        if (token_is_word(&tokens->at[i]))
            count_word(source, tokens->at[i].text, 1);
    add_block(source, source->root, 0, tokens->count, 0);
    discount_imports(source);
    return source;
}

void
test_source_free(TestSource *source)
{
    g_hash_table_unref(source->words);
    g_hash_table_unref(source->registered);
    g_ptr_array_unref(source->statements);
    statement_free(source->root);
    tokens_free(source->tokens);
    g_free(source);
}
