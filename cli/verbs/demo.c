#include "base/site.h"
#include "briefs/read.h"
#include "night/night.h"
#include "night/progress.h"
#include "process/process.h"
#include "store/tasks.h"
#include "verb.h"

#include <unistd.h>

static const char sample[] = {
#include "demo/sample.sh.inc"
};

static gboolean
enter_sample(Cli *cli, GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("nightshift-demo-XXXXXX", error);
    g_auto(ProcessResult) made = { 0 };

    if (folder == NULL ||
        !process_run(&(ProcessSpec){ .argv = ARGV("sh", "-c", sample), .cwd = folder }, &made,
                     error))
        return FALSE;
    if (made.status != 0)
        return fail(error, ERROR_FAILED, "cannot make the sample repository: %s", made.err);
    if (chdir(folder) != 0 || chdir("repo") != 0)
        return fail_errno(error, "cannot enter %s", folder);
    /* These settings are for the user's own repository, and must not affect the demo. */
    g_clear_pointer(&cli->config_file, g_free);
    g_unsetenv(SITE_STATE_VARIABLE);
    g_unsetenv(SITE_REDIS_VARIABLE);
    g_unsetenv(SITE_BUS_VARIABLE);
    g_unsetenv(SITE_LISTEN_VARIABLE);
    return cli_open(cli, error);
}

static gboolean
went_as_scripted(Cli *cli)
{
    g_autoptr(Txn) txn = txn_begin(cli_store(cli, NULL));

    return tasks_count(txn, TASK__STATE__LANDED) == 3 &&
           tasks_count(txn, TASK__STATE__NEEDS_YOU) == 1;
}

static int
run(Cli *cli, char **arguments G_GNUC_UNUSED, GError **error)
{
    g_autoptr(GPtrArray) briefs = NULL;
    NightPlan plan = { 0 };

    if (!enter_sample(cli, error) || (plan.config = cli_config(cli, error)) == NULL ||
        (plan.briefs = briefs =
             briefs_read((char *[]){ "../briefs", NULL }, plan.config, FALSE, error)) == NULL)
        return EXIT_INCOMPLETE;
    progress_print(cli,
                   "A night on a sample repository. The agent is a script, not a model; all else "
                   "is real.\n"
                   "  multiply  lands at the first attempt\n"
                   "  square    depends on multiply, and waits for it\n"
                   "  subtract  goes red at the gate, and is repaired\n"
                   "  divide    its agent claims success, having changed nothing\n");
    if (!night_work(cli, &plan, error) || (night_report(cli, error), *error != NULL))
        return EXIT_INCOMPLETE;
    progress_print(
        cli, "\nLook around:\n  git -C %s log --first-parent\n  nightshift -C %s show subtract",
        cli->root, cli->root);
    return went_as_scripted(cli) ? EXIT_OK : EXIT_INCOMPLETE;
}

const CliVerb verb_demo = {
    .name = "demo",
    .summary = "Run a whole night on a sample repository, with a scripted agent",
    .example = "demo",
    .group = VERB_SET_UP,
    .needs_no_repository = TRUE,
    .run = run,
};
