#include "faults.h"

#include "base/error.h"
#include "base/text.h"
#include "git/command.h"
#include "journal.h"
#include "queue.h"

#define FIRST_WAIT_MS 250
#define LONGEST_WAIT_MS (8 * SECOND_MS)
#define MESSAGE_WIDTH 400

/* Counts of faults in a row. */
#define BEFORE_SPLITTING 2
#define BEFORE_SPLITTING_FOR_ROOM 6
#define BEFORE_GIVING_UP 4

/*
 * One of the tasks may be the cause, and must not stop the others. So a batch is broken up, and a
 * lone task goes to the board uncharged. On a full disk or in an outage it goes to the end of the
 * queue instead.
 */
static void
split_up(RepoGate *gate, GPtrArray *ids)
{
    g_autoptr(GPtrArray) kept = g_ptr_array_ref(ids);

    FOR_EACH (char, id, kept) {
        if (kept->len > 1)
            search_postpone(gate->search, id);
        else if (gate->fault.wait != WAIT__NOTHING)
            queue_send_back(gate, id);
        else
            journal_add_fault(gate, id);
    }
}

void
faults_add(RepoGate *gate, const GError *error, GPtrArray *ids)
{
    g_autofree char *reason = text_one_line(error->message, MESSAGE_WIDTH);
    const gboolean will_pass =
        error_is(error, ERROR_UNAVAILABLE) || error_tells_of_full_disk(error->message);
    const Wait cause = gitcmd_tells_of_outage(error->message) ? WAIT__FETCH : WAIT__DISK;

    trouble_set(&gate->fault, will_pass ? cause : WAIT__NOTHING, reason, FIRST_WAIT_MS,
                LONGEST_WAIT_MS);
    gate->fault.alarming = will_pass || gate->fault.retry.count > 1;
    g_warning("%s: %s", gate->name, gate->fault.reason);
    service_wake(gate->service);
    if (ids != NULL &&
        gate->fault.retry.count >= (will_pass ? BEFORE_SPLITTING_FOR_ROOM : BEFORE_SPLITTING))
        split_up(gate, ids);
}

gboolean
faults_persist(const RepoGate *gate)
{
    return gate->fault.wait == WAIT__NOTHING && gate->fault.retry.count >= BEFORE_GIVING_UP;
}

void
faults_clear(RepoGate *gate)
{
    trouble_clear(&gate->fault);
}
