#include "notify/message.h"

#include "base/list.h"
#include "base/text.h"
#include "night.pb-c.h"
#include "store/tasks.h"
#include "task/advice.h"
#include "task/describe.h"
#include "task/evidence.h"
#include "task/grade.h"

/* Short enough for a phone, and for ntfy, which turns more than 4 KiB into an attachment. */
#define LONGEST_MESSAGE 1000
#define TASKS_NAMED 8
#define TASK_WIDTH 300

static int
compare_doubt(gconstpointer a, gconstpointer b)
{
    return task_rank(*(Task *const *)a) - task_rank(*(Task *const *)b);
}

/* Lends the tasks that got a receipt in the night that `end` ends, the least known first. */
static GPtrArray *
finished_in_night(Txn *txn, const Event *end)
{
    const Night *night = txn_get(txn, night, STORE_CURRENT);
    GPtrArray *finished = g_ptr_array_new();

    if (night == NULL || !g_str_equal(night->id, end->subject))
        return finished;

    g_autoptr(GPtrArray) done = tasks_in_any(txn, STATE(LANDED) | STATE(DELIVERED));

    FOR_EACH (Task, task, done)
        if (task->moved_at >= night->started_at && task_has_receipt(task))
            g_ptr_array_add(finished, task);
    g_ptr_array_sort(finished, compare_doubt);
    return finished;
}

static void
append_looks(GString *message, const GPtrArray *finished)
{
    guint landings = 0, deliveries = 0;

    FOR_EACH (Task, task, finished)
        if (task_deserves_look(task))
            ++*(task->state == TASK__STATE__LANDED ? &landings : &deliveries);

    g_autofree char *looks = grade_count_looks(landings, deliveries);

    g_string_append_printf(message, "; %s", looks);
}

static void
append_grade(GString *message, const Task *task)
{
    g_autoptr(GPtrArray) cautions = task_cautions(task);
    g_autofree char *sentences = text_join(" ", (char **)cautions->pdata, cautions->len);
    g_autofree char *words = g_strdup_printf(
        "%s (proof: %s) %s", task->id, pb_enum_name(proof__grade, task_grade(task)), sentences);
    g_autofree char *line = text_one_line(words, TASK_WIDTH);

    g_string_append_printf(message, "\n- %s", line);
}

static char *
compose_night_end(Txn *txn, const Event *end, const char *lead)
{
    g_autoptr(GPtrArray) finished = finished_in_night(txn, end);
    GString *message = g_string_new(lead);

    if (finished->len > 0)
        append_looks(message, finished);
    g_string_append_printf(message, "; tasks that need you: %u",
                           tasks_count(txn, TASK__STATE__NEEDS_YOU));
    for (guint i = 0; i < MIN(finished->len, TASKS_NAMED); i++)
        append_grade(message, finished->pdata[i]);
    if (finished->len > TASKS_NAMED)
        g_string_append_printf(message, "\n- and %u more", finished->len - TASKS_NAMED);
    return g_string_free(g_string_append(message, "\nNext: nightshift report"), FALSE);
}

static char *
compose_need(const Task *task, const char *lead)
{
    g_autofree char *command = advice_command(task);

    if (command == NULL)
        return NULL;

    g_autofree char *id = advice_quote(task->id);
    g_autofree char *choices = advice_choices(task);
    g_autoptr(GPtrArray) open = task_open_objections(task);
    GString *message = g_string_new(lead);

    if (open->len > 0)
        g_string_append_printf(message, "\n`nightshift show %s` has the evidence.", id);
    if (choices != NULL)
        g_string_append_printf(message, "\n%s", choices);
    g_string_append_printf(message, "\nNext: %s", command);
    return g_string_free(message, FALSE);
}

/* A question keeps its lines. A long one loses its middle, since its point is at the end. */
static char *
lead_of(const Event *event)
{
    if (event->transition == NULL || event->transition->wait != WAIT__QUESTION)
        return text_one_line(event->message, LONGEST_MESSAGE);

    g_autofree char *text = text_printable(event->message);
    const glong length = g_utf8_strlen(text, -1), head = LONGEST_MESSAGE / 4;

    if (length <= LONGEST_MESSAGE)
        return g_steal_pointer(&text);
    return g_strdup_printf("%.*s […] %s", (int)(g_utf8_offset_to_pointer(text, head) - text), text,
                           g_utf8_offset_to_pointer(text, length - (LONGEST_MESSAGE - head)));
}

char *
message_compose(Txn *txn, const Event *event)
{
    g_autofree char *lead = lead_of(event);

    if (event_is(event, EVENT_NIGHT_END))
        return compose_night_end(txn, event, lead);
    if (event->transition == NULL)
        return g_steal_pointer(&lead);

    const Task *task = txn_get(txn, task, event->subject);

    return task != NULL ? compose_need(task, lead) : NULL;
}
