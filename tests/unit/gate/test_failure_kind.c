#include "proof/failure_kind.h"

static const struct {
    FailureKind kind;
    const char *text;
} cases[] = {
    { FAILED_ON_ASSERTION, "assert 1 == 2\n +  where 1 = f(1)" },
    { FAILED_ON_ASSERTION, "Failed: DID NOT RAISE <class 'AttributeError'>" },
    { FAILED_ON_ASSERTION, "Traceback:\n  File \"t.py\"\nAssertionError: 1 != 2" },
    { FAILED_ON_ASSERTION, "  code: 'ERR_ASSERTION'" },
    { FAILED_ON_ASSERTION, "Error: \033[2mexpect(\033[22mreceived).toBe(expected)" },
    { FAILED_ON_ASSERTION, "AssertionError: expected 1 to be 2" },
    { FAILED_ON_ASSERTION, "    a_test.go:3: wrong\r\n--- FAIL: TestA" },
    { FAILED_ON_ASSERTION, "thread 'a' panicked at r.rs:1:16:\nassertion `left == right` failed" },
    { FAILED_ON_ASSERTION,
      "expected: <2> but was: <1>\norg.opentest4j.AssertionFailedError: expected" },
    { FAILED_ON_ASSERTION, "t: a.c:2: main: Assertion `1==2' failed.\nmake: *** [test] Aborted" },
    { FAILED_ON_ASSERTION, "a.cc:4: Failure\nExpected equality of these values:" },
    { FAILED_ON_ASSERTION, "FAIL add: got 1, expected 2" },
    { FAILED_ON_NAME, "NameError: name 'g' is not defined\n>   assert g(1) == 2" },
    { FAILED_ON_NAME, "AttributeError: module 'm' has no attribute 'g'" },
    { FAILED_ON_NAME, "TypeError: f() got an unexpected keyword argument 'x'" },
    { FAILED_ON_NAME, "AssertionError: assert False\n +  where False = hasattr(m, 'g')" },
    { FAILED_ON_NAME, "collection failure\nE   ImportError: cannot import name 'g'" },
    { FAILED_ON_NAME, "m.g is not a function\n  code: 'ERR_ASSERTION'" },
    { FAILED_ON_NAME,
      "SyntaxError: The requested module './m.js' does not provide an export named 'g'" },
    { FAILED_ON_ERROR, "" },
    { FAILED_ON_ERROR, "ZeroDivisionError: division by zero\n    assert f(1) == 2" },
    { FAILED_ON_ERROR, "AttributeError: 'NoneType' object has no attribute 'x'" },
    { FAILED_ON_ERROR, "TypeError: expected str, got int" },
    { FAILED_ON_ERROR, "AssertionError: expected undefined to be 2" },
    { FAILED_ON_ERROR, "AssertionError: expected error to be instance of RangeError" },
    { FAILED_ON_ERROR, "SyntaxError: Unexpected end of JSON input" },
    { FAILED_ON_ERROR, "    a_test.go:4: logged\npanic: 1" },
    { FAILED_ON_ERROR,
      "thread 'b' panicked at r.rs:1:54:\ncalled `Option::unwrap()` on a `None` value" },
    { FAILED_ON_ERROR, "FAIL Required test coverage of 90% not reached.\n1 failed, 3 passed" },
    { FAILED_TO_BUILD, "./a_test.go:5:9: undefined: G" },
    { FAILED_TO_BUILD, "build failed" },
    { FAILED_TO_BUILD, "a.c:2:5: error: expected ';'\n  assert(x)" },
    { FAILED_TO_BUILD, "b.c:(.text+0x5): undefined reference to `g'" },
    { FAILED_TO_BUILD, "error[E0425]: cannot find function `g`" },
    { FAILED_TO_BUILD, "[ERROR] COMPILATION ERROR :" },
    { FAILED_TO_BUILD, "a.ts(1,2): error TS2554: Expected 1 arguments, but got 2." },
    { FAILED_TO_BUILD, "E   IndentationError: unexpected indent" },
    { FAILED_TO_BUILD, "a.py:1:1: F401 unused" },
    { FAILED_ON_COVERAGE, "FAIL Required test coverage of 90% not reached.\n3 passed" },
    { FAILED_ON_COVERAGE, "Jest: \"global\" coverage threshold for lines (90%) not met: 80%" },
    { FAILED_ON_COVERAGE, "ERROR: Coverage for lines (80%) does not meet global threshold (90%)" },
};

static void
test_cases(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        if (failure_kind(cases[i].text) != cases[i].kind)
            g_test_fail_printf("kind %d for: %s", failure_kind(cases[i].text), cases[i].text);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/failure-kind/reads-each-runner", test_cases);
    return g_test_run();
}
