#include "rules.h"

static const struct {
    const char *name;
    Alert__Kind kind;
    HeartbeatRule *examine;
} rules[] = {
    { "gate-stalled", ALERT__KIND__PERSON, rule_gate_stalled },
    { "disk-low", ALERT__KIND__PERSON, rule_disk_low },
    { "probe-failing", ALERT__KIND__PERSON, rule_probe_failing },
    { "backlog", ALERT__KIND__PERSON, rule_backlog },
    { "error-repeating", ALERT__KIND__FAULT, rule_error_repeating },
    { "agent-down", ALERT__KIND__FAULT, rule_server_down },
    { "lane-silent", ALERT__KIND__FAULT, rule_lane_silent },
    { "lane-failing", ALERT__KIND__FAULT, rule_lane_failing },
    { "lane-spinning", ALERT__KIND__FAULT, rule_lane_spinning },
    { "child-overdue", ALERT__KIND__FAULT, rule_child_overdue },
    { "hold-overdue", ALERT__KIND__FAULT, rule_resource_overdue },
    { "lanes-idle", ALERT__KIND__NOTICE, rule_lanes_idle },
    { "gate-idle", ALERT__KIND__NOTICE, rule_gate_idle },
};

GPtrArray *
rules_examine(const HealthFacts *facts)
{
    GPtrArray *symptoms = symptoms_new();

    for (guint i = 0, named = 0; i < G_N_ELEMENTS(rules); i++) {
        rules[i].examine(facts, symptoms);
        for (; named < symptoms->len; named++) {
            StallSymptom *symptom = symptoms->pdata[named];

            symptom->rule = rules[i].name;
            symptom->kind = rules[i].kind;
        }
    }
    return symptoms;
}

gboolean
rules_own(const char *rule)
{
    for (gsize i = 0; i < G_N_ELEMENTS(rules); i++)
        if (g_str_equal(rules[i].name, rule))
            return TRUE;
    return FALSE;
}
