#include "trial.h"

#include "base/clock.h"
#include "base/site.h"
#include "budget/budget.h"
#include "job/lane.h"
#include "runner.h"
#include "task/task.h"

#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define TRIAL_TIMEOUT_MS MINUTE_MS
#define TRIAL_PROMPT "Reply with the word OK."

static Config *
read_config(void)
{
    g_autoptr(GIOChannel) input = g_io_channel_unix_new(STDIN_FILENO);
    g_autofree char *data = NULL;
    gsize size = 0;

    g_io_channel_set_encoding(input, NULL, NULL);
    g_io_channel_read_to_end(input, &data, &size, NULL);
    return pb_unpack(PB_TYPE(config), data, size);
}

static int
tell(const LaneReport *report, AgentConfig__Billing billing, gint64 took_ms)
{
    const Call *call = report->call;

    if (call != NULL && call->end == CALL__END__FINISHED) {
        g_autofree char *took = clock_format_duration(took_ms);

        printf("answered in %s, $%.2f, %s\n", took, call->cost_usd,
               pb_enum_name(agent_config__billing, billing));
        return 0;
    }

    g_autofree char *until = call != NULL && call->until_at > 0
                                 ? clock_format(call->until_at, " (until %a %H:%M)")
                                 : NULL;

    printf("%s%s\n", report->input->reason, until != NULL ? until : "");
    return 1;
}

static LaneReport *
try_once(Config *config, const char *agent, AgentConfig__Billing billing)
{
    LaneOrder order = LANE_ORDER__INIT;
    Run run = RUN__INIT;

    run.id = "trial";
    run.role = RUN__ROLE__TRIAGE;
    run.agent = (char *)agent;
    run.prompt = TRIAL_PROMPT;
    run.timeout_ms = TRIAL_TIMEOUT_MS;
    run.reserved_usd = billing == AGENT_CONFIG__BILLING__PAID ? budget_cap(config->budget) : 0;
    order.run = &run;
    order.config = config;
    order.subscription = billing == AGENT_CONFIG__BILLING__SUBSCRIPTION;
    return lane_job.run(&order, NULL);
}

int
trial_main(const char *agent)
{
    pb_autofree Config *config = read_config();

    setlocale(LC_CTYPE, "C.UTF-8");
    signal(SIGPIPE, SIG_IGN);
    if (config == NULL || config_agent(config, agent) == NULL || site_state() == NULL) {
        printf("needs " SITE_STATE_VARIABLE ", and a config with that agent on standard input\n");
        return 2;
    }

    const AgentConfig__Billing billing = roster_billing(config_agent(config, agent));
    const gint64 start = clock_monotonic();
    pb_autofree LaneReport *report = try_once(config, agent, billing);

    if (report->call != NULL && report->call->end == CALL__END__STOPPED) { /* A renewed login. */
        pb_free(report);
        report = try_once(config, agent, billing);
    }
    return tell(report, billing, clock_monotonic() - start);
}
