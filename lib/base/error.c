#include "base/error.h"

#include <errno.h>
#include <string.h>

GQuark
nightshift_error_quark(void)
{
    return g_quark_from_static_string("nightshift");
}

void
error_set_from_errno(GError **error, const char *format, ...)
{
    const char *cause = g_strerror(errno);
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *context = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_set_error(error, NIGHTSHIFT_ERROR, ERROR_FAILED, "%s: %s", context, cause);
}

gboolean
error_is(const GError *error, ErrorCode code)
{
    return g_error_matches(error, NIGHTSHIFT_ERROR, (int)code);
}

/* Git gives no cause when it fails to write a ref or a checked-out file that it has opened. */
gboolean
error_tells_of_full_disk(const char *message)
{
    return g_regex_match_simple("No space left|Disk quota exceeded|Out of diskspace|"
                                "couldn't write '|error: unable to write file ",
                                message, G_REGEX_RAW, 0);
}
