/*
 * A repository's setup, checks and canaries on a clean copy of its target, as the gate runs them.
 */
#include "doctor/doctor.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "check/run.h"
#include "gateway/policy.h"
#include "git/command.h"
#include "git/mirror.h"
#include "git/source.h"
#include "preflight/needs.h"
#include "slot/hosts.h"

#include <string.h>

#define EXCERPT_BYTES 1200
#define REMOTE_TIMEOUT_MS (10 * MINUTE_MS)

typedef struct {
    Doctor *doctor;
    const RepoConfig *repo;
    Slot *slot;
    const char *tip;
} RepoUnderTest;

static char *
subject_of(const RepoUnderTest *tested, const char *kind, const char *name)
{
    gboolean several = tested->doctor->config->n_repos > 1;

    return g_strconcat(kind, *name != '\0' ? " " : "", name, several ? " of " : NULL,
                       tested->repo->name, NULL);
}

/* Without a terminal, as at night: a key that asks for its passphrase must fail here too. */
static gboolean
git_unattended(const char *cwd, const char *const *argv, GError **error)
{
    g_auto(ProcessResult) result = { 0 };
    const ProcessSpec spec = {
        .argv = argv, .cwd = cwd, .group = PROCESS_OWN_SESSION, .timeout_ms = REMOTE_TIMEOUT_MS
    };

    if (!gitcmd_run(&spec, &result, error))
        return FALSE;
    return result.status == 0 || fail(error, ERROR_FAILED, "git %s: %s", argv[0],
                                      result.timed_out ? "no answer" : g_strchomp(result.err));
}

static char *
remote_url(const Upstream *upstream)
{
    g_autofree char *url =
        gitcmd_read(upstream->folder, ARGV("ls-remote", "--get-url", upstream->remote), NULL);

    return g_strdup(text_or(url, upstream->remote));
}

/* Fills a scratch mirror with the target, and returns its tip. */
static char *
copy_target(const RepoConfig *repo, const char *mirror, GError **error)
{
    const gboolean is_remote = source_is_remote(repo);
    g_autoptr(Upstream) upstream = is_remote ? source_upstream(repo, error) : NULL;

    if (is_remote && upstream == NULL)
        return NULL;

    g_autofree char *url = upstream != NULL && repo->path != NULL
                               ? remote_url(upstream)
                               : g_strdup(text_or(repo->path, repo->url));
    const char *branch = upstream != NULL ? upstream->ref + strlen("refs/heads/") : repo->target;

    if (!git_unattended(repo->path,
                        ARGV("clone", "--quiet", "--bare", "--no-local", "--single-branch",
                             "--no-tags", "--branch", branch, "--", url, mirror),
                        error))
        return NULL;
    return gitcmd_read(mirror, ARGV("rev-parse", "HEAD"), error);
}

/* A dry run sends nothing, but it does log in for writing. */
static void
try_push(const RepoUnderTest *tested, const char *mirror)
{
    g_autofree char *subject = subject_of(tested, "push", "");
    g_autoptr(GError) error = NULL;
    g_autoptr(Upstream) upstream = source_upstream(tested->repo, &error);

    if (upstream != NULL)
        git_unattended(text_or(tested->repo->path, mirror),
                       ARGV("push", "--dry-run", "--no-verify", "--", upstream->remote,
                            "HEAD:refs/heads/nightshift/doctor"),
                       &error);
    doctor_report_error(
        tested->doctor, subject, &error, "the remote accepts a dry run",
        "make `git push` work without a prompt: an ssh-agent or a credential helper");
}

static void
report_with_output(const RepoUnderTest *tested, FindingLevel level, const char *subject,
                   const char *summary, const char *output, const char *fix)
{
    g_autofree char *tail = text_tail(output, EXCERPT_BYTES);
    g_autofree char *message = g_strconcat(summary, "\n", tail, NULL);

    doctor_report(tested->doctor, level, subject, message, fix);
}

static void
report_hosts(const RepoUnderTest *tested, const HostVisits *visits)
{
    g_autofree char *subject = subject_of(tested, "network", "");

    if (visits != NULL && visits->n_learned > 0) {
        g_autofree char *hosts = text_join(", ", visits->learned, visits->n_learned);
        g_autofree char *message = g_strconcat("learned ", hosts, NULL);

        doctor_report(tested->doctor, FINDING_OK, subject, message, NULL);
    }
    if (visits != NULL && visits->n_refused > 0) {
        g_autofree char *hosts = text_join(", ", visits->refused, visits->n_refused);
        g_autofree char *message = g_strconcat("the sandbox refused ", hosts, NULL);
        g_autofree char *line = policy_config_line(visits->refused, visits->n_refused);
        g_autofree char *fix = g_strdup_printf(
            "if that is needed, set `%s`%s", line,
            strstr(line, "hosts: [") != NULL ? ", or run `nightshift doctor --learn`" : "");

        doctor_report(tested->doctor, FINDING_WARNING, subject, message, fix);
    }
}

static gboolean
reset(const RepoUnderTest *tested)
{
    g_autofree char *subject = subject_of(tested, "setup", "");
    SandboxResult setup = { 0 };
    GError *error = NULL;

    slot_reset(tested->slot, &(SlotStart){ .commit = tested->tip, .target = tested->tip }, &setup,
               &error);
    if (!doctor_report_error(tested->doctor, subject, &error, NULL, NULL))
        return FALSE;

    pb_autofree HostVisits *visits = slot_take_visits(tested->slot);

    report_hosts(tested, visits);
    if (setup.status != 0)
        report_with_output(tested, FINDING_FAULT, subject, "it fails on a clean copy", setup.tail,
                           "correct `setup`; if it needs files or variables of yours, list them in "
                           "`copy`, `sandbox.read` or `sandbox.env`");
    return setup.status == 0;
}

static CheckResult *
run_check(const RepoUnderTest *tested, CheckConfig *check, gboolean sabotage, const char *subject)
{
    CheckRequest request = CHECK_REQUEST__INIT;
    GError *error = NULL;

    request.check = check;
    request.canary = sabotage;
    request.all_changed = !sabotage;
    doctor_announce(tested->doctor, subject);
    if (!reset(tested))
        return NULL;

    CheckResult *result = check_run(tested->slot, &request, NULL, &error);

    doctor_report_error(tested->doctor, subject, &error, NULL, NULL);
    return result;
}

static const char *
fix_for(const CheckResult *result)
{
    if (result->hosts != NULL && result->hosts->n_refused > 0)
        return "allow what the sandbox refused, or start such a server inside it with `services`";
    if (result->timed_out)
        return "raise the check's `timeout`, or find what it waits for";
    if (result->broken == CHECK_RESULT__BROKEN__CANNOT_RUN)
        return "install the program, or have `setup` do so; one in an unusual place needs its "
               "folder in `sandbox.read`";
    if (check_can_excuse(result))
        return "nothing, if they fail for you too: work lands as long as it adds no failure";
    return "if it passes for you, it needs something that a clean copy in CI would lack too: files "
           "(`setup`, `copy`, `sandbox.read`), variables (`sandbox.env`; CI is set) or a server "
           "(`services`). Else repair it, or list your `checks` without it: until then, only its "
           "repair can land";
}

static void
try_canary(const RepoUnderTest *tested, CheckConfig *check, const CheckResult *intact)
{
    g_autofree char *subject = subject_of(tested, "canary", check->name);
    pb_autofree CheckResult *result = run_check(tested, check, TRUE, subject);
    FindingLevel level = check->canary != NULL ? FINDING_FAULT : FINDING_WARNING;

    if (result == NULL)
        return;
    if (result->broken == CHECK_RESULT__BROKEN__CANARY)
        report_with_output(tested, level, subject, result->summary, result->excerpt,
                           "give the check a `canary`: a command that breaks the code");
    else if (result->hides_failures)
        doctor_report(tested->doctor, level, subject,
                      "the check is unproved: it passes with a failing test",
                      "remove the hook or setting of the test runner that hides failures, and pass "
                      "its exit status on");
    else if (check_noticed(intact, result))
        doctor_report(tested->doctor, FINDING_OK, subject, "the check notices broken code", NULL);
    else
        doctor_report(tested->doctor, level, subject,
                      "the check is unproved: it passes on broken code too",
                      "see that it tests this copy and passes its exit status on (no `|| true`, no "
                      "pipe), or give it a `canary` that breaks what it tests");
}

static void
try_check(const RepoUnderTest *tested, CheckConfig *check)
{
    g_autofree char *subject = subject_of(tested, "check", check->name);
    pb_autofree CheckResult *result = run_check(tested, check, FALSE, subject);

    if (result == NULL)
        return;

    g_autofree char *took = clock_format_duration(result->took_ms);
    g_autofree char *summary = g_strdup_printf("%s, in %s", result->summary, took);

    report_hosts(tested, result->hosts);
    if (result->green)
        doctor_report(tested->doctor, FINDING_OK, subject, summary, NULL);
    else
        report_with_output(tested, check_can_excuse(result) ? FINDING_WARNING : FINDING_FAULT,
                           subject, summary, result->excerpt, fix_for(result));
    if (result->green || check_can_excuse(result))
        try_canary(tested, check, result);
    if (check->future_ms > 0 && !needs_program_of(tested->doctor->config, "faketime", NULL))
        doctor_report(tested->doctor, FINDING_FAULT, subject, "`future` needs faketime",
                      "sudo apt install faketime");
}

static gboolean
try_services(const RepoUnderTest *tested)
{
    g_autofree char *subject = subject_of(tested, "services", "");
    const SandboxSpec spec = { .command = "exit 0", .services_of = tested->repo };
    SandboxResult result;
    GError *error = NULL;

    doctor_announce(tested->doctor, subject);
    slot_run(tested->slot, &spec, &result, &error);
    if (!doctor_report_error(tested->doctor, subject, &error, NULL, NULL))
        return FALSE;

    g_autofree char *took = clock_format_duration(result.waited_ms);
    g_autofree char *summary = result.end == SANDBOX_NO_SERVICE
                                   ? g_strdup_printf("%s did not get ready", result.service)
                                   : g_strdup_printf("ready in %s", took);

    if (result.end == SANDBOX_NO_SERVICE)
        report_with_output(tested, FINDING_FAULT, subject, summary, result.tail,
                           "correct its `run` or `ready`, or raise its `timeout`");
    else
        doctor_report(tested->doctor, FINDING_OK, subject, summary, NULL);
    return result.end != SANDBOX_NO_SERVICE;
}

static void
try_checks(const RepoUnderTest *tested)
{
    const RepoConfig *repo = tested->repo;
    g_autofree char *subject = subject_of(tested, "clean copy", "");
    g_autofree char *made = g_strdup_printf("%s at %.10s%s", repo->target, tested->tip,
                                            repo->setup != NULL ? ", and the setup works" : "");

    doctor_announce(tested->doctor, subject);
    if (!reset(tested))
        return;
    doctor_report(tested->doctor, FINDING_OK, subject, made, NULL);
    if (repo->n_services > 0 && !try_services(tested))
        return;
    for (gsize i = 0; i < repo->n_checks; i++)
        try_check(tested, repo->checks[i]);
}

void
doctor_try_repo(Doctor *doctor, const RepoConfig *repo)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *mirror = mirror_path(repo->name);
    g_autofree char *tip = copy_target(repo, mirror, &error);
    g_autoptr(Slot) slot =
        tip != NULL ? slot_acquire(doctor->config, repo, SLOT_GATE, mirror, &error) : NULL;
    const RepoUnderTest tested = { doctor, repo, slot, tip };
    g_autofree char *subject = subject_of(&tested, "clean copy", "");

    if (slot == NULL) {
        doctor_report(doctor, FINDING_FAULT, subject, error->message,
                      tip == NULL ? "see that git can fetch the target from there without a prompt"
                                  : NULL);
        return;
    }
    if (repo->mode == MODE__PUSH)
        try_push(&tested, mirror);
    try_checks(&tested);
}
