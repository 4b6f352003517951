/*
 * While an agent runs, ending_cutoff() says whether to stop it. Afterwards ending_classify() turns
 * its output and exit status into a Call: how it ended and what it cost.
 *
 * The classification decides who is blamed. FAILED counts against the task. UNAVAILABLE (an outage,
 * a usage limit or a bad login) makes the task wait. BROKEN is a fault of the machine or the CLI.
 */
#include "job/ending.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/pb.h"
#include "base/text.h"
#include "streams/api_error.h"

#include <signal.h>
#include <string.h>
#include <sysexits.h>

#define PRESET_IDLE_MS (20 * MINUTE_MS)
#define MOST_RETRIES 12
#define LONG_DELAY_MS MINUTE_MS
#define KILLED_STATUS 128
#define KEPT_OUTPUT 4000
#define LONGEST_COMPLAINT 300

static gint64
idle_limit_ms(const AgentConfig *agent)
{
    if (agent->idle_ms > 0)
        return agent->idle_ms;
    return agent->preset != NULL ? PRESET_IDLE_MS : G_MAXINT64; /* A script may rightly be mute. */
}

static gboolean
is_retrying_hopelessly(const Transcript *transcript)
{
    if (transcript->error == NULL || transcript->ended)
        return FALSE;
    if (transcript->retries >= MOST_RETRIES || transcript->delay_ms >= LONG_DELAY_MS)
        return TRUE;

    Call call = CALL__INIT;

    /* Allow one retry after a refused login, because the CLI may renew its token then. */
    return transcript->retries > 1 &&
           api_error_classify(&call, transcript->status, transcript->error, 0) &&
           call.wait == WAIT__LOGIN;
}

static gboolean
is_past_cap(const Limits *limits, const Transcript *transcript)
{
    gboolean estimated;

    return limits->cap_usd > 0 && (!limits->subscription || transcript->overage) &&
           budget_cost(limits->budget, limits->agent->price, &transcript->usage, &estimated) >=
               limits->cap_usd;
}

Cutoff
ending_cutoff(const Limits *limits, const Transcript *transcript, const Timers *timers)
{
    if (transcript->ended)
        return timers->ended_ms >= limits->agent->grace_ms ? CUTOFF_LINGERING : CUTOFF_NONE;
    if (transcript->overage && limits->cap_usd == 0)
        return CUTOFF_OVERAGE;
    if (is_retrying_hopelessly(transcript))
        return CUTOFF_API_ERROR;
    if (is_past_cap(limits, transcript))
        return CUTOFF_COST;
    if (transcript->activity->steps > limits->agent->steps)
        return CUTOFF_STEPS;
    if (timers->working_ms >= limits->timeout_ms)
        return CUTOFF_TIME;
    return timers->silent_ms >= idle_limit_ms(limits->agent) ? CUTOFF_SILENCE : CUTOFF_NONE;
}

void
ending_set(Call *call, const Limits *limits, Call__End end, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    call->end = end;
    pb_setf(&call->reason, "%s %s", limits->agent->name, what);
}

void
ending_unavailable(Call *call, const Limits *limits, Wait wait, const char *detail)
{
    g_autofree char *line = text_one_line(detail, LONGEST_COMPLAINT);
    const char *what = wait == WAIT__AGENT_LIMIT ? "has hit a usage limit"
                       : wait == WAIT__AGENT_DOWN
                           ? "is not answering"
                           : "cannot be used until its login or set-up is fixed";

    call->wait = wait;
    ending_set(call, limits, CALL__END__UNAVAILABLE, "%s: %s", what, line);
}

gboolean
ending_explain(Call *call, const Limits *limits, int status, const char *message, gint64 delay_ms,
               gint64 now)
{
    if (!api_error_classify(call, status, message, now))
        return FALSE;
    if (call->end == CALL__END__TOO_LARGE) {
        g_autofree char *line = text_one_line(message, LONGEST_COMPLAINT);

        ending_set(call, limits, call->end, "cannot take in so much: %s", line);
        return TRUE;
    }
    ending_unavailable(call, limits, call->wait, message);
    if (delay_ms > 0 && call->until_at == 0)
        call->until_at = now + delay_ms;
    return TRUE;
}

/* The CLI has given up with an error, or is still retrying after one. */
static void
classify_error(Call *call, const Limits *limits, const Transcript *transcript, gint64 now)
{
    const gint64 delay_ms =
        transcript->ended || transcript->delay_ms >= LONG_DELAY_MS ? transcript->delay_ms : 0;

    if (transcript->refused) {
        ending_unavailable(call, limits, WAIT__AGENT_LIMIT, transcript->error);
        call->until_at = transcript->reset_at;
    } else if (ending_explain(call, limits, transcript->status, transcript->error, delay_ms, now)) {
        return;
    } else if (!transcript->ended) {
        ending_unavailable(call, limits, delay_ms > 0 ? WAIT__AGENT_LIMIT : WAIT__AGENT_DOWN,
                           transcript->error);
        call->until_at = delay_ms > 0 ? now + delay_ms : 0;
    } else {
        ending_set(call, limits, transcript->answered ? CALL__END__FAILED : CALL__END__BROKEN,
                   "failed: %s", transcript->error);
    }
}

static void
classify_clock(Call *call, const Limits *limits, const Transcript *transcript, Cutoff cutoff)
{
    const gboolean silent = cutoff == CUTOFF_SILENCE;
    g_autofree char *limit =
        clock_format_duration(silent ? idle_limit_ms(limits->agent) : limits->timeout_ms);
    g_autofree char *silence = g_strdup_printf("its model said nothing for %s", limit);

    if (limits->agent->preset != NULL && !transcript->in_tool && (silent || !transcript->answered))
        ending_unavailable(call, limits, WAIT__AGENT_DOWN, silence);
    else if (silent)
        ending_set(call, limits, CALL__END__FAILED, "printed nothing for %s", limit);
    else
        ending_set(call, limits, CALL__END__FAILED, "timed out after %s", limit);
}

static void
classify_cutoff(Call *call, const Limits *limits, const Transcript *transcript, Cutoff cutoff)
{
    switch (cutoff) {
    case CUTOFF_OVERAGE:
        ending_unavailable(call, limits, WAIT__AGENT_LIMIT, "more would be paid overage");
        call->until_at = transcript->reset_at;
        /* If the user allows overage, just stop: the next run reserves money before it starts. */
        if (limits->budget->overage && transcript->windows->len > 0)
            ending_set(call, limits, CALL__END__STOPPED, "goes on with paid overage");
        break;
    case CUTOFF_COST:
        ending_set(call, limits, CALL__END__FAILED, "reached the cap of $%.2f for a run",
                   limits->cap_usd);
        break;
    case CUTOFF_STEPS:
        ending_set(call, limits, CALL__END__FAILED, "took more than %u steps",
                   limits->agent->steps);
        break;
    case CUTOFF_ASKED:
        ending_set(call, limits, CALL__END__STOPPED, "was stopped");
        break;
    default:
        classify_clock(call, limits, transcript, cutoff);
    }
}

/*
 * Without the frames of a stack trace or our own list of refused hosts, which would push out the
 * error above them. The report lists those hosts anyway.
 */
static char *
last_words(const Call *call)
{
    g_autoptr(GRegex) noise =
        g_regex_new("^[ \t]+at .*\n?|(?<=.\n)(\nnightshift: \\S+ is not allowed .*\n)+",
                    G_REGEX_MULTILINE, 0, NULL);
    g_autofree char *words = g_regex_replace_literal(noise, call->output, -1, 0, "", 0, NULL);
    const gsize length = strlen(words);
    const char *tail = words + length - MIN(length, LONGEST_COMPLAINT - 1);
    const char *newline = strchr(tail, '\n');

    return g_strdup(tail > words && newline != NULL && newline[1] != '\0' ? newline + 1 : tail);
}

/* It ended before its model had said anything. */
static void
classify_false_start(Call *call, const Limits *limits, gint64 now)
{
    g_autofree char *words = last_words(call);

    if (!ending_explain(call, limits, 0, words, 0, now))
        ending_unavailable(call, limits, WAIT__LOGIN, text_or(words, "it printed nothing"));
}

static void
classify_command(Call *call, const Limits *limits, int status)
{
    /* The shell's own complaint and nothing else: no line of the agent has run. */
    const gboolean never_ran =
        (status == 126 || status == 127) &&
        g_regex_match_simple("\\A(/\\w+)*/?\\b(sh|env): [^\n]*\n?\\z", call->output, 0, 0);

    if (status == 0)
        ending_set(call, limits, CALL__END__FINISHED, "finished");
    else if (status == EX_TEMPFAIL)
        ending_unavailable(call, limits, WAIT__AGENT_DOWN,
                           "it asked to be called later (status 75)");
    else if (status == KILLED_STATUS + SIGKILL)
        ending_set(call, limits, CALL__END__BROKEN, "was killed by signal %d", SIGKILL);
    else if (never_ran)
        ending_unavailable(call, limits, WAIT__LOGIN, call->output);
    else
        ending_set(call, limits, CALL__END__FAILED, "exited with status %d", status);
}

/* A CLI's exit status says little: they exit with 0 after failures. Its final event decides. */
static void
classify_preset(Call *call, const Limits *limits, const Transcript *transcript, int status,
                gint64 now)
{
    const guint steps = transcript->activity->steps;

    if (transcript->ended && steps > 0 && transcript->unstarted == steps)
        ending_unavailable(call, limits, WAIT__LOGIN, "its own sandbox cannot start any command");
    else if (transcript->ended)
        ending_set(call, limits, CALL__END__FINISHED, "finished");
    else if (status > KILLED_STATUS)
        ending_set(call, limits, CALL__END__BROKEN, "was killed by signal %d",
                   status - KILLED_STATUS);
    else if (transcript->answered)
        ending_set(call, limits, CALL__END__FAILED, "exited with status %d before it had finished",
                   status);
    else
        classify_false_start(call, limits, now);
}

void
ending_charge(Call *call, const Limits *limits, const Usage *usage, gboolean overage)
{
    const AgentConfig *agent = limits->agent;
    const gboolean is_real =
        limits->subscription
            ? overage
            : limits->cap_usd > 0 ||
                  (agent->command != NULL && agent->billing == AGENT_CONFIG__BILLING__AUTO);
    gboolean estimated;
    const double usd = budget_cost(limits->budget, agent->price, usage, &estimated);

    call->tokens = usage_tokens(usage);
    call->cost_usd = is_real ? usd : 0;
    call->estimated = is_real && estimated;
    call->notional_usd = !is_real && !estimated && limits->subscription ? usd : 0;
}

static gboolean
cost_is_known(const Call *call, const Limits *limits, const Transcript *transcript)
{
    if (limits->subscription && !transcript->overage)
        return TRUE;
    if (limits->agent->command != NULL)
        return call->end == CALL__END__UNAVAILABLE ||
               (call->end == CALL__END__FINISHED &&
                limits->agent->billing != AGENT_CONFIG__BILLING__PAID);
    /* A refused request costs nothing, but one that was cut off may have been billed. */
    if (!transcript->answered)
        return transcript->ended || call->end == CALL__END__UNAVAILABLE ||
               call->end == CALL__END__STOPPED;
    return call->tokens > 0 || call->cost_usd > 0 ||
           (transcript->has_usage && call->end == CALL__END__UNAVAILABLE);
}

Call *
ending_classify(const Limits *limits, const Transcript *transcript, Cutoff cutoff, int status,
                gint64 now)
{
    g_autofree char *output =
        g_utf8_make_valid(transcript->output->str, (gssize)transcript->output->len);
    g_autofree char *tail = text_tail(output, KEPT_OUTPUT);
    /* If the CLI's final event arrived while we were stopping it, it finished by itself. */
    const gboolean by_itself = cutoff == CUTOFF_NONE || transcript->ended;
    const gboolean by_clock = cutoff == CUTOFF_TIME || cutoff == CUTOFF_SILENCE;
    Call *call = pb_new(call);

    pb_set(&call->output, tail);
    pb_set(&call->words, transcript->words->str);
    if (transcript->error != NULL && (by_itself || by_clock || cutoff == CUTOFF_API_ERROR))
        classify_error(call, limits, transcript, now);
    else if (!by_itself)
        classify_cutoff(call, limits, transcript, cutoff);
    else if (limits->agent->command != NULL)
        classify_command(call, limits, status);
    else
        classify_preset(call, limits, transcript, status, now);

    /*
     * A run that we stop before it reports usage is charged an estimate. One that dies by itself
     * has an unknown cost, and is charged its whole cap.
     */
    const gboolean is_rough =
        (cutoff == CUTOFF_ASKED || cutoff == CUTOFF_API_ERROR) && !transcript->has_usage;

    ending_charge(call, limits, is_rough ? &transcript->rough_usage : &transcript->usage,
                  transcript->overage);
    call->estimated |= is_rough && call->cost_usd > 0;
    call->cost_is_known = cost_is_known(call, limits, transcript);
    FOR_EACH (UsageWindow, window, transcript->windows)
        pb_append(call, windows, pb_copy(window));
    return call;
}
