#include "listing.h"

#include <string.h>

char *
listing_of(const CheckResult *result)
{
    GString *listing = g_string_new(NULL);

    for (gsize i = 0; i < result->n_cases; i++) {
        const TestCase *test = result->cases[i];

        g_string_append_printf(listing, "%.*s%.*s%.*s %s\n", (int)test->passed, "+++++",
                               (int)test->failed, "!!!!!", (int)test->skipped, "~~~~~", test->name);
    }
    return g_string_free(listing, FALSE);
}

CheckResult *
judged(CheckConfig__Format format, int status, const char *report)
{
    CheckConfig check = CHECK_CONFIG__INIT;
    CheckOutput facts = {
        .root = "/r", .status = status, .report = report, .report_size = strlen(report)
    };

    check.format = format;
    return check_judge(&check, &facts);
}
