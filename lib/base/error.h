/* One error domain for the whole product. A code says what the caller should do next. */
#pragma once

#include <glib.h>

#define NIGHTSHIFT_ERROR (nightshift_error_quark())
GQuark nightshift_error_quark(void);

typedef enum {
    ERROR_FAILED,      /* The machine, a tool or our own code went wrong. */
    ERROR_INVALID,     /* Bad input, or a step that is not allowed: asking again will not help. */
    ERROR_UNAVAILABLE, /* Something is out of reach: ask again later. */
    ERROR_CONFLICT,    /* Someone else wrote first: read again and decide again. */
    ERROR_FENCED,      /* This process was given up on, and may write no more. */
} ErrorCode;

/* Both return FALSE, so that `return fail(...)` ends a function. */
#define fail(error, code, ...) failed((g_set_error(error, NIGHTSHIFT_ERROR, code, __VA_ARGS__), 0))
#define fail_errno(error, ...) failed((error_set_from_errno(error, __VA_ARGS__), 0))

/* Sets ERROR_FAILED, with the text for errno after the message. */
void error_set_from_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

gboolean error_is(const GError *error, ErrorCode code);

/* Git and our own jobs tell of a full disk only in words. */
gboolean error_tells_of_full_disk(const char *message);

/* Inline, so that compilers and analysers see that a failure is FALSE. */
static inline gboolean
failed(int unused G_GNUC_UNUSED)
{
    return FALSE;
}
