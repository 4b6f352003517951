#include "faults.h"

#include "base/error.h"
#include "base/text.h"
#include "entrants.h"
#include "news.h"

#define FIRST_WAIT_MS 250
#define LONGEST_WAIT_MS (8 * SECOND_MS)
#define MESSAGE_WIDTH 400

/* Counts of faults in a row. */
#define BEFORE_SPLITTING 2
#define BEFORE_SPLITTING_FOR_ROOM 6
#define BEFORE_GIVING_UP 4

/* A slot has a code for it. */
static gboolean
is_lack_of_room(const GError *error)
{
    return error_is(error, ERROR_UNAVAILABLE) || error_tells_of_full_disk(error->message);
}

/* Something in one of them may be what trips us, and it must not take the others with it. */
static void
split_up(Keeper *keeper, GPtrArray *ids)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_ref(ids);

    FOR_EACH (char, id, kept) {
        if (kept->len > 1)
            search_postpone(keeper->search, id);
        else if (keeper->disk_full)
            entrants_send_back(keeper, id);
        else
            news_of_setback(keeper, id);
    }
}

void
faults_suffer(Keeper *keeper, const GError *error, GPtrArray *ids)
{
    g_free(keeper->fault);
    keeper->fault = text_one_line(error->message, MESSAGE_WIDTH);
    keeper->disk_full = is_lack_of_room(error);
    backoff_start(&keeper->faults, FIRST_WAIT_MS, LONGEST_WAIT_MS);
    g_warning("%s: %s", keeper->name, keeper->fault);
    service_wake(keeper->service);
    if (ids != NULL &&
        keeper->faults.count >= (keeper->disk_full ? BEFORE_SPLITTING_FOR_ROOM : BEFORE_SPLITTING))
        split_up(keeper, ids);
}

gboolean
faults_persist(const Keeper *keeper)
{
    return !keeper->disk_full && keeper->faults.count >= BEFORE_GIVING_UP;
}

void
faults_clear(Keeper *keeper)
{
    g_clear_pointer(&keeper->fault, g_free);
    keeper->disk_full = FALSE;
    keeper->faults = (Backoff){ 0 };
}
