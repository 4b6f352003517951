#include "comments.h"

#include "base/pb.h"
#include "base/text.h"
#include "task/advice.h"
#include "task/evidence.h"

#define LONGEST_QUOTE 8000

/* Indented code, which nothing within can end: no mention, link or markup in it takes effect. */
static void
append_quote(GString *markdown, const char *text)
{
    g_autofree char *start = g_strndup(text, LONGEST_QUOTE);
    g_autofree char *printable = g_strstrip(text_printable(start));

    g_string_append(markdown, "\n\n");
    text_append_indented(markdown, "    ", printable);
}

char *
comment_on_parked(const Task *task)
{
    GString *markdown =
        g_string_new(task->wait == WAIT__QUESTION ? "Nightshift's agent has a question:"
                                                  : "Nightshift has set this aside for a person:");
    g_autofree char *command = advice_command(task);

    append_quote(markdown, task->reason);
    g_string_append(markdown, "\nTo go on, on the machine that runs Nightshift:");
    append_quote(markdown, command);
    return g_string_free(markdown, FALSE);
}

char *
comment_on_delivered(const Task *task)
{
    GString *markdown = g_string_new(
        task_needed_no_change(task)
            ? "Nightshift found nothing to change for this. The issue stays open for a person to "
              "close."
            : "Nightshift has finished its work on this. It is not on the target branch, so "
              "the issue stays open.");

    append_quote(markdown, task->reason);
    return g_string_free(markdown, FALSE);
}

static char *
describe_receipt(const Receipt *receipt, const char *target)
{
    GString *text = g_string_new(NULL);
    g_autofree char *checks = text_join(", ", receipt->checks, receipt->n_checks);

    g_string_printf(text, "Branch:      %s\nTested tree: %s\nChecks:      %s\nReview:      %s\n",
                    target, receipt->tested, text_or(checks, "none"),
                    text_or(receipt->review, "none"));
    g_string_append_printf(text, "Proof:       %s\n", pb_enum_name(proof__grade, receipt->proof));
    for (gsize i = 0; i < receipt->n_cautions; i++)
        g_string_append_printf(text, "Caution:     %s\n", receipt->cautions[i]);
    if (receipt->n_excused > 0)
        g_string_append(text, "Failing on the target without this change too:\n");
    for (gsize i = 0; i < receipt->n_excused; i++)
        g_string_append_printf(text, "  %s\n", receipt->excused[i]);
    return g_string_free(text, FALSE);
}

char *
comment_on_landed(const char *commit, HistoryStanding standing, const HistoryEntry *entry,
                  const char *target)
{
    if (standing != STANDING_LANDED)
        return g_strdup_printf("Nightshift merged this as %s, but the issue stays open: %s.\n",
                               commit, history_standing_words(standing));

    GString *markdown = g_string_new(NULL);
    g_autofree char *evidence = describe_receipt(entry->receipt, target);

    g_string_printf(markdown, "Landed as %s. Its receipt, read back from git:", commit);
    append_quote(markdown, evidence);
    return g_string_free(markdown, FALSE);
}
