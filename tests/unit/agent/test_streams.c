/* From what a CLI prints to how its call ended. Lines have only the keys that we read. */
#include "base/clock.h"
#include "base/pb.h"
#include "job/ending.h"
#include "streams/api_error.h"

#include <string.h>

#define NOW (G_GINT64_CONSTANT(1800000000) * SECOND_MS) /* 2027-01-15 08:00 UTC */

#define CLAUDE_CALL                                                                                \
    "{'type':'assistant','message':{'content':[{'type':'tool_use','name':'Bash',"                  \
    "'input':{'command':'make'}}]}}\n"
#define CLAUDE_RETURN(text)                                                                        \
    "{'type':'user','message':{'content':[{'type':'tool_result','is_error':true,'content':'" text  \
    "'}]}}\n"
#define CLAUDE_DONE "{'is_error':false,'result':'Done','total_cost_usd':0.25,'type':'result'}\n"
#define CLAUDE_SAYS(id)                                                                            \
    "{'type':'assistant','message':{'id':'" id "','content':[{'type':'text','text':'Well'}],"      \
    "'usage':{'input_tokens':1000000,'cache_read_input_tokens':2000000}}}\n"
#define CLAUDE_401 "{'type':'system','subtype':'api_retry','error_status':401,'error':'no'}\n"
#define CODEX_CALL "{'type':'item.started','item':{'type':'command_execution','status':'x'}}\n"
#define CODEX_FAILS(text) "{'type':'turn.failed','error':{'message':'" text "'}}\n"
#define OPENCODE_STEP(reason, cost)                                                                \
    "{'type':'text','part':{'text':'Done'}}\n{'type':'step_finish','part':{'reason':'" reason      \
    "','cost':" #cost ",'tokens':{'input':10}}}\n"
#define PI_END(rest) "{'type':'message_end','message':{'role':'assistant'," rest "}}\n"
#define FOUR(text) text text text text

#define FINISHED .end = CALL__END__FINISHED, .words = "Done"
#define WAITS(why) .end = CALL__END__UNAVAILABLE, .wait = WAIT__##why
#define STOPPED .cutoff = CUTOFF_ASKED, .end = CALL__END__STOPPED
#define UNKNOWN (-1)

static const struct Case {
    const char *path, *preset, *output;
    int status;
    Timers timers;
    gboolean subscription;

    Cutoff cutoff;
    Call__End end;
    Wait wait;
    gint64 waits_ms;
    const char *words, *reason_ends;
    double usd;
} cases[] = {
    { "claude/finishes", "claude", "warning\n{}\n" CLAUDE_CALL CLAUDE_DONE, FINISHED, .usd = 0.25 },
    { "claude/stopped-is-charged-each-request-once", "claude",
      CLAUDE_SAYS("a") CLAUDE_SAYS("a") CLAUDE_SAYS("b"), STOPPED, .usd = 6.00003 },
    { "claude/a-refusal-does-not-cost-the-cap", "claude", CLAUDE_SAYS("a") CLAUDE_401 CLAUDE_401,
      .cutoff = CUTOFF_API_ERROR, WAITS(LOGIN), .usd = 3.00001 },
    { "claude/killed-keeps-its-cap", "claude", CLAUDE_SAYS("a"), 137, .end = CALL__END__BROKEN,
      .usd = UNKNOWN },
    { "codex/stopped-before-an-answer", "codex", "", STOPPED },
    { "codex/stopped-without-a-figure", "codex", CODEX_CALL, STOPPED, .usd = UNKNOWN },
    { "claude/lingers", "claude", CLAUDE_DONE, .timers = { .ended_ms = 10000 },
      .cutoff = CUTOFF_LINGERING, FINISHED, .usd = 0.25 },
    { "claude/a-subscription-is-not-charged", "claude", CLAUDE_DONE, .subscription = TRUE,
      FINISHED },
    { "claude/half-a-surrogate-pair", "claude",
      "{'type':'result','is_error':false,'result':'Done','total_cost_usd':1,'x':'\\ud83d'}",
      FINISHED, .usd = 1 },
    { "claude/limit", "claude",
      "{'type':'rate_limit_event','rate_limit_info':{'status':'rejected','resetsAt':1800007200}}\n"
      "{'type':'result','subtype':'success','is_error':true,'result':'New wording'}",
      1, WAITS(AGENT_LIMIT), .waits_ms = 2 * HOUR_MS },
    { "claude/overage-is-opt-in", "claude",
      "{'type':'rate_limit_event','rate_limit_info':{'isUsingOverage':true,'resetsAt':1800003600}}"
      "\n",
      .subscription = TRUE, .cutoff = CUTOFF_OVERAGE, WAITS(AGENT_LIMIT), .waits_ms = HOUR_MS },
    { "claude/a-bad-key-is-not-retried-for-minutes", "claude", CLAUDE_401 CLAUDE_401,
      .cutoff = CUTOFF_API_ERROR, WAITS(LOGIN) },
    { "claude/one-refusal-may-pass", "claude", CLAUDE_401 CLAUDE_DONE, FINISHED, .usd = 0.25 },
    { "claude/no-credit", "claude",
      "{'type':'result','is_error':true,'api_error_status':400,'result':'Credit balance is too "
      "low'}",
      1, WAITS(LOGIN) },
    { "claude/past-its-cap", "claude",
      CLAUDE_CALL "{'type':'result','is_error':true,'errors':['Reached maximum budget ($5)'],"
                  "'total_cost_usd':5.1}",
      1, .end = CALL__END__FAILED, .usd = 5.1 },
    { "claude/killed-without-a-figure", "claude", CLAUDE_CALL, 137, .end = CALL__END__BROKEN,
      .usd = UNKNOWN },
    { "claude/a-bad-flag", "claude", "error: unknown option\n", 1, WAITS(LOGIN) },
    { "qwen/a-crash-is-told-by-its-error", "qwen",
      "SyntaxError: no export named openAsBlob\n" FOUR(FOUR("    at run (file:///cli.js:429:7)\n")),
      1, WAITS(LOGIN), .reason_ends = "is fixed: SyntaxError: no export named openAsBlob" },
    { "claude/a-silent-model-is-an-outage", "claude", "", .timers = { .silent_ms = HOUR_MS },
      .cutoff = CUTOFF_SILENCE, WAITS(AGENT_DOWN) },
    { "claude/a-silent-tool-is-the-tasks", "claude", CLAUDE_CALL,
      .timers = { .silent_ms = HOUR_MS }, .cutoff = CUTOFF_SILENCE, .end = CALL__END__FAILED,
      .usd = UNKNOWN },
    { "claude/too-many-steps", "claude", FOUR(CLAUDE_CALL), .cutoff = CUTOFF_STEPS,
      .end = CALL__END__FAILED, .usd = UNKNOWN },
    { "claude/polling-is-no-step", "claude",
      FOUR(CLAUDE_CALL CLAUDE_RETURN("Exit code 75")) CLAUDE_DONE, FINISHED, .usd = 0.25 },
    { "claude/a-tools-errors-are-not-the-servers", "claude",
      CLAUDE_CALL CLAUDE_RETURN("429 rate limit") CLAUDE_DONE, FINISHED, .usd = 0.25 },
    { "codex/unpriced-tokens-are-not-free", "codex",
      "{'type':'error','message':'Reconnecting'}\n"
      "{'type':'item.completed','item':{'type':'agent_message','text':'Done'}}\n"
      "{'type':'turn.completed','usage':{'input_tokens':1000000,'cached_input_tokens':900000}}",
      FINISHED, .usd = 1 },
    { "codex/limit-in-mid-run", "codex",
      CODEX_CALL CODEX_FAILS("You’ve hit your usage limit, try again at 9:29 AM."), 1,
      WAITS(AGENT_LIMIT), .waits_ms = 90 * MINUTE_MS, .usd = UNKNOWN },
    { "codex/down", "codex", CODEX_FAILS("Connection failed"), 1, WAITS(AGENT_DOWN) },
    { "codex/an-unknown-error-is-nobodys", "codex", CODEX_FAILS("Odd"), 1,
      .end = CALL__END__BROKEN },
    { "codex/its-sandbox-is-broken", "codex",
      CODEX_CALL
      "{'type':'item.completed','item':{'status':'failed','aggregated_output':'bwrap: no'}}\n"
      "{'type':'turn.completed','usage':{'input_tokens':1000000}}",
      WAITS(LOGIN), .usd = 1 },
    { "opencode/steps-add-up", "opencode", OPENCODE_STEP("tool-calls", 1) OPENCODE_STEP("stop", 2),
      FINISHED, .usd = 3 },
    { "opencode/exit-0-is-no-success", "opencode", OPENCODE_STEP("tool-calls", 1),
      .end = CALL__END__FAILED, .usd = 1 },
    { "opencode/is-stopped-at-the-cap", "opencode", OPENCODE_STEP("tool-calls", 6),
      .cutoff = CUTOFF_COST, .end = CALL__END__FAILED, .usd = 6 },
    { "opencode/its-endless-loop-is-cut", "opencode", FOUR(FOUR(OPENCODE_STEP("unknown", 0.125))),
      .cutoff = CUTOFF_API_ERROR, WAITS(AGENT_DOWN), .usd = 2 },
    { "opencode/retry-after", "opencode",
      "{'type':'error','error':{'data':{'statusCode':429,'responseHeaders':{'retry-after':'60'}}}}",
      1, WAITS(AGENT_LIMIT), .waits_ms = MINUTE_MS },
    { "qwen/an-error-dressed-as-success", "qwen",
      "{'type':'result','is_error':false,'result':'[API Error: 401 No]'}", WAITS(LOGIN) },
    { "qwen/a-long-back-off-frees-the-lane", "qwen",
      "{'type':'system','subtype':'retry','data':{'delayMs':120000}}\n", .cutoff = CUTOFF_API_ERROR,
      WAITS(AGENT_LIMIT), .waits_ms = 2 * MINUTE_MS },
    { "qwen/too-large", "qwen",
      "{'type':'result','is_error':true,'error':{'message':'Context is too large: 429000'}}", 1,
      .end = CALL__END__TOO_LARGE },
    { "gemini/deltas-are-joined", "gemini",
      "{'type':'message','role':'assistant','content':'Do','delta':true}\n"
      "{'type':'message','role':'assistant','content':'ne','delta':true}\n"
      "{'type':'result','status':'success','stats':{'output_tokens':2000000}}",
      FINISHED, .usd = 2 },
    { "gemini/advice-about-logins-is-no-bad-login", "gemini",
      "{'type':'result','error':{'message':'Rate limit exceeded. Use another auth method'}}", 173,
      WAITS(AGENT_LIMIT) },
    { "pi/exit-0-on-an-outage", "pi",
      PI_END("'stopReason':'error','errorMessage':'Connection error.'"), WAITS(AGENT_DOWN) },
    { "pi/a-retry-that-succeeds", "pi",
      PI_END("'stopReason':'error','errorMessage':'500 No'") "{'type':'auto_retry_start'}\n" PI_END(
          "'stopReason':'stop','content':[{'type':'text','text':'Done'}],'usage':{'cost':{'total':"
          "1}}"),
      FINISHED, .usd = 1 },
    { "command/its-output-is-never-an-outage", NULL, "429 rate limit\n", 1,
      .end = CALL__END__FAILED, .usd = UNKNOWN },
    { "command/may-be-silent", NULL, "Done", .timers = { .silent_ms = HOUR_MS }, FINISHED },
    { "command/75-is-later", NULL, "", 75, WAITS(AGENT_DOWN) },
    { "command/killed-is-not-its-failure", NULL, "", 137, .end = CALL__END__BROKEN,
      .usd = UNKNOWN },
    { "command/is-missing", NULL, "sh: 1: /opt/agent: not found\n", 127, WAITS(LOGIN) },
    { "command/lacks-a-tool", NULL, "/opt/agent.sh: 9: jq: not found\n", 127,
      .end = CALL__END__FAILED, .usd = UNKNOWN },
};

/* In pieces of three bytes, as a pipe may give them. */
static void
feed(Transcript *transcript, const char *output)
{
    g_autofree char *json = g_strdelimit(g_strdup(output), "'", '"');

    for (gsize at = 0, size = strlen(json); at < size; at += 3)
        transcript_read(transcript, json + at, MIN(3, size - at));
    transcript_finish(transcript);
}

static void
test_ending(gconstpointer data)
{
    const struct Case *c = data;
    const BudgetConfig budget = BUDGET_CONFIG__INIT;
    AgentConfig agent = AGENT_CONFIG__INIT;
    const Limits limits = { &agent, &budget, DAY_MS, c->subscription ? 0 : 5, c->subscription };
    g_autoptr(Transcript) transcript = transcript_new(dialect_of(c->preset), NULL, NULL);

    agent.name = "it";
    agent.steps = 3;
    agent.preset = (char *)c->preset;
    agent.command = c->preset == NULL ? "/opt/agent" : NULL;
    feed(transcript, c->output);
    g_assert_cmpint(ending_cutoff(&limits, transcript, &c->timers), ==,
                    c->cutoff == CUTOFF_ASKED ? CUTOFF_NONE : c->cutoff);

    pb_autofree Call *call = ending_classify(&limits, transcript, c->cutoff, c->status, NOW);

    g_assert_cmpstr(pb_enum_name(call__end, call->end), ==, pb_enum_name(call__end, c->end));
    g_assert_cmpint(call->wait, ==, c->wait);
    g_assert_cmpint(call->until_at, ==, c->waits_ms > 0 ? NOW + c->waits_ms : 0);
    g_assert_cmpfloat_with_epsilon(call->cost_is_known ? call->cost_usd : UNKNOWN, c->usd, 1e-9);
    if (c->words != NULL)
        g_assert_cmpstr(call->words, ==, c->words);
    if (c->reason_ends != NULL)
        g_assert_true(g_str_has_suffix(call->reason, c->reason_ends));
}

static void
test_stated_resets(void)
{
    g_assert_cmpint(api_error_stated_reset("try again in 5 days 22 hours 11 minutes.", NOW) - NOW,
                    ==, 5 * DAY_MS + 22 * HOUR_MS + 11 * MINUTE_MS);
    g_assert_cmpint(api_error_stated_reset("Try again at Jan 17th, 2027 12:59 PM.", NOW) - NOW, ==,
                    2 * DAY_MS + 5 * HOUR_MS);
    g_assert_cmpint(api_error_stated_reset("try again at 12:30 AM", NOW), ==, 0);
    g_assert_cmpint(api_error_stated_reset("try again at Foo 99th, 2027 1:00 PM", NOW), ==, 0);
}

static void
test_a_rut_is_counted_and_waiting_is_not(void)
{
    g_autoptr(Transcript) transcript = transcript_new(dialect_claude, NULL, NULL);

    feed(transcript, FOUR(CLAUDE_CALL CLAUDE_RETURN("Exit code 2")));
    g_assert_cmpuint(transcript->activity->same_calls, ==, 4);
    g_assert_cmpuint(transcript->activity->same_failures, ==, 4);
    feed(transcript, FOUR(CLAUDE_CALL CLAUDE_RETURN("Exit code 75")));
    g_assert_cmpuint(transcript->activity->same_failures, ==, 0);
    g_assert_nonnull(strstr(transcript->activity->waiting_for, "make"));
    g_assert_cmpint(status_in_output("Output: Exit Code: 1\nExit Code: 75\nSignal: (none)"), ==,
                    75);
    g_assert_cmpint(status_in_output("Queued\n\nCommand exited with code 75"), ==, 75);
    g_assert_cmpint(status_in_output("The manual says Exit code 75"), ==, 0);
}

static void
test_a_scripts_last_line_is_what_it_is_doing(void)
{
    g_autoptr(Transcript) transcript = transcript_new(NULL, NULL, NULL);

    feed(transcript, "Fetching\n10%\r\033[1m20%\r\n\n");

    g_autofree char *line = transcript_last_line(transcript);

    g_assert_cmpstr(line, ==, "20%");
}

static void
test_an_endless_line_is_not_held(void)
{
    g_autoptr(Transcript) transcript = transcript_new(dialect_claude, NULL, NULL);
    g_autofree char *megabyte = g_strnfill(1 << 20, '{');

    for (int i = 0; i < 64; i++)
        transcript_read(transcript, megabyte, 1 << 20);
    g_assert_cmpuint(transcript->line->allocated_len, <=, 16 << 20);
    feed(transcript, "\n" CLAUDE_DONE);
    g_assert_true(transcript->ended);
}

int
main(int argc, char **argv)
{
    g_setenv("TZ", "UTC", TRUE);
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/streams/", cases[i].path, NULL);

        g_test_add_data_func(path, &cases[i], test_ending);
    }
    g_test_add_func("/streams/stated-resets", test_stated_resets);
    g_test_add_func("/streams/a-rut-is-counted", test_a_rut_is_counted_and_waiting_is_not);
    g_test_add_func("/streams/an-endless-line-is-not-held", test_an_endless_line_is_not_held);
    g_test_add_func("/streams/a-scripts-last-line", test_a_scripts_last_line_is_what_it_is_doing);
    return g_test_run();
}
