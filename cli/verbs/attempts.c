/* It reads git alone, so it still works when the store is lost. */
#include "patches/attempts.h"
#include "base/clock.h"
#include "base/list.h"
#include "git/mirror.h"
#include "receipt/history.h"
#include "task/advice.h"
#include "verb.h"

static char *
command_to_submit(const Config *config, const RepoConfig *repo, const KeptAttempt *kept)
{
    g_autofree char *path = mirror_path(repo->name);
    g_autofree char *mirror = advice_quote(path);
    g_autofree char *checkout = advice_quote(repo->path != NULL ? repo->path : ".");
    g_autofree char *name = advice_quote(repo->name);
    g_autofree char *task = advice_quote(kept->task);
    gboolean among_several = config->n_repos > 1;

    return g_strdup_printf("git -C %s fetch %s %s:refs/heads/%s && nightshift submit %s%s%s%s",
                           checkout, mirror, kept->attempt->commit, task,
                           among_several ? "--repo " : "", among_several ? name : "",
                           among_several ? " " : "", task);
}

static void
print_attempt(const Cli *cli, const RepoConfig *repo, const KeptAttempt *kept, json_t *list)
{
    g_autofree char *command = command_to_submit(cli->config, repo, kept);
    g_autofree char *when = clock_format(kept->at, "%Y-%m-%d %H:%M");

    json_array_append_new(list, json_pack("{sososssosIso}", "repo", json_text(repo->name), "task",
                                          json_text(kept->task), "commit", kept->attempt->commit,
                                          "ref", json_text(kept->attempt->ref), "at",
                                          (json_int_t)kept->at, "command", json_text(command)));
    if (cli->json)
        return;
    output(STYLE_BOLD, "%s", kept->task);
    output(STYLE_PLAIN, "  %s  %s\n", when, kept->subject);
    output(STYLE_DIM, "    %s\n", command);
}

static gboolean
list_repo(const Cli *cli, const RepoConfig *repo, json_t *list, GError **error)
{
    g_autoptr(GPtrArray) attempts = attempts_kept(repo->name, error);
    g_autoptr(History) target = attempts != NULL ? history_of_target(repo, error) : NULL;
    g_autoptr(History) deliveries = target != NULL ? history_of_deliveries(repo, error) : NULL;

    if (deliveries == NULL)
        return FALSE;
    FOR_EACH (KeptAttempt, kept, attempts)
        if (history_find(target, kept->task) == NULL &&
            history_find(deliveries, kept->task) == NULL)
            print_attempt(cli, repo, kept, list);
    return TRUE;
}

static int
run(Cli *cli, char **arguments G_GNUC_UNUSED, GError **error)
{
    const Config *config = cli_config(cli, error);
    g_autoptr(json_t) list = json_array();

    if (config == NULL)
        return EXIT_USAGE;
    for (gsize i = 0; i < config->n_repos; i++)
        if (!list_repo(cli, config->repos[i], list, error))
            return EXIT_INCOMPLETE;
    if (cli->json)
        output_json(json_pack("{sO}", "attempts", list));
    else if (json_array_size(list) == 0)
        output(STYLE_PLAIN, "No attempt is kept that has not landed.\n");
    else
        output(STYLE_PLAIN,
               "\nThese may have failed a review: read `nightshift diff TASK` first.\n");
    return EXIT_OK;
}

const CliVerb verb_attempts = {
    .name = "attempts",
    .summary = "List work that is kept but has not landed, with the command that submits it",
    .example = "attempts",
    .group = VERB_LOOK,
    .run = run,
};
