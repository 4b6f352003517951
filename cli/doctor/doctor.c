#include "doctor/doctor.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/pb.h"
#include "base/site.h"
#include "base/text.h"
#include "config/load.h"
#include "github/github.h"
#include "notify/channel.h"
#include "output.h"
#include "preflight/needs.h"
#include "process/process.h"
#include "sandbox/sandbox.h"

#include <stdio.h>
#include <sysexits.h>
#include <unistd.h>

#define AGENT_TIMEOUT_MS (3 * MINUTE_MS)
#define INDENT "\n        "

static const struct {
    const char *name, *mark;
    Style style;
} levels[] = {
    [FINDING_OK] = { "ok", "ok", STYLE_GOOD },
    [FINDING_WARNING] = { "warning", "warn", STYLE_WARN },
    [FINDING_FAULT] = { "fault", "FAIL", STYLE_BAD },
};

void
doctor_report(Doctor *doctor, FindingLevel level, const char *subject, const char *message,
              const char *fix)
{
    doctor->warnings += level == FINDING_WARNING;
    doctor->faults += level == FINDING_FAULT;
    if (doctor->findings != NULL) {
        json_array_append_new(doctor->findings,
                              json_pack("{so ss so so}", "subject", json_text(subject), "level",
                                        levels[level].name, "message", json_text(message), "fix",
                                        json_text(fix)));
        return;
    }

    g_autofree char *trimmed = g_strchomp(text_printable(message));
    g_autoptr(GString) text = g_string_new(trimmed);

    if (fix != NULL)
        g_string_append_printf(text, "\nFix: %s", fix);
    g_string_replace(text, "\n", INDENT, 0);
    output(levels[level].style, "%-6s", levels[level].mark);
    output(STYLE_BOLD, "%s", subject);
    output(STYLE_PLAIN, ": %s\n", text->str);
    fflush(stdout);
}

gboolean
doctor_report_error(Doctor *doctor, const char *subject, GError **error, const char *fine,
                    const char *fix)
{
    gboolean passed = *error == NULL;

    if (!passed)
        doctor_report(doctor, FINDING_FAULT, subject, (*error)->message, fix);
    else if (fine != NULL)
        doctor_report(doctor, FINDING_OK, subject, fine, NULL);
    g_clear_error(error);
    return passed;
}

void
doctor_announce(const Doctor *doctor, const char *subject)
{
    if (doctor->findings == NULL && isatty(STDOUT_FILENO)) {
        output(STYLE_DIM, "      trying %s...\n", subject);
        fflush(stdout);
    }
}

static void
try_programs(Doctor *doctor)
{
    g_auto(ProcessResult) redis = { 0 };
    GError *error = NULL;

    needs_git(&error);
    doctor_report_error(doctor, "git", &error, "new enough", NULL);
    if (process_run(&(ProcessSpec){ .argv = ARGV("redis-server", "--version") }, &redis, NULL) &&
        redis.status == 0)
        doctor_report(doctor, FINDING_OK, "redis", "redis-server starts", NULL);
    else
        doctor_report(doctor, FINDING_FAULT, "redis", "redis-server does not start",
                      "sudo apt install redis-server");
}

gboolean
doctor_try_machine(Doctor *doctor)
{
    const SandboxConfig *sandbox = doctor->config->sandbox;
    GError *error = NULL;
    guint64 room;

    config_check_for_work(doctor->config, TRUE, &error);
    doctor_report_error(doctor, "config", &error, "complete", NULL);
    try_programs(doctor);
    needs_disk(doctor->config, &room, &error);

    g_autofree char *size = g_format_size(room);
    g_autofree char *free = g_strconcat(size, " free", NULL);

    doctor_report_error(doctor, "disk", &error, free, NULL);
    if (sandbox->backend == SANDBOX_CONFIG__BACKEND__NONE) {
        doctor_report(doctor, FINDING_WARNING, "sandbox", "none: agents can do whatever you can",
                      "remove `backend: none`");
        return TRUE;
    }
    sandbox_probe(doctor->config, &error);
    return doctor_report_error(doctor, "sandbox", &error, "starts", NULL);
}

static const char *
fix_for(const AgentConfig *agent)
{
    if (agent->command != NULL)
        return "if it works for you, it needs what the sandbox hides: commit its script, and list "
               "your files and variables in `sandbox.read` and `sandbox.env`";
    return agent->url != NULL
               ? "see that its server is up, and check `url`, `model` and its key"
               : "start the agent yourself, and see that it is logged in and answers";
}

/* Only the agent service calls models, so it is asked to. */
static void
try_agent(Doctor *doctor, const AgentConfig *agent, const char *subject)
{
    g_autofree char *program = site_program("agent");
    g_autoptr(GBytes) config = pb_pack(doctor->config);
    g_auto(ProcessResult) result = { 0 };
    GError *error = NULL;
    const ProcessSpec spec = {
        .argv = ARGV(program, "--try", agent->name),
        .input = g_bytes_get_data(config, NULL),
        .input_size = (gssize)g_bytes_get_size(config),
        .timeout_ms = AGENT_TIMEOUT_MS,
    };

    doctor_announce(doctor, subject);
    if (!process_run(&spec, &result, &error))
        doctor_report_error(doctor, subject, &error, NULL, NULL);
    else if (result.timed_out)
        doctor_report(doctor, FINDING_FAULT, subject, "no answer in 3 minutes",
                      "start the agent yourself, and see what it waits for");
    else if (result.status == 0)
        doctor_report(doctor, FINDING_OK, subject, g_strchomp(result.out), NULL);
    else /* A command that has started may only have refused a task that it does not know. */
        doctor_report(doctor, result.status == EX_DATAERR ? FINDING_WARNING : FINDING_FAULT,
                      subject, text_or(result.out, result.err), fix_for(agent));
}

void
doctor_try_agents(Doctor *doctor)
{
    const Config *config = doctor->config;
    GError *error = NULL;

    for (gsize i = 0; i < config->n_agents; i++) {
        const AgentConfig *agent = config->agents[i];
        g_autofree char *subject = g_strconcat("agent ", agent->name, NULL);
        g_autofree char *roles = needs_roles_of(config->roles, agent->name);

        if (roles == NULL)
            doctor_report(doctor, FINDING_WARNING, subject, "has no role, so it will not be used",
                          "give it one under `roles`");
        else if (!needs_agent_installed(config, agent, &error))
            doctor_report_error(doctor, subject, &error, NULL, NULL);
        else
            try_agent(doctor, agent, subject);
    }
}

static void
try_probe(Doctor *doctor, const ProbeConfig *probe)
{
    g_autofree char *subject = g_strconcat("probe ", probe->name, NULL);
    g_auto(ProcessResult) result = { 0 };
    GError *error = NULL;
    const ProcessSpec spec = {
        .argv = ARGV("sh", "-c", probe->run),
        .cwd = probe->cwd,
        .group = PROCESS_OWN_SESSION,
        .timeout_ms = probe->timeout_ms,
    };

    if (process_run(&spec, &result, &error) && result.status != 0) {
        g_autofree char *said = text_one_line(text_or(result.err, result.out), 200);

        fail(&error, ERROR_FAILED, "exits with %d, and would raise an alert at once: %s",
             result.status, said);
    }
    doctor_report_error(doctor, subject, &error, "passes", NULL);
}

static void
try_github(Doctor *doctor, const GithubConfig *settings)
{
    GError *error = NULL;
    g_autoptr(Github) github = github_new(settings, &error);
    g_autoptr(GPtrArray) issues = github != NULL ? github_labelled_issues(github, &error) : NULL;
    g_autofree char *found =
        g_strdup_printf("%s answers; open issues labelled %s: %u", settings->repo, settings->label,
                        issues != NULL ? issues->len : 0);

    doctor_report_error(doctor, "github", &error, found,
                        "check `github.repo`, and export a " GITHUB_TOKEN_VARIABLE
                        " that can write its issues");
}

void
doctor_try_integrations(Doctor *doctor)
{
    const Config *config = doctor->config;
    GError *error = NULL;

    for (gsize i = 0; i < config->n_notify; i++) {
        g_autofree char *name = channel_name(config, i);
        g_autofree char *subject = g_strconcat("notify ", name, NULL);

        channel_send(config->notify[i], "doctor", "test", "This is a test from nightshift doctor.",
                     &error);
        doctor_report_error(doctor, subject, &error, "a test was sent; see that it arrived",
                            "correct this entry of `notify`, or export the variable that it names");
    }
    for (gsize i = 0; i < config->heartbeat->n_probes; i++)
        try_probe(doctor, config->heartbeat->probes[i]);
    if (config->github != NULL)
        try_github(doctor, config->github);
}
