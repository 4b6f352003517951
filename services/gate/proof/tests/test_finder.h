/* Reads a test file as a tree of statements: suites, tests, and what stands around them. Pure. */
#pragma once

#include "proof/read/tokens.h"

typedef enum {
    STATEMENT_OTHER,      /* it may do anything */
    STATEMENT_INERT,      /* it does nothing to a test */
    STATEMENT_IMPORT,     /* of one name: a list of imports gives a statement for each */
    STATEMENT_DEFINITION, /* of a helper, a type or a variable */
    STATEMENT_HOOK,       /* the runner applies it to the tests around it */
    STATEMENT_SUITE,      /* also any class or module, and a loop that makes tests */
    STATEMENT_TEST,
} StatementKind;

typedef struct Statement Statement;
struct Statement {
    StatementKind kind;
    char *name;      /* "" if it has none, or computes it */
    gboolean titled; /* the name is a string's content, and no identifier */
    char *code;      /* as tokens_spell() gives it */
    char *header;    /* a suite's code without its statements */

    const FileDiff *file;
    const SourceTokens *tokens;
    guint first, body,
        end;             /* tokens: from its attributes, from after its name, and past its last */
    gboolean never_runs; /* it is always skipped, or nothing collects it */

    Statement *suite;    /* NULL for the file itself */
    GPtrArray *children; /* of Statement */
    Statement *partner;  /* for the caller: what it is on the other side of a change */
};

typedef struct {
    SourceTokens *tokens;
    Statement *root;
    GPtrArray *statements;  /* all but the root, in order */
    GHashTable *words;      /* the names that it uses, defines or imports, and how often */
    GHashTable *registered; /* the names that it hands to a runner, as in RUN_TEST(name) */
} TestSource;

/* Of a Rust file that is not a test file, only the tests are read. `file` must outlive it. */
TestSource *test_source_new(const FileDiff *file, const FileVersion *version);
void test_source_free(TestSource *source);

/*
 * Searches the statement's masked text, from token `first`. `pattern` is compiled once, into
 * `cache`.
 */
gboolean statement_has(const Statement *statement, guint first, GRegex **cache,
                       const char *pattern);
