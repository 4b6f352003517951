/*
 * The order of phase_decide() is the promise: "working" is said only after every known reason to
 * doubt it has been ruled out, and only of work that waits for nothing.
 */
#include "report/phase.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"

#define STARTING_MS (10 * SECOND_MS)
#define LONGEST_REASON 400

static Phase *
phase_new(Phase__Kind kind, const char *label, const char *why, const char *next)
{
    g_autofree char *line = text_one_line(why, LONGEST_REASON);
    Phase *phase = pb_new(phase);

    phase->kind = kind;
    pb_set(&phase->label, label);
    pb_setf(&phase->why, "%s%s", line, *line == '\0' || g_str_has_suffix(line, ".") ? "" : ".");
    pb_set(&phase->next, next);
    return phase;
}

static const char *
what_ends(Wait wait)
{
    switch (wait) {
    case WAIT__BUDGET_STOP:
        return "Raising `stop_usd` in nightshift.yml ends the wait.";
    case WAIT__BUDGET_WINDOW:
        return "It goes on by itself, or sooner if you raise `pause_usd` in nightshift.yml.";
    case WAIT__LOGIN:
        return "Logging the agent in, or mending its config, ends the wait.";
    case WAIT__RED_TARGET:
        return "A fix on the target, from you or from a task, ends the wait.";
    case WAIT__BROKEN_CHECK:
        return "Mending the check ends the wait; `nightshift doctor` shows why it fails.";
    case WAIT__TARGET_REFUSES:
        return "It ends when the target takes the landing.";
    case WAIT__USER_BUSY:
        return "It ends when you finish in your checkout.";
    case WAIT__DISK:
        return "It ends when the disk has room.";
    case WAIT__CI:
        return "It ends when CI gives its verdict.";
    case WAIT__AGENT_LIMIT:
        return "It goes on by itself when the limit resets.";
    default:
        return "It keeps trying, and goes on by itself.";
    }
}

static Phase *
held_up(const PhaseFacts *facts, Phase__Kind kind, const char *label, const char *then)
{
    g_autofree char *time = clock_format(facts->held_until_at, "%a %H:%M");
    g_autofree char *why = g_strconcat("Work is held up: ", facts->held->reason, NULL);
    Phase *phase = phase_new(kind, label, why, "");

    phase->until_at = facts->held_until_at;
    if (phase->until_at != 0)
        pb_setf(&phase->next, "It lasts until %s. ", time);
    pb_setf(&phase->next, "%s%s%s", phase->next, what_ends(facts->held->wait), then);
    return phase;
}

static Phase *
stopped(const PhaseFacts *facts)
{
    const gboolean was_cut_off = facts->night != NULL && facts->night->ended_at == 0;
    g_autofree char *next =
        facts->unfinished > 0
            ? g_strdup_printf("`nightshift run` carries on with %u unfinished task%s.",
                              facts->unfinished, text_plural(facts->unfinished))
            : g_strdup("`nightshift run` or `up` starts one.");

    if (!was_cut_off && facts->held != NULL && wait_needs_person(facts->held->wait))
        return held_up(facts, PHASE__KIND__STOPPED, "Stopped",
                       " Then `nightshift run` carries on.");
    return phase_new(PHASE__KIND__STOPPED, "Stopped",
                     was_cut_off ? "The night was cut off" : "No night is on", next);
}

/* Lends the alert that says that work has stalled, or NULL. One stuck lane of many is no stall. */
static const Alert *
find_stall(const PhaseFacts *facts)
{
    static const char *const of_all[] = { "gate-stalled", "gate-fault", "backlog", NULL };
    static const char *const of_a_lane[] = { "lane-silent", "lane-spinning", "lane-failing", NULL };
    g_autoptr(GHashTable) stuck = g_hash_table_new(g_str_hash, g_str_equal);

    FOR_EACH (Alert, alert, facts->alerts) {
        if (g_strv_contains(of_all, alert->rule))
            return alert;
        if (g_strv_contains(of_a_lane, alert->rule) && g_hash_table_add(stuck, alert->subject) &&
            g_hash_table_size(stuck) == facts->running && facts->at_gate == 0)
            return alert;
    }
    return NULL;
}

static Phase *
silent(const char *service)
{
    g_autofree char *why = g_strdup_printf("The %s service does not answer", service);
    g_autofree char *next = g_strdup_printf(
        "If it does not come back, see `nightshift logs %s`, or run `nightshift down` and start "
        "again.",
        service);

    return phase_new(PHASE__KIND__STALLED, "Stalled", why, next);
}

static Phase *
stalled(const Alert *alert)
{
    g_autofree char *why =
        g_strdup_printf("Nothing moves for %s: %s", alert->subject, alert->message);

    return phase_new(PHASE__KIND__STALLED, "Stalled", why, "");
}

static Phase *
working(const PhaseFacts *facts)
{
    g_autofree char *why =
        g_strdup_printf("%u agent%s at work, %u task%s at the gate", facts->running,
                        text_plural(facts->running), facts->at_gate, text_plural(facts->at_gate));
    g_autofree char *draining =
        g_strdup_printf("Nothing new starts: %s.", facts->night->drain_reason);

    if (facts->night->draining)
        return phase_new(PHASE__KIND__WORKING, "Winding down", why, draining);
    if (facts->running + facts->at_gate == 0)
        return phase_new(PHASE__KIND__WORKING, "Working", "The next task is about to start", "");
    return phase_new(PHASE__KIND__WORKING, "Working", why, "");
}

static Phase *
at_rest(const PhaseFacts *facts)
{
    if (facts->night->draining)
        return phase_new(PHASE__KIND__WAITING, "Winding down", "Nothing new starts",
                         "`nightshift resume` goes on.");
    if (facts->held != NULL)
        return held_up(facts, PHASE__KIND__WAITING, "Waiting", "");
    if (facts->needs_you > 0)
        return phase_new(PHASE__KIND__WAITING, "Waiting", "Nothing can move without you",
                         "Your decision ends the wait.");
    return phase_new(PHASE__KIND__WAITING, "Waiting", "There is nothing to do",
                     "A new task ends the wait.");
}

Phase *
phase_decide(const PhaseFacts *facts)
{
    const Night *night = facts->night;

    if (night == NULL || (night->ended_at != 0 && !night->stays_up))
        return stopped(facts);
    if (night->ended_at == 0 && !facts->workers_have_started && facts->silent != NULL &&
        facts->now - night->started_at < STARTING_MS)
        return phase_new(PHASE__KIND__WAITING, "Starting", "The services are starting", "");
    if (!facts->has_workers)
        return stopped(facts);
    if (facts->silent != NULL)
        return silent(facts->silent);

    const Alert *stall = find_stall(facts);

    if (stall != NULL)
        return stalled(stall);
    if (night->paused)
        return phase_new(PHASE__KIND__WAITING, "Paused", "No agent starts, because you paused",
                         "`nightshift resume` goes on.");
    return facts->running + facts->at_gate + (night->draining ? 0 : facts->movable) > 0
               ? working(facts)
               : at_rest(facts);
}

char *
phase_in_words(const Phase *phase)
{
    return g_strchomp(g_strdup_printf("%s. %s %s", phase->label, phase->why, phase->next));
}
