#include "store/events.h"

static const struct {
    EventKind kind;
    const char *name;
} names[] = {
    { EVENT_TASK, "task" },
    { EVENT_NIGHT_BEGIN, "night.begin" },
    { EVENT_NIGHT_DRAIN, "night.drain" },
    { EVENT_NIGHT_PAUSE, "night.pause" },
    { EVENT_NIGHT_RESUME, "night.resume" },
    { EVENT_NIGHT_END, "night.end" },
    { EVENT_ALERT_OPEN, "alert.open" },
    { EVENT_ALERT_CLEAR, "alert.clear" },
    { EVENT_ALERT_ESCALATE, "alert.escalate" },
    { EVENT_RUN_QUEUED, "run.queued" },
    { EVENT_RUN_START, "run.start" },
    { EVENT_RUN_DONE, "run.done" },
    { EVENT_RUN_END, "run.end" },
    { EVENT_GATE_RUN, "gate.run" },
    { EVENT_GATE_RED, "gate.red" },
    { EVENT_DECISION, "decision" },
    { EVENT_TURN_END, "turn.end" },
    { EVENT_TRIAGE, "triage" },
    { EVENT_ISSUE, "issue" },
    { EVENT_GITHUB_LIMIT, "github.limit" },
    { EVENT_SERVICE_START, "service.start" },
    { EVENT_SERVICE_STOP, "service.stop" },
    { EVENT_SERVICE_LOST, "service.lost" },
    { EVENT_CONFIG, "config" },
    { EVENT_REPO_STATE, "line" },
    { EVENT_AGENT, "agent" },
};

const char *
event_kind_name(EventKind kind)
{
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i].kind == kind)
            return names[i].name;
    g_return_val_if_reached("");
}

gboolean
event_is(const Event *event, EventKind kinds)
{
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        if ((names[i].kind & kinds) != 0 && g_str_equal(names[i].name, event->kind))
            return TRUE;
    return FALSE;
}
