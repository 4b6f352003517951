/* Writes the short, commented config file of `nightshift init`. Pure. */
#include "config/load.h"

#include "base/pb.h"
#include "base/text.h"

#define COMMENT_COLUMN 30

/* In quotes only where YAML would read it as something else. */
static char *
yaml_text(const char *text)
{
    GString *quoted = g_string_new(text);

    if (!g_regex_match_simple("^(?!(?i:null)$)[\\w./][\\w ./=&+-]*$", text, 0, 0)) {
        g_string_replace(quoted, "'", "''", 0);
        g_string_append_c(g_string_prepend_c(quoted, '\''), '\'');
    }
    return g_string_free(quoted, FALSE);
}

static void
add_line(GString *out, const char *line, const char *comment)
{
    if (comment == NULL)
        g_string_append_printf(out, "%s\n", line);
    else
        g_string_append_printf(out, "%-*s # %s\n", COMMENT_COLUMN, line, comment);
}

static void
add_value(GString *out, const char *key, const char *value, const char *comment)
{
    if (value == NULL)
        return;

    g_autofree char *text = yaml_text(value);
    g_autofree char *line = g_strdup_printf("%s: %s", key, text);

    add_line(out, line, comment);
}

static void
add_checks(GString *out, const RepoConfig *repo)
{
    g_string_append(out, "\n# Nothing lands unless these pass on a clean copy.\n");
    if (repo->n_checks == 0) {
        add_line(out, "# checks:", "none was found, and `merge` and `push` need one");
        add_line(out, "#   tests: make test", NULL);
        return;
    }
    add_line(out, "checks:", NULL);
    for (gsize i = 0; i < repo->n_checks; i++) {
        const CheckConfig *check = repo->checks[i];

        g_string_append_printf(out, "  %s:\n", check->name);
        add_value(out, "    preset", check->preset, "knows each test by name");
        add_value(out, "    runner", check->runner, NULL);
        add_value(out, "    run", check->preset == NULL ? check->run : NULL, NULL);
        if (check->preset == NULL && check->has_format)
            add_value(out, "    format", pb_enum_name(check_config__format, check->format), NULL);
        if (g_strcmp0(check->preset, "ctest") == 0 || g_strcmp0(check->preset, "cargo") == 0)
            add_value(out, "    # cache", g_str_equal(check->preset, "ctest") ? "build" : "target",
                      "faster: starts from the target's build");
    }
}

static void
add_agents(GString *out, const Config *config)
{
    g_string_append(out, "\n# The first agent also reviews, in a fresh context.\n");
    add_line(out, config->n_agents > 0 ? "agents:" : "# agents:",
             config->n_agents > 0 ? NULL : "none was found in PATH");
    for (gsize i = 0; i < config->n_agents; i++)
        g_string_append_printf(out, "  %s: {preset: %s, lanes: %u}\n", config->agents[i]->name,
                               config->agents[i]->preset, config->agents[i]->lanes);
    if (config->n_agents == 0)
        g_string_append(out, "#   claude: {preset: claude, lanes: 2}\n"
                             "#   mine: {command: /path/to/agent}\n");
}

char *
starter_config(const Config *config)
{
    const RepoConfig *repo = config->repos[0];
    const BudgetConfig *budget = config->budget;
    GString *out = g_string_new("# Nightshift's settings. Try them with: nightshift doctor\n");

    add_value(out, "target", repo->target, "the branch that work lands on");
    add_line(out, "mode: merge", "research | diff | branch | merge (never pushes) | push");
    add_value(out, repo->setup != NULL ? "setup" : "# setup", text_or(repo->setup, "make deps"),
              "prepares a working copy");
    add_value(out, repo->n_copy > 0 ? "copy" : "# copy",
              repo->n_copy > 0 ? repo->copy[0] : ".env.test",
              "copied in from your checkout, though git ignores it");
    add_line(out, "# protect: [migrations/**]", "a change here waits for your approval");
    add_line(out, "# may_change_tests: true", "tasks may change what tests expect, unasked");
    add_checks(out, repo);
    add_agents(out, config);
    g_string_append_printf(out,
                           "\n# For paid use: pause within a window of hours, stop within a day.\n"
                           "budget: {run_usd: %.0f, pause_usd: %.0f, stop_usd: %.0f}\n\n",
                           budget->run_usd, budget->pause_usd, budget->stop_usd);
    add_line(out, "# notify: [{ntfy: $NTFY_URL}]", "or command, webhook, slack");
    return g_string_free(out, FALSE);
}
