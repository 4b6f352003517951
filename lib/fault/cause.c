#include "fault/cause.h"

#include "task/task.h"

#include <glib.h>

#define SIGNATURE_LENGTH 8

/*
 * Matches numbers that stand alone or before a unit. Those inside a name (test_3, issue12) identify
 * the cause, and are kept.
 */
#define PASSING_DETAIL "\\b(?=[a-f]*\\d)[0-9a-f]{7,}\\b|\\b\\d+(?=[a-zµ]{0,2}\\b)|/tmp/\\S+"

/* The gate lists the runs that prove a red, which are each task's own, above the check's output. */
#define WITNESS_LINE "(?m)^- .*\n"

char *
cause_signature(const Failure *failure, const char *task)
{
    g_autofree char *id = g_regex_escape_string(task, -1);
    g_autofree char *pattern = g_strdup_printf("(?<![\\w-])%s(?![\\w-])|" PASSING_DETAIL, id);
    g_autoptr(GRegex) noise = g_regex_new(pattern, 0, 0, NULL);
    g_autoptr(GRegex) witness = g_regex_new(WITNESS_LINE, 0, 0, NULL);
    g_autofree char *evidence =
        failure_is_red(failure)
            ? g_regex_replace_literal(witness, failure->evidence, -1, 0, "", 0, NULL)
            : g_strdup(failure->evidence);
    g_autofree char *text = g_strconcat(failure->summary, "\n", evidence, NULL);
    g_autofree char *essence = g_regex_replace_literal(noise, text, -1, 0, "#", 0, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA1, essence, -1);

    return g_strndup(digest, SIGNATURE_LENGTH);
}
