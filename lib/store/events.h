/* The kinds of event. docs/architecture.md says what each one means. */
#pragma once

#include "event.pb-c.h"

#include <glib.h>

/* Each kind is one bit, so that event_is() can ask about several at once. */
typedef enum {
    EVENT_TASK = 1 << 0,
    EVENT_NIGHT_BEGIN = 1 << 1,
    EVENT_NIGHT_DRAIN = 1 << 2,
    EVENT_NIGHT_PAUSE = 1 << 3,
    EVENT_NIGHT_RESUME = 1 << 4,
    EVENT_NIGHT_END = 1 << 5,
    EVENT_ALERT_OPEN = 1 << 6,
    EVENT_ALERT_CLEAR = 1 << 7,
    EVENT_ALERT_ESCALATE = 1 << 8,
    EVENT_RUN_QUEUED = 1 << 9,
    EVENT_RUN_START = 1 << 10,
    EVENT_RUN_DONE = 1 << 11,
    EVENT_RUN_END = 1 << 12,
    EVENT_GATE_RUN = 1 << 13,
    EVENT_GATE_RED = 1 << 14,
    EVENT_DECISION = 1 << 15,
    EVENT_TURN_END = 1 << 16,
    EVENT_TRIAGE = 1 << 17,
    EVENT_ISSUE = 1 << 18,
    EVENT_GITHUB_LIMIT = 1 << 19,
    EVENT_SERVICE_START = 1 << 20,
    EVENT_SERVICE_STOP = 1 << 21,
    EVENT_SERVICE_LOST = 1 << 22,
    EVENT_CONFIG = 1 << 23,
    EVENT_REPO_STATE = 1 << 24,
    EVENT_AGENT = 1 << 25,

    EVENT_ANY_NIGHT = EVENT_NIGHT_BEGIN | EVENT_NIGHT_DRAIN | EVENT_NIGHT_PAUSE |
                      EVENT_NIGHT_RESUME | EVENT_NIGHT_END,
    EVENT_ANY_RUN = EVENT_RUN_QUEUED | EVENT_RUN_START | EVENT_RUN_DONE | EVENT_RUN_END,
    EVENT_ANY_GATE = EVENT_GATE_RUN | EVENT_GATE_RED,
    EVENT_ANY_SERVICE = EVENT_SERVICE_START | EVENT_SERVICE_STOP | EVENT_SERVICE_LOST,
} EventKind;

/* Lends the name under which one kind is stored and shown, such as "night.begin". */
const char *event_kind_name(EventKind kind);

gboolean event_is(const Event *event, EventKind kinds);
