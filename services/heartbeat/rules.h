/* The heartbeat's rules: functions from facts to symptoms. No clock, no I/O. */
#pragma once

#include "facts.h"
#include "symptom.h"

/* How long one of our own errors counts towards `same_errors`. */
#define RULES_ERROR_WINDOW_MS (30 * 60 * 1000)

/* A model server that no run is using is probed once in this many intervals. */
#define RULES_SERVER_PROBE_INTERVALS 6

/* The symptoms that all the rules find. */
GPtrArray *rules_examine(const HealthFacts *facts);

/* Whether alerts of that name are for these rules to clear. */
gboolean rules_own(const char *rule);

/* Whether a lane would stand idle while the reserve has a brief. */
gboolean rules_want_refill(const HealthFacts *facts);

/* The rules themselves, for the table in rules.c. */
typedef void HeartbeatRule(const HealthFacts *facts, GPtrArray *symptoms);

HeartbeatRule rule_gate_stalled, rule_backlog, rule_lanes_idle, rule_gate_idle;
HeartbeatRule rule_lane_silent, rule_lane_failing, rule_lane_spinning, rule_child_overdue,
    rule_resource_overdue;
HeartbeatRule rule_error_repeating, rule_server_down, rule_disk_low, rule_probe_failing;

/* How long the checks of `repo`, or of the slowest repository if it is NULL, may take in all. */
gint64 rules_checks_timeout(const Config *config, const RepoConfig *repo);
