#include "base/clock.h"
#include "duty.h"
#include "schedule.h"

#define IS(state) TASK__STATE__##state

enum { GONE = 1, EDITED = 2, STARTED = 4, WITHDRAWN = 8, ANSWERED = 16 };

/* A second state makes the task a split one, with two parts. */
static const struct Case {
    const char *path;
    Duty wanted;
    guint facts;
    Task__State states[2];
} cases[] = {
    { "/duty/under-way", DUTY_FOLLOW, 0, { IS(QUEUED) } },
    { "/duty/edited-in-time", DUTY_REREAD, EDITED, { IS(QUEUED) } },
    { "/duty/edited-too-late", DUTY_FOLLOW, EDITED | STARTED, { IS(WORKING) } },
    { "/duty/closed", DUTY_WITHDRAW, GONE | STARTED, { IS(GATING) } },
    { "/duty/cancelled-by-the-user-stays-so", DUTY_NONE, EDITED, { IS(CANCELLED) } },
    { "/duty/labelled-again", DUTY_TAKE_IN, WITHDRAWN, { IS(CANCELLED) } },
    { "/duty/withdrawn-once", DUTY_NONE, GONE | WITHDRAWN, { IS(CANCELLED) } },
    { "/duty/landed", DUTY_ANSWER, 0, { IS(LANDED) } },
    { "/duty/reopened-is-not-done-again", DUTY_NONE, ANSWERED | EDITED, { IS(LANDED) } },
    { "/duty/one-part-landed", DUTY_FOLLOW, EDITED, { IS(LANDED), IS(QUEUED) } },
    { "/duty/one-part-cancelled", DUTY_NONE, 0, { IS(LANDED), IS(CANCELLED) } },
    { "/duty/all-parts-landed", DUTY_ANSWER, 0, { IS(LANDED), IS(LANDED) } },
};

static void
test_duty(gconstpointer data)
{
    const struct Case *c = data;
    Task first = TASK__INIT, second = TASK__INIT;
    Ticket ticket = TICKET__INIT;
    Matter matter = MATTER__INIT;
    Issue issue = ISSUE__INIT;

    matter.ticket = &ticket;
    matter.tasks = (Task *[]){ &first, &second };
    matter.n_tasks = c->states[1] != IS(NEW) ? 2 : 1;
    ticket.task = "whole";
    ticket.withdrawn = (c->facts & WITHDRAWN) != 0;
    ticket.answered = (c->facts & ANSWERED) != 0;
    first.id = matter.n_tasks == 1 ? "whole" : "part";
    first.state = c->states[0];
    first.started = (c->facts & STARTED) != 0;
    second.state = c->states[1];
    issue.labelled = TRUE;
    issue.open = !(c->facts & GONE);
    issue.updated_at = c->facts & EDITED;
    g_assert_cmpint(duty_for(&matter, &issue), ==, c->wanted);
}

static void
test_outage_holds_the_night_for_a_minute(void)
{
    Schedule schedule = { .owed = TRUE };
    Round outage = ROUND__INIT, fine = ROUND__INIT;
    gint64 now = 0;

    outage.error = "down";
    for (; schedule_holds_night(&schedule, FALSE, now); now += SECOND_MS)
        if (schedule_is_due(&schedule, now))
            schedule_after(&schedule, &outage, SECOND_MS, now);
    g_assert_cmpint(now, ==, 64 * SECOND_MS);
    g_assert_true(schedule.in_trouble);
    g_assert_true(schedule_is_due(&schedule, now + 5 * MINUTE_MS));
    schedule_after(&schedule, &fine, SECOND_MS, now);
    g_assert_false(schedule.in_trouble);
}

static void
test_limit_is_waited_out_unless_draining(void)
{
    Schedule schedule = { 0 };
    Round limited = ROUND__INIT;

    limited.error = "limit";
    limited.limited_ms = HOUR_MS;
    schedule_after(&schedule, &limited, SECOND_MS, 0);
    g_assert_false(schedule.in_trouble || schedule_is_due(&schedule, HOUR_MS - 1));
    g_assert_true(schedule_is_due(&schedule, HOUR_MS));
    g_assert_true(schedule_holds_night(&schedule, FALSE, 0));
    g_assert_false(schedule_holds_night(&schedule, TRUE, 0));

    for (gint64 now = HOUR_MS; now <= 4 * HOUR_MS; now += HOUR_MS) {
        g_assert_true(schedule_holds_night(&schedule, FALSE, now));
        schedule_after(&schedule, &limited, SECOND_MS, now);
    }
    g_assert_true(schedule.in_trouble);
    g_assert_false(schedule_holds_night(&schedule, FALSE, 4 * HOUR_MS));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], test_duty);
    g_test_add_func("/schedule/outage", test_outage_holds_the_night_for_a_minute);
    g_test_add_func("/schedule/limit", test_limit_is_waited_out_unless_draining);
    return g_test_run();
}
