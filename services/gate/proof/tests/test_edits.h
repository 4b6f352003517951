/*
 * What a change does to the project's tests, as far as the diff shows it. Test functions are found
 * in the source and matched with the names in a check's results. Pure.
 *
 * `base` is a check's complete result on the target, and `own` one on a tree with the change, which
 * may hold other tasks' changes too. Arrays of names are new, with strings of their own.
 */
#pragma once

#include "check.pb-c.h"
#include "proof.pb-c.h"
#include "proof/read/diff.h"

typedef struct TestEdits TestEdits;

/* `diff`, an array of FileDiff, must outlive it. */
TestEdits *test_edits_new(const GPtrArray *diff);
void test_edits_free(TestEdits *edits);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestEdits, test_edits_free)

/*
 * Whether it adds or edits a test, a snapshot or a fixture, so that a test may now need the change.
 */
gboolean test_edits_add_or_edit(const TestEdits *edits);

/*
 * Whether a test that the target has could now give another verdict because of these edits. FALSE
 * if they only add tests that leave the others alone.
 */
gboolean test_edits_touch_old_tests(const TestEdits *edits);

/*
 * The names in `base` of the tests that they touch so; maybe none. NULL if it could be any, as for
 * a shared helper.
 */
GPtrArray *test_edits_old_names(const TestEdits *edits, const CheckResult *base);

/* Lends the names that the source gives to the target's tests that they edit or remove. */
GPtrArray *test_edits_touched(const TestEdits *edits);

/* The names in `own` of the passing tests that they add or edit. NULL if there is no telling. */
GPtrArray *test_edits_new_names(const TestEdits *edits, const CheckResult *base,
                                const CheckResult *own);

/* Whether some added test stands in a source file that is itself new, as in Rust. */
gboolean test_edits_in_new_source(const TestEdits *edits);

/*
 * Of the `lost` names, which ran in `base` and do not in `own`, those that were not just renamed or
 * moved. One new passing test stands in for at most one lost test, and only if it is the same test.
 */
GPtrArray *test_edits_really_lost(const TestEdits *edits, const GPtrArray *lost,
                                  const CheckResult *base, const CheckResult *own);

/*
 * A short unified diff, for the user, of the edits that bear on the test of that name. Where it
 * cannot tell which those are, or `name` is NULL, it shows the edits to tests and runner settings
 * in general.
 */
char *test_edits_show(const TestEdits *edits, const char *name);

/*
 * Adds the cautions: fewer assertions, tests that assert nothing, test functions that are gone, and
 * added tests that never run. `own` holds a CheckResult for each test check that names its tests,
 * and may be empty. Tests that `proof` already objects to are not called gone again.
 */
void test_edits_add_cautions(const TestEdits *edits, const GPtrArray *own, Proof *proof);
