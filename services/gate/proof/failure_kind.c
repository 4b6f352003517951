/*
 * The first rule that matches decides, so the order matters. An assertion is the strongest evidence
 * that a test can give, and so any sign of a missing name or a failed build comes before it.
 * Runners quote the failing source line, so the rules look for a runner's own words, mostly at the
 * start of a line, and never for a bare `assert` or `expect`.
 */
#include "proof/failure_kind.h"

#include "base/text.h"
#include "proof/read/pattern.h"

/* The start of a line, past what pytest, TAP, Maven and ctest put there. */
#define LINE "^(?:E|#|\\[ERROR\\]|\\d+:)?[ \\t]*+"

static const struct {
    FailureKind kind;
    const char *pattern;
} rules[] = {
    /* gcc, clang, javac, mypy, linkers and make; then tsc, rustc and Go; then linters. */
    { FAILED_TO_BUILD, "^\\S+:\\d+(:\\d+)?: (fatal )?error\\b|COMPILATION ERROR|Compilation fail|"
                       "undefined reference to|ld returned \\d|linker command failed|No rule to "
                       "make target|^CMake Error" },
    { FAILED_TO_BUILD, "\\berror:? TS\\d+:|Transform failed with|^error\\[E\\d+\\]|^error: could "
                       "not compile|Couldn't compile the test|"
                       "^(vet: )?\\S+\\.go:\\d+:\\d+: |(^|\\[)(build|setup) failed(\\]|$)" },
    { FAILED_TO_BUILD, "^\\S+:\\d+:\\d+: [A-Z]+\\d+ |^ +\\d+:\\d+ +error |^Found \\d+ "
                       "errors?\\b|^Would reformat|Code style issues" },

    { FAILED_ON_NAME,
      LINE "(NameError|ImportError|ModuleNotFoundError|ReferenceError)\\b(:|$)|"
           "AttributeError: (?!'NoneType')|where False = hasattr\\(|fixture '\\w+' not found|"
           "unexpected keyword argument|takes (no|(from \\d+ to )?\\d+ positional) "
           "argument|missing \\d+ required " },
    { FAILED_ON_NAME,
      " is not (a function|a constructor|defined)\\b|does not provide an export named|Named export "
      "'|"
      "Cannot find (module|package)|MODULE_NOT_FOUND|Failed to (load url|resolve import)|"
      "\\b(NoSuch(Method|Field)(Error|Exception)|NoClassDefFoundError|ClassNotFoundException)(:|$)|"
      "undefined symbol" },
    { FAILED_TO_BUILD, LINE "(Syntax|Indentation|Tab)Error: (?!.*JSON)" },

    /* JavaScript gives `undefined` for a missing name, but for many wrong values too. */
    { FAILED_ON_ERROR, "expected '?undefined'? to |Received( value)?: +\"?undefined|" LINE
                       "(\\+ '?undefined'?$|undefined [!=]=)" },
    /* vitest may not say which wrong error was thrown, and that could be about a missing name. */
    { FAILED_ON_ERROR, "expected error to be instance of|to throw error .{0,200} but got" },
    /* Go prints what a test logged just as it prints what the test found wrong. */
    { FAILED_ON_ERROR, "^(panic|fatal error): " },

    { FAILED_ON_ASSERTION,
      "\\Aassert |^E +assert |Failed: DID NOT (RAISE|WARN)|" LINE
      "([\\w.]+\\.)?(Assertion(Failed)?Error|ComparisonFailure)\\b(:| \\[|$)" },
    { FAILED_ON_ASSERTION, "ERR_ASSERTION|\\bexpect\\((received|jest\\.fn\\(\\))\\)\\.|Snapshot "
                           "`.{0,500}` mismatched|" LINE "\\w+\\.go:\\d+: " },
    { FAILED_ON_ASSERTION,
      "(^|panicked at ')assertion (`.{0,40}` )?failed|did not panic as expected|"
      "Assertion [`'].{0,500}' failed|[Aa]ssertion failed[: ]|:\\d+: "
      "Failure$|:\\d+:\\w+:FAIL|^Expected equality of|^Value of: " },

    { FAILED_ON_ERROR, LINE "[\\w.]*(Error|Exception)(:|$)|panicked at|Segmentation "
                            "fault|Sanitizer|^ +name: '\\w*Error'" },
    /* Test programs that are written by hand. */
    { FAILED_ON_ASSERTION,
      "(?i)\\b(expected|want(ed)?)\\b.{0,200}\\b(got|but "
      "was|actual)\\b|\\bgot\\b.{0,200}\\b(expected|want(ed)?)\\b|\\bcheck failed: " },
    { FAILED_ON_ERROR, "\\b[1-9]\\d* (failed|failing)\\b|^(FAILED|not ok|--- FAIL)" },
    { FAILED_ON_COVERAGE,
      "(?i)required test coverage of \\S+ not reached|coverage failure: |coverage checks have not "
      "been met|"
      "coverage.{0,80}(not meet|not met|below).{0,40}threshold|coverage threshold.{0,80}not met" },
};

FailureKind
failure_kind(const char *text)
{
    g_autofree char *plain = text_printable(text_or(text, ""));

    for (gsize i = 0; i < G_N_ELEMENTS(rules); i++)
        if (pattern_is_in(rules[i].pattern, plain))
            return rules[i].kind;
    return FAILED_ON_ERROR;
}
