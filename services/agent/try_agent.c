#include "try_agent.h"

#include "base/clock.h"
#include "base/site.h"
#include "base/text.h"
#include "budget/budget.h"
#include "git/command.h"
#include "git/mirror.h"
#include "job/lane.h"
#include "runner.h"
#include "task/lifecycle.h"

#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <sysexits.h>
#include <unistd.h>

#define TRY_TIMEOUT_MS MINUTE_MS
#define TRY_PROMPT "This is only a test. Change nothing, and reply with the word OK."
#define SHOWN_OUTPUT 600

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
print_result(const AgentConfig *agent, const LaneReport *report, gint64 took_ms)
{
    const Call *call = report->call;

    if (call != NULL && call->end == CALL__END__FINISHED) {
        g_autofree char *took = clock_format_duration(took_ms);

        printf("answered in %s, $%.2f, %s\n", took, call->cost_usd,
               pb_enum_name(agent_config__billing, roster_billing(agent)));
        return 0;
    }
    if (call != NULL && call->end == CALL__END__FAILED && agent->command != NULL) {
        g_autofree char *last_words = text_tail(call->output, SHOWN_OUTPUT);

        printf("on a made-up task, %s\n%s", call->reason, last_words);
        return EX_DATAERR;
    }

    g_autofree char *until = call != NULL && call->until_at > 0
                                 ? clock_format(call->until_at, " (until %a %H:%M)")
                                 : NULL;

    printf("%s%s\n", report->input->reason, until != NULL ? until : "");
    return 1;
}

static Run__Role
role_of(const RolesConfig *roles, const char *agent)
{
    if (text_among(agent, roles->work, roles->n_work))
        return RUN__ROLE__WORK;
    if (g_strcmp0(roles->review, agent) == 0)
        return RUN__ROLE__REVIEW;
    if (g_strcmp0(roles->research, agent) == 0)
        return RUN__ROLE__RESEARCH;
    return g_strcmp0(roles->board, agent) == 0 ? RUN__ROLE__BOARD : RUN__ROLE__TRIAGE;
}

/* The copy that `doctor` has made of a repository, if it could make one. */
static void
attach_copy(LaneOrder *order, const char *repo)
{
    g_autofree char *mirror = mirror_path(repo);
    g_autofree char *tip = gitcmd_read(mirror, ARGV("rev-parse", "HEAD"), NULL);

    if (tip == NULL)
        return;
    order->repo_state = pb_new(repo_state);
    pb_set(&order->repo_state->repo, repo);
    pb_set(&order->repo_state->url, mirror);
    pb_set(&order->start, tip);
}

/* Takes a made-up task through the life cycle, as far as its first attempt or that one's review. */
static void
make_up_task(LaneOrder *order)
{
    static const Input__Kind steps[] = { INPUT__KIND__ADD, INPUT__KIND__READY, INPUT__KIND__START,
                                         INPUT__KIND__WORKED };
    const gsize count = G_N_ELEMENTS(steps) - (order->run->role != RUN__ROLE__REVIEW);
    pb_autofree Input *input = pb_new(input);

    input->brief = pb_new(brief);
    pb_set(&input->brief->id, "doctor");
    pb_set(&input->brief->text, TRY_PROMPT);
    input->attempt = pb_new(attempt);
    pb_set(&input->attempt->onto, order->start);
    pb_set(&input->attempt->commit, order->start);
    order->task = pb_new(task);
    for (gsize i = 0; i < count; i++) {
        input->kind = steps[i];
        lifecycle_step(order->task, input, &(TaskRules){ .attempts = 1, .review = TRUE }, 0, NULL);
    }
    pb_set(&order->run->task, order->task->id);
    pb_set(&order->run->repo, order->repo_state->repo);
    order->run->lease = pb_new(lease);
    pb_set(&order->run->lease->token, order->run->id);
}

/* A command may know only its own role, and may be a file of the repository. */
static LaneReport *
try_once(const Config *config, const AgentConfig *agent)
{
    const AgentConfig__Billing billing = roster_billing(agent);
    pb_autofree LaneOrder *order = pb_new(lane_order);
    Run *run = order->run = pb_new(run);

    pb_setf(&run->id, "trial-%d", getpid());
    run->role = agent->command != NULL ? role_of(config->roles, agent->name) : RUN__ROLE__TRIAGE;
    pb_set(&run->agent, agent->name);
    pb_set(&run->prompt, TRY_PROMPT);
    pb_set(&run->input, "{\"items\": []}");
    run->timeout_ms = TRY_TIMEOUT_MS;
    run->reserved_usd = billing == AGENT_CONFIG__BILLING__PAID ? budget_cap(config->budget) : 0;
    order->config = pb_copy(config);
    order->subscription = billing == AGENT_CONFIG__BILLING__SUBSCRIPTION;
    for (gsize i = 0; agent->command != NULL && i < config->n_repos && order->repo_state == NULL;
         i++)
        attach_copy(order, config->repos[i]->name);
    if (order->repo_state != NULL && run->role != RUN__ROLE__BOARD &&
        run->role != RUN__ROLE__TRIAGE)
        make_up_task(order);
    return lane_job.run(order, NULL);
}

int
try_agent_main(const char *name)
{
    pb_autofree Config *config = read_config();
    const AgentConfig *agent = config != NULL ? config_agent(config, name) : NULL;

    setlocale(LC_CTYPE, "C.UTF-8");
    signal(SIGPIPE, SIG_IGN);
    if (agent == NULL || site_state() == NULL) {
        printf("needs " SITE_STATE_VARIABLE ", and a config with that agent on standard input\n");
        return 2;
    }

    const gint64 start = clock_monotonic();
    pb_autofree LaneReport *report = try_once(config, agent);

    if (report->call != NULL && report->call->end == CALL__END__STOPPED) { /* A renewed login. */
        pb_free(report);
        report = try_once(config, agent);
    }
    return print_result(agent, report, clock_monotonic() - start);
}
