/* What is odd about a change's tests. Where we cannot tell, we say nothing. */
#include "base/list.h"
#include "base/text.h"
#include "check/formats/formats.h"
#include "proof/notes.h"
#include "proof/tests/test_edits_private.h"

#define ASSERTION                                                                                  \
    "(?i:\\b(\\w+_)?assert\\w*+(?!\\s*(=|from\\b))|\\bexpect\\w*\\s*[(.]|\\.(raises|warns|should)" \
    "\\b)|\\b(EXPECT|CHECK|REQUIRE)\\w*\\s*\\(|\\b(t\\.(Error|Fatal|Fail)|require\\.)"

/* Anything by which a test might fail on purpose, such as handing Go's `t` to a helper. */
#define ANY_CHECK                                                                                  \
    "(?i)assert|expect|verif|check|require|should|raise|throw|reject|panic|snapshot|fail|fatal|"   \
    "must|valid|ensure|compare|equal|match|warns|unwrap|abort|exit|\\bt\\.(?!log|parallel|run|"    \
    "skip)\\w|\\(t[,)]|\\?;|\\b(ok|is)\\s*\\("

/* How results look that name a language's test functions one by one. */
static const char *const name_shapes[LANGUAGE_OTHER] = {
    [LANGUAGE_PYTHON] = "::test[_A-Z]",
    [LANGUAGE_JAVASCRIPT] = "^(?!.*(::|\\.rs > | doc > )).* ",
    [LANGUAGE_GO] = "::Test",
    [LANGUAGE_RUST] = "\\.rs > ",
    [LANGUAGE_JAVA] = "Tests?::(?!test_)",
};

static guint
count_assertions(const GPtrArray *sources)
{
    static GRegex *assertion;
    guint count = 0;

    FOR_EACH (TestSource, source, sources) {
        FOR_EACH (Statement, statement, source->statements) {
            g_autoptr(GMatchInfo) match = NULL;

            if (statement->kind == STATEMENT_SUITE || statement->kind == STATEMENT_IMPORT)
                continue;
            tokens_match(source->tokens, statement->body, statement->end,
                         formats_regex(&assertion, ASSERTION), &match);
            for (; g_match_info_matches(match); g_match_info_next(match, NULL))
                count++;
        }
    }
    return count;
}

/* The names of the helpers, in the changed files, that check something. */
static GHashTable *
find_checking_helpers(const TestEdits *edits)
{
    static GRegex *check;
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);

    FOR_EACH (TestSource, source, edits->after)
        FOR_EACH (Statement, helper, source->statements)
            if (helper->kind == STATEMENT_DEFINITION &&
                statement_has(helper, helper->body, &check, ANY_CHECK))
                g_hash_table_add(names, helper->name);
    return names;
}

static gboolean
checks_something(const Statement *test, GHashTable *helpers)
{
    static GRegex *check, *by_runner;

    for (guint i = test->body; i < test->end; i++)
        if (g_hash_table_contains(helpers, test->tokens->at[i].text))
            return TRUE;
    return statement_has(test, test->body, &check, ANY_CHECK) ||
           statement_has(
               test, test->first, &by_runner,
               "should_panic|\\(expected|^func (Example|Fuzz)|^(static\\s+)?(int|bool)\\s");
}

/* Adds the tests that ran to `ran`. Marks the languages whose functions the result names. */
static void
find_runs(const TestEdits *edits, const CheckResult *result, GHashTable *ran, gboolean *named)
{
    static GRegex *shapes[LANGUAGE_OTHER];

    for (gsize i = 0; i < result->n_cases; i++) {
        const TestCase *run = result->cases[i];
        g_autoptr(GPtrArray) tests = test_index_namesakes(edits->new_index, run->name);

        FOR_EACH (Statement, test, tests) {
            named[test->file->language] |=
                test->file->language != LANGUAGE_C || !g_str_has_prefix(test->name, "test");
            if (run->passed + run->failed > 0)
                g_hash_table_add(ran, test);
        }
        for (Language language = 0; language < LANGUAGE_OTHER; language++)
            if (!named[language] && name_shapes[language] != NULL)
                named[language] = g_regex_match(
                    formats_regex(&shapes[language], name_shapes[language]), run->name, 0, NULL);
    }
}

/*
 * Some JUnit reports give a display name, or only the parameters, in place of the method's name. In
 * C, only tests that a macro defines are named; a plain function is part of a program.
 */
static gboolean
goes_by_its_name(const Statement *test)
{
    static GRegex *renamed, *macro;

    if (test->file->language == LANGUAGE_C &&
        !statement_has(test, test->first, &macro, "^[A-Z_]+\\s*\\("))
        return FALSE;
    return test_index_can_find(test) &&
           !statement_has(test, test->first, &renamed,
                          "@(DisplayName|ParameterizedTest|RepeatedTest|TestFactory)");
}

static void
caution_about_added(const TestEdits *edits, const GPtrArray *own, Proof *proof)
{
    g_autoptr(GHashTable) helpers = find_checking_helpers(edits);
    g_autoptr(GHashTable) ran = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) idle = g_ptr_array_new();
    g_autoptr(GPtrArray) empty = g_ptr_array_new();
    gboolean named[LANGUAGE_OTHER] = { 0 };

    FOR_EACH (CheckResult, result, own)
        find_runs(edits, result, ran, named);
    FOR_EACH (Statement, test, edits->fresh) {
        const gboolean would_show = named[test->file->language] && goes_by_its_name(test);
        char *name = (char *)text_or(test->name, test->file->path);

        if (test->partner != NULL)
            continue;
        if (!g_hash_table_contains(ran, test) && (would_show || test->never_runs))
            g_ptr_array_add(idle, name);
        else if (!checks_something(test, helpers))
            g_ptr_array_add(empty, name);
    }
    proof_caution_about(proof, "It adds tests that never run", idle);
    proof_caution_about(proof, "It adds tests that assert nothing", empty);
}

static GHashTable *
find_objected_tests(const TestEdits *edits, const Proof *proof)
{
    GHashTable *objected = g_hash_table_new(NULL, NULL);

    for (gsize i = 0; i < proof->n_objections; i++) {
        g_autoptr(GPtrArray) tests =
            test_index_find(edits->old_index, proof->objections[i]->subject);

        FOR_EACH (Statement, test, tests)
            g_hash_table_add(objected, test);
    }
    return objected;
}

void
test_edits_add_cautions(const TestEdits *edits, const GPtrArray *own, Proof *proof)
{
    const guint before = count_assertions(edits->before), after = count_assertions(edits->after);
    g_autoptr(GPtrArray) gone = g_ptr_array_new();
    g_autoptr(GHashTable) objected = find_objected_tests(edits, proof);

    /* Tests that are merged into one with cases share its assertions. */
    if (after < before && !edits->merges)
        proof_caution(proof, "The tests that it changes have fewer assertions: %u, down from %u.",
                      after, before);
    FOR_EACH (Statement, test, edits->touched)
        if (!g_hash_table_contains(objected, test) &&
            (test->partner == NULL || (test->partner->never_runs && !test->never_runs)))
            g_ptr_array_add(gone, (char *)text_or(test->name, test->file->path));
    proof_caution_about(proof, "It removes or skips tests", gone);
    caution_about_added(edits, own, proof);
}
