#include "base/clock.h"
#include "github/pace.h"
#include "github/verdict.h"

#include <string.h>

#define RUN_IN(suite, name, conclusion)                                                            \
    "{'name': '" name "', 'head_sha': 'new', 'status': 'completed', 'conclusion': '" conclusion    \
    "', 'check_suite': {'id': " #suite "}}"
#define RUN(name, conclusion) RUN_IN(1, name, conclusion)
#define RUNNING(name) "{'name': '" name "', 'head_sha': 'new', 'status': 'queued'}"
#define STATUS(name, state) "{'context': '" name "', 'state': '" state "'}"
#define WORKFLOW(id, workflow, event)                                                              \
    "{'id': " #id ", 'check_suite_id': " #id ", 'workflow_id': " #workflow ", 'event': '" event "'}"
#define LINT RUN("lint", "success") ","

/* `test` and `lint` are required. */
static const struct Case {
    const char *path, *wanted, *runs, *statuses, *workflows;
} cases[] = {
    { "/ci/all-required-succeed", "green", LINT RUN("test", "success") "," RUN("x", "failure") },
    { "/ci/a-status-will-do", "green", RUN("lint", "success"), STATUS("test", "success") },
    { "/ci/nothing-reported", "not_started", "" },
    { "/ci/a-green-subset", "not_started", LINT RUN("label", "success") },
    { "/ci/missing-while-others-run", "pending", LINT RUNNING("build") },
    { "/ci/running", "pending", LINT RUNNING("test") },
    { "/ci/red-needs-no-waiting", "red", RUNNING("lint") "," RUN("test", "failure") },
    { "/ci/timed-out", "red", LINT RUN("test", "timed_out") },
    { "/ci/skipped", "inconclusive", LINT RUN("test", "skipped") },
    { "/ci/neutral", "inconclusive", LINT RUN("test", "neutral") },
    { "/ci/stale", "inconclusive", LINT RUN("test", "stale") },
    { "/ci/cancelled", "inconclusive", LINT RUN("test", "cancelled") },
    { "/ci/unknown-word", "inconclusive", LINT RUN("test", "splendid") },
    { "/ci/skipped-behind-a-failure", "red", LINT RUN("test", "skipped") "," RUN("b", "failure") },
    { "/ci/another-commit", "not_started",
      LINT "{'name': 'test', 'head_sha': 'old', 'status': 'completed', 'conclusion': 'success'}" },
    { "/ci/check-and-status-must-agree", "red", LINT RUN("test", "success"),
      STATUS("test", "error") },
    { "/ci/a-namesake-hides-no-failure", "red",
      LINT RUN_IN(2, "test", "failure") "," RUN_IN(3, "test", "success"), NULL,
      WORKFLOW(2, 10, "push") "," WORKFLOW(3, 11, "push") },
    { "/ci/a-newer-run-replaces-the-older", "green",
      LINT RUN_IN(2, "test", "failure") "," RUN_IN(3, "test", "success"), NULL,
      WORKFLOW(2, 10, "push") "," WORKFLOW(3, 10, "push") },
    { "/ci/a-run-on-another-commit-replaces-nothing", "green", LINT RUN_IN(2, "test", "success"),
      NULL,
      WORKFLOW(2, 10, "push") ", {'id': 3, 'check_suite_id': 3, 'workflow_id': 10, 'event': "
                              "'push', 'head_sha': 'other'}" },
    { "/ci/a-pull-requests-run-tested-a-merge", "not_started", LINT RUN_IN(2, "test", "success"),
      NULL, WORKFLOW(2, 10, "pull_request") },
};

static json_t *
list_of(const char *items)
{
    g_autofree char *text = g_strdelimit(g_strconcat("[", items ? items : "", "]", NULL), "'", '"');
    json_t *list = json_loads(text, 0, NULL);

    g_assert_nonnull(list);
    return list;
}

static void
test_verdict(gconstpointer data)
{
    const struct Case *c = data;
    g_autoptr(json_t) runs = list_of(c->runs), statuses = list_of(c->statuses);
    g_autoptr(json_t) workflows = list_of(c->workflows);
    GithubConfig config = GITHUB_CONFIG__INIT;
    const json_t *failure;

    config.required = (char *[]){ "lint", "test" };
    config.n_required = 2;

    pb_autofree CiVerdict *verdict =
        verdict_on(&config, &(CiFacts){ "new", runs, statuses, workflows }, &failure);

    g_assert_cmpstr(pb_enum_name(ci_verdict__state, verdict->state), ==, c->wanted);
    g_assert_cmpint(failure != NULL, ==, verdict->state == CI_VERDICT__STATE__RED);
}

static void
test_excerpt(void)
{
    g_autofree char *excerpt = verdict_excerpt("2027-01-01T00:00:00.1Z \033[31mboom\r\n"
                                               "2027-01-01T00:00:01.1Z ##[error]exit 1\n"
                                               "2027-01-01T00:00:02.1Z Cleaning up\n");

    g_assert_cmpstr(excerpt, ==, "boom\n##[error]exit 1");
}

static void
test_limits(void)
{
    static const struct {
        int status;
        const char *body, *retry_after, *remaining;
        guint strikes;
        gint64 seconds;
    } limits[] = {
        { 200, "", NULL, "1", 0, 0 },
        { 200, "", NULL, "0", 0, 90 },
        { 403, "Resource not accessible", NULL, "7", 0, 0 },
        { 403, "", NULL, "0", 0, 90 },
        { 429, "", "5", "0", 0, 5 },
        { 403, "You have exceeded a secondary rate limit", NULL, "7", 0, 60 },
        { 429, "", NULL, NULL, 2, 240 },
        { 429, "", "99999999999999999999", NULL, 0, 3660 },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(limits); i++) {
        g_autoptr(GHashTable) headers = g_hash_table_new(g_str_hash, g_str_equal);
        HttpReply reply = { limits[i].status, (char *)limits[i].body, .headers = headers };

        g_hash_table_insert(headers, "retry-after", (char *)limits[i].retry_after);
        g_hash_table_insert(headers, "x-ratelimit-remaining", (char *)limits[i].remaining);
        g_hash_table_insert(headers, "x-ratelimit-reset", "1090");
        g_assert_cmpint(pace_wait_ms(&reply, 1000 * SECOND_MS, limits[i].strikes), ==,
                        limits[i].seconds * SECOND_MS);
    }
}

/* Validation is pure: none of these addresses is contacted. */
static void
test_settings(void)
{
    static const struct {
        const char *repo, *api, *variable, *refusal;
    } settings[] = {
        { "a/b.js", "https://git.example.com/api/v3/", "CI" },
        { "a/b", "http://127.0.0.1:8080", "CI" },
        { "a/b", "http://[::1]:8080", "CI" },
        { "a/b", "http://localhost", "CI" },
        { "a/b", "http://git.example.com", "CI", "https" },
        { "a/b", "http://127.0.0.1.example.com", "CI", "https" },
        { "a/b", "http://localhost@example.com", "CI", "plain URL" },
        { "a/..", "https://example.com", "CI", "OWNER/NAME" },
        { "https://example.com/a/b", "https://example.com", "CI", "OWNER/NAME" },
        { "a/b", "https://example.com", "GITHUB_TOKEN", "sandbox.env" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(settings); i++) {
        Config config = CONFIG__INIT;
        GithubConfig github = GITHUB_CONFIG__INIT;
        SandboxConfig sandbox = SANDBOX_CONFIG__INIT;
        RepoConfig repo = REPO_CONFIG__INIT;
        g_autoptr(GError) error = NULL;

        github.repo = (char *)settings[i].repo;
        github.api = (char *)settings[i].api;
        sandbox.env = (char **)&settings[i].variable;
        sandbox.n_env = config.n_repos = 1;
        config.repos = (RepoConfig *[]){ &repo };
        config.github = &github;
        config.sandbox = &sandbox;
        g_assert_cmpint(github_validate(&config, &error), ==, settings[i].refusal == NULL);
        if (settings[i].refusal != NULL)
            g_assert_nonnull(strstr(error->message, settings[i].refusal));
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], test_verdict);
    g_test_add_func("/ci/excerpt-ends-at-the-error", test_excerpt);
    g_test_add_func("/pace/limits", test_limits);
    g_test_add_func("/config/settings", test_settings);
    return g_test_run();
}
