/* Rules about running lanes. None sees a lane that has declared itself waiting. */
#include "rules.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"

#define LONGEST_COMMAND 120

typedef struct {
    const char *name; /* its task's, or else its run's */
    const Run *run;
    const Activity *activity;
} ObservedLane;

static GPtrArray *
active_lanes(const HealthFacts *facts)
{
    GPtrArray *lanes = g_ptr_array_new_with_free_func(g_free);

    FOR_EACH (Run, run, facts->runs) {
        FOR_EACH (Activity, activity, facts->activities) {
            ObservedLane lane = { text_or(run->task, run->id), run, activity };

            if (g_str_equal(activity->run, run->id) && text_is_empty(activity->waiting_for) &&
                !g_str_equal(activity->doing, "preparing"))
                g_ptr_array_add(lanes, g_memdup2(&lane, sizeof lane));
        }
    }
    return lanes;
}

static char *
progress_of(const ObservedLane *lane)
{
    return g_strdup_printf("%s %" G_GUINT64_FORMAT " %u %s", lane->run->id,
                           lane->activity->output_bytes, lane->activity->steps,
                           lane->activity->child);
}

void
rule_lane_silent(const HealthFacts *facts, GPtrArray *symptoms)
{
    const gint64 limit_ms = facts->config->heartbeat->lane_silence_ms;
    g_autofree char *limit = clock_format_duration(limit_ms);
    g_autoptr(GPtrArray) lanes = active_lanes(facts);

    FOR_EACH (ObservedLane, lane, lanes)
        if (text_is_empty(lane->activity->child) && lane->activity->reports_progress)
            symptoms_add(symptoms, lane->name, limit_ms, "%s has said nothing on %s for %s",
                         lane->run->agent, lane->name, limit)
                ->progress = progress_of(lane);
}

/* An agent may run the project's checks itself, so a command gets as long as they do. */
void
rule_child_overdue(const HealthFacts *facts, GPtrArray *symptoms)
{
    const gint64 checks_ms = rules_checks_timeout(facts->config, NULL);
    const gint64 limit_ms = MAX(facts->config->heartbeat->child_ms, checks_ms);
    g_autofree char *limit = clock_format_duration(limit_ms);
    g_autoptr(GPtrArray) lanes = active_lanes(facts);

    FOR_EACH (ObservedLane, lane, lanes) {
        g_autofree char *command = text_one_line(lane->activity->child, LONGEST_COMMAND);

        if (*command != '\0')
            symptoms_add(symptoms, lane->name, limit_ms, "%s has been running `%s` for over %s",
                         lane->name, command, limit)
                ->progress = progress_of(lane);
    }
}

static gboolean
keeps_failing(const HealthFacts *facts, const ObservedLane *lane)
{
    const guint limit = facts->config->heartbeat->same_failures;

    return limit > 0 && lane->activity->same_failures >= limit;
}

void
rule_lane_failing(const HealthFacts *facts, GPtrArray *symptoms)
{
    g_autoptr(GPtrArray) lanes = active_lanes(facts);

    FOR_EACH (ObservedLane, lane, lanes)
        if (keeps_failing(facts, lane))
            symptoms_add(symptoms, lane->name, 0, "one command has failed %u times in a row on %s",
                         lane->activity->same_failures, lane->name);
}

void
rule_lane_spinning(const HealthFacts *facts, GPtrArray *symptoms)
{
    const guint limit = facts->config->heartbeat->same_calls;
    g_autoptr(GPtrArray) lanes = active_lanes(facts);

    FOR_EACH (ObservedLane, lane, lanes)
        if (limit > 0 && lane->activity->same_calls >= limit && !keeps_failing(facts, lane))
            symptoms_add(symptoms, lane->name, 0, "%s has made one call %u times in a row on %s",
                         lane->run->agent, lane->activity->same_calls, lane->name);
}

void
rule_resource_overdue(const HealthFacts *facts, GPtrArray *symptoms)
{
    g_autoptr(GPtrArray) lanes = active_lanes(facts);

    FOR_EACH (ObservedLane, lane, lanes)
        if (!text_is_empty(lane->activity->overdue))
            symptoms_add(symptoms, lane->name, 0,
                         "%s held %s past its deadline, so it was taken back", lane->name,
                         lane->activity->overdue);
}
