#include "action.h"
#include "base/clock.h"
#include "schedule.h"

#define IS(state) TASK__STATE__##state

enum { GONE = 1, EDITED = 2, STARTED = 4, WITHDRAWN = 8, ANSWERED = 16 };

/* A second state makes the task a split one, with two parts. */
static const struct Case {
    const char *path;
    IssueAction wanted;
    guint facts;
    Task__State states[2];
} cases[] = {
    { "/action/under-way", ACTION_FOLLOW, 0, { IS(QUEUED) } },
    { "/action/edited-in-time", ACTION_REREAD, EDITED, { IS(QUEUED) } },
    { "/action/edited-too-late", ACTION_FOLLOW, EDITED | STARTED, { IS(WORKING) } },
    { "/action/closed", ACTION_WITHDRAW, GONE | STARTED, { IS(GATING) } },
    { "/action/cancelled-by-the-user-stays-so", ACTION_NONE, EDITED, { IS(CANCELLED) } },
    { "/action/labelled-again", ACTION_TAKE_IN, WITHDRAWN, { IS(CANCELLED) } },
    { "/action/withdrawn-once", ACTION_NONE, GONE | WITHDRAWN, { IS(CANCELLED) } },
    { "/action/landed", ACTION_ANSWER, 0, { IS(LANDED) } },
    { "/action/reopened-is-not-done-again", ACTION_NONE, ANSWERED | EDITED, { IS(LANDED) } },
    { "/action/one-part-landed", ACTION_FOLLOW, EDITED, { IS(LANDED), IS(QUEUED) } },
    { "/action/one-part-cancelled", ACTION_NONE, 0, { IS(LANDED), IS(CANCELLED) } },
    { "/action/all-parts-landed", ACTION_ANSWER, 0, { IS(LANDED), IS(LANDED) } },
};

static void
test_action(gconstpointer data)
{
    const struct Case *c = data;
    Task first = TASK__INIT, second = TASK__INIT;
    Ticket ticket = TICKET__INIT;
    TrackedIssue tracked = TRACKED_ISSUE__INIT;
    Issue issue = ISSUE__INIT;

    tracked.ticket = &ticket;
    tracked.tasks = (Task *[]){ &first, &second };
    tracked.n_tasks = c->states[1] != IS(NEW) ? 2 : 1;
    ticket.task = "whole";
    ticket.withdrawn = (c->facts & WITHDRAWN) != 0;
    ticket.answered = (c->facts & ANSWERED) != 0;
    first.id = tracked.n_tasks == 1 ? "whole" : "part";
    first.state = c->states[0];
    first.started = (c->facts & STARTED) != 0;
    second.state = c->states[1];
    issue.labelled = TRUE;
    issue.open = !(c->facts & GONE);
    issue.updated_at = c->facts & EDITED;
    g_assert_cmpint(action_for(&tracked, &issue), ==, c->wanted);
}

static void
test_outage_delays_the_night_for_a_minute(void)
{
    PollSchedule schedule = { .owed = TRUE };
    PollResult outage = POLL_RESULT__INIT, fine = POLL_RESULT__INIT;
    gint64 now = 0;

    outage.error = "down";
    for (; schedule_delays_night(&schedule, FALSE, now); now += SECOND_MS)
        if (schedule_is_due(&schedule, now))
            schedule_after(&schedule, &outage, SECOND_MS, now);
    g_assert_cmpint(now, ==, 64 * SECOND_MS);
    g_assert_true(schedule.needs_alert);
    g_assert_true(schedule_is_due(&schedule, now + 5 * MINUTE_MS));
    schedule_after(&schedule, &fine, SECOND_MS, now);
    g_assert_false(schedule.needs_alert);
}

static void
test_limit_is_waited_out_unless_draining(void)
{
    PollSchedule schedule = { 0 };
    PollResult limited = POLL_RESULT__INIT;

    limited.error = "limit";
    limited.limited_ms = HOUR_MS;
    schedule_after(&schedule, &limited, SECOND_MS, 0);
    g_assert_false(schedule.needs_alert || schedule_is_due(&schedule, HOUR_MS - 1));
    g_assert_true(schedule_is_due(&schedule, HOUR_MS));
    g_assert_true(schedule_delays_night(&schedule, FALSE, 0));
    g_assert_false(schedule_delays_night(&schedule, TRUE, 0));

    for (gint64 now = HOUR_MS; now <= 4 * HOUR_MS; now += HOUR_MS) {
        g_assert_true(schedule_delays_night(&schedule, FALSE, now));
        schedule_after(&schedule, &limited, SECOND_MS, now);
    }
    g_assert_true(schedule.needs_alert);
    g_assert_false(schedule_delays_night(&schedule, FALSE, 4 * HOUR_MS));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], test_action);
    g_test_add_func("/schedule/outage", test_outage_delays_the_night_for_a_minute);
    g_test_add_func("/schedule/limit", test_limit_is_waited_out_unless_draining);
    return g_test_run();
}
