/* What the files behind test_edits.h share. The arrays and indexes lend their Statements. */
#pragma once

#include "proof/tests/test_edits.h"
#include "proof/tests/test_index.h"

struct TestEdits {
    const GPtrArray *diff;
    GPtrArray *before, *after;        /* of TestSource, a pair for each file that may hold tests */
    TestIndex *old_index, *new_index; /* every test in those */

    GPtrArray *touched;   /* old tests that are edited or removed */
    GPtrArray *fresh;     /* new tests that are edited or added */
    GPtrArray *overrides; /* added tests that may replace one that their class inherits */

    gboolean touches_any; /* some edit could reach any old test */
    gboolean
        edits_shared; /* a helper, table or fixture is edited, so any test may need the change */
    gboolean adds_support; /* a fixture, or a file in which we find no test, is added */
    gboolean merges;       /* some tests became cases of another */
};

/* Pairs the statements of one file's two sides, and records what the rest do to the tests. */
void test_edits_compare(TestEdits *edits, TestSource *before, TestSource *after);

/* Gives a partner to each removed test that lives on elsewhere, or under another name. */
void test_edits_follow_moves(TestEdits *edits);
