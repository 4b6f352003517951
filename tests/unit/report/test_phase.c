#include "base/clock.h"
#include "report/phase.h"

#define UP .has_workers = TRUE, .workers_have_started = TRUE

static const struct PhaseCase {
    const char *path, *want;
    PhaseFacts facts;
    const char *alert;
    gboolean paused, draining;
} cases[] = {
    { "/phase/working", "Working", { UP, .running = 1 } },
    { "/phase/idle-is-not-working", "Waiting", { UP } },
    { "/phase/killed", "Stopped", { .workers_have_started = TRUE, .silent = "agent" } },
    { "/phase/starting", "Starting", { .silent = "agent" } },
    { "/phase/never-started", "Stopped", { .silent = "agent", .now = MINUTE_MS } },
    { "/phase/frozen", "Stalled", { UP, .silent = "gate", .running = 1 } },
    { "/phase/stuck-gate", "Stalled", { UP, .at_gate = 1 }, "gate-stalled" },
    { "/phase/only-lane-stuck", "Stalled", { UP, .running = 1 }, "lane-silent" },
    { "/phase/one-lane-of-two-stuck", "Working", { UP, .running = 2 }, "lane-silent" },
    { "/phase/paused", "Paused", { UP, .movable = 1 }, .paused = TRUE },
    { "/phase/a-pause-hides-no-stall", "Stalled", { UP, .silent = "gate" }, .paused = TRUE },
    { "/phase/draining", "Winding down", { UP, .running = 1 }, .draining = TRUE },
};

static void
test_case(gconstpointer data)
{
    const struct PhaseCase *c = data;
    g_autoptr(GPtrArray) alerts = g_ptr_array_new();
    PhaseFacts facts = c->facts;
    Night night = NIGHT__INIT;
    Alert alert = ALERT__INIT;

    night.paused = c->paused;
    night.draining = c->draining;
    alert.rule = (char *)c->alert;
    if (c->alert != NULL)
        g_ptr_array_add(alerts, &alert);
    facts.night = &night;
    facts.alerts = alerts;

    pb_autofree Phase *phase = phase_decide(&facts);

    g_assert_cmpstr(phase->label, ==, c->want);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], test_case);
    return g_test_run();
}
