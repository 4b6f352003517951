/* Whether a task has landed, by the history. */
#include "base/text.h"
#include "process/process.h"
#include "receipt/history.h"

HistoryStanding
history_standing(const History *history, const char *task, const char *commit,
                 const HistoryEntry **out_entry)
{
    const HistoryEntry *entry =
        text_is_empty(commit) ? history_find(history, task) : history_entry(history, commit);

    if (out_entry != NULL)
        *out_entry = entry;
    if (entry == NULL)
        return STANDING_ABSENT;
    if (entry->receipt == NULL || !g_str_equal(entry->receipt->task, task))
        return STANDING_UNPROVED;
    return entry->reverted_by != NULL ? STANDING_REVERTED : STANDING_LANDED;
}

gboolean
history_standing_at(const char *folder, const char *tip, const char *task, const char *commit,
                    HistoryStanding *out_standing, GError **error)
{
    g_autofree char *before = g_strdup_printf("^%s^1", commit);
    g_autoptr(History) history = history_read(folder, ARGV("--ignore-missing", tip, before), error);

    if (history == NULL)
        return FALSE;
    *out_standing = history_standing(history, task, commit, NULL);
    return TRUE;
}

const char *
history_standing_words(HistoryStanding standing)
{
    static const char *const words[] = {
        [STANDING_ABSENT] = "no longer on the target",
        [STANDING_UNPROVED] = "on the target without a valid receipt",
        [STANDING_REVERTED] = "reverted",
        [STANDING_LANDED] = "landed",
    };

    return words[standing];
}
