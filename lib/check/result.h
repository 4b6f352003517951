/* What results mean. Pure. */
#pragma once

#include "base/pb.h"
#include "check.pb-c.h"

typedef enum { TEST_ABSENT, TEST_PASSED, TEST_FAILED, TEST_SKIPPED } TestOutcome;

/* An empty result for `check`. */
CheckResult *check_result_new(const CheckConfig *check);

/* Lends the case with that name, or NULL. */
const TestCase *check_find(const CheckResult *result, const char *name);

/* Namesakes have failed if one has. A linter's finding that is gone is TEST_ABSENT. */
TestOutcome check_outcome(const CheckResult *result, const char *name);

/* Whether the failures in this result may pass for known ones. */
gboolean check_can_excuse(const CheckResult *result);

/* Both are results of one check, with the same list of changed files. Either may be partial. */
CheckComparison *check_compare(const CheckResult *base, const CheckResult *candidate);

/* Whether the check noticed the sabotage: it shows a failure that the intact tree does not. */
gboolean check_noticed(const CheckResult *intact, const CheckResult *broken);
