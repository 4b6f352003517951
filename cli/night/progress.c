#include "night/progress.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"
#include "store/runs.h"
#include "store/tasks.h"
#include "task/describe.h"
#include "task/evidence.h"
#include "task/grade.h"

#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define LONGEST_MESSAGE 400
#define REDRAW_MS 100
#define UNDER_THE_SUBJECT "                     "

static Style
style_of_state(Task__State state)
{
    switch (state) {
    case TASK__STATE__LANDED:
    case TASK__STATE__DELIVERED:
        return STYLE_GOOD;
    case TASK__STATE__NEEDS_YOU:
        return STYLE_BAD;
    case TASK__STATE__BOARD:
        return STYLE_WARN;
    case TASK__STATE__CANCELLED:
        return STYLE_DIM;
    default:
        return STYLE_PLAIN;
    }
}

Style
progress_style(const Task *task)
{
    if (task_needed_no_change(task))
        return STYLE_PLAIN;
    return task_has_receipt(task) && task_deserves_look(task) ? STYLE_WARN
                                                              : style_of_state(task->state);
}

/* Only the gate and research deliver anything. A task that ends in another way needed no change. */
static gboolean
ends_unchanged(const Transition *step)
{
    return step->to == TASK__STATE__DELIVERED && step->input != INPUT__KIND__DELIVER &&
           step->input != INPUT__KIND__RESEARCHED;
}

/* Lends the lines of a landing's message that follow the first, which are its cautions. */
static const char *
cautions_of(const Event *event)
{
    const Transition *step = event->transition;

    if (step == NULL || (step->input != INPUT__KIND__LAND && step->input != INPUT__KIND__DELIVER))
        return strchr(event->message, '\0');
    return strchrnul(event->message, '\n');
}

static void
print_cautions(const char *cautions)
{
    g_autoptr(GString) lines = g_string_new(NULL);

    if (*cautions == '\0')
        return;
    text_append_indented(lines, UNDER_THE_SUBJECT, cautions + 1);
    output(STYLE_WARN, "%s", lines->str);
}

static void
print_event(const Event *event)
{
    const Transition *step = event->transition;
    const char *cautions = cautions_of(event);
    g_autofree char *time = clock_format(event->at, "%T");
    g_autofree char *start = g_strndup(event->message, cautions - event->message);
    g_autofree char *message = text_one_line(start, LONGEST_MESSAGE);
    g_autofree char *kind = g_strdelimit(g_strdup(event->kind), ".", '\0');
    gboolean cleared = event_is(event, EVENT_ALERT_CLEAR);

    output(STYLE_DIM, "%s  ", time);
    if (step != NULL && step->to == TASK__STATE__BOARD)
        output(STYLE_WARN, "%-11s", "set back");
    else if (step != NULL && ends_unchanged(step))
        output(STYLE_PLAIN, "%-11s", "no change");
    else if (step != NULL)
        output(*cautions != '\0' ? STYLE_WARN : style_of_state(step->to), "%-11s",
               task_state_name(step->to));
    else
        output(event->alert != NULL && !cleared ? STYLE_BAD : STYLE_DIM, "%-11s",
               cleared ? "cleared" : kind);
    if (!event_is(event, EVENT_ANY_NIGHT) && !text_is_empty(event->subject))
        output(STYLE_BOLD, "%s%s", event->subject, *message != '\0' ? ": " : "");
    output(STYLE_PLAIN, "%s\n", message);
    print_cautions(cautions);
    fflush(stdout);
}

void
progress_print_event(gpointer cli, const Event *event)
{
    if (((const Cli *)cli)->json)
        output_json(json_from_message(event));
    else
        print_event(event);
}

void
progress_print(const Cli *cli, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (cli->json)
        output_note("%s", text);
    else
        output(STYLE_DIM, "%s\n", text);
    fflush(stdout);
}

static void
erase_footer(NightProgress *progress)
{
    if (progress->footer_lines > 0)
        printf("\r\033[%uA\033[J", progress->footer_lines);
    progress->footer_lines = 0;
}

static void
append_count(GString *counts, guint count, const char *words)
{
    if (count > 0)
        g_string_append_printf(counts, "%s%u %s", counts->len > 0 ? " · " : "", count, words);
}

static char *
describe_counts(Txn *txn)
{
    g_autoptr(GPtrArray) delivered = tasks_in_any(txn, STATE(DELIVERED));
    GString *counts = g_string_new(NULL);
    guint unchanged = 0;

    for (Task__State state = 0; state < task__state__descriptor.n_values; state++)
        if (state_is_in(state, STATES_UNFINISHED | STATE(LANDED)))
            append_count(counts, tasks_count(txn, state), task_state_name(state));
    FOR_EACH (Task, task, delivered)
        unchanged += task_needed_no_change(task);
    append_count(counts, delivered->len - unchanged, "delivered");
    append_count(counts, unchanged, "no change");
    return g_string_free(counts, FALSE);
}

static GPtrArray *
compose_footer(Store *store)
{
    g_autoptr(Txn) txn = txn_begin(store);
    const GPtrArray *runs = runs_claimed(txn);
    const GPtrArray *repo_states = txn_all(txn, repo_state);
    GPtrArray *footer = g_ptr_array_new_with_free_func(g_free);

    g_ptr_array_add(footer, describe_counts(txn));
    FOR_EACH (RepoState, repo_state, repo_states)
        if (!text_is_empty(repo_state->doing))
            g_ptr_array_add(
                footer, g_strdup_printf("gate       %s: %s", repo_state->repo, repo_state->doing));
    FOR_EACH (Run, run, runs) {
        const Activity *activity = txn_get(txn, activity, run->id);
        g_autofree char *age =
            clock_format_duration(MAX(txn_now(txn) - run->started_at, SECOND_MS));

        g_ptr_array_add(footer, g_strdup_printf("%-10s %s (%s, %s)  %s",
                                                pb_enum_name(run__role, run->role), run->task,
                                                run->agent, age, activity ? activity->doing : ""));
    }
    return footer;
}

void
progress_refresh(NightProgress *progress)
{
    struct winsize size = { 0 };

    if (!progress->is_live)
        return;
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);

    g_autoptr(GPtrArray) footer = compose_footer(progress->store);
    guint max_lines = size.ws_row > 0 ? size.ws_row / 2U : 12;

    erase_footer(progress);
    fputs("\n\033[?7l", stdout); /* No wrapping, or we could not count the lines to erase. */
    for (guint i = 0; i < MIN(footer->len, max_lines); i++) {
        g_autofree char *line = text_one_line(footer->pdata[i], size.ws_col > 0 ? size.ws_col : 80);

        output(i == 0 ? STYLE_BOLD : STYLE_DIM, "%s\n", line);
    }
    fputs("\033[?7h", stdout);
    progress->footer_lines = 1 + MIN(footer->len, max_lines);
    fflush(stdout);
}

static gboolean
redraw(gpointer data)
{
    ((NightProgress *)data)->redraw = 0;
    progress_refresh(data);
    return G_SOURCE_REMOVE;
}

void
progress_on_event(NightProgress *progress, const Event *event)
{
    if (progress->is_live && progress->redraw == 0)
        progress->redraw = g_timeout_add(REDRAW_MS, redraw, progress);
    if (!event->notable)
        return;
    erase_footer(progress);
    if (!progress->cli->json)
        print_event(event);
    else if (event_is(event, EVENT_ALERT_OPEN))
        output_note("%s: %s", event->subject, event->message);
}

void
progress_note(NightProgress *progress, const char *text)
{
    erase_footer(progress);
    progress_print(progress->cli, "%s", text);
}

NightProgress
progress_start(Cli *cli, Store *store)
{
    gboolean is_live =
        !cli->json && isatty(STDOUT_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;

    return (NightProgress){ cli, store, is_live };
}

void
progress_clear(NightProgress *progress)
{
    erase_footer(progress);
    g_clear_handle_id(&progress->redraw, g_source_remove);
}
