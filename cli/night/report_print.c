#include "night/report_print.h"

#include "base/text.h"
#include "output.h"
#include "task/task.h"

/*
 * The night is judged against the targets that it worked on, whatever branch or file the user has
 * since changed to; but a checkout that has been moved or copied is read where it is now.
 */
static Config *
config_for_report(Cli *cli, const Config *stored)
{
    const Config *files = cli_config(cli, NULL);
    Config *config = pb_copy(stored);

    for (gsize i = 0; files != NULL && i < config->n_repos; i++) {
        RepoConfig *repo = config->repos[i];
        const RepoConfig *now = files->n_repos == 1 && config->n_repos == 1
                                    ? files->repos[0]
                                    : config_repo(files, repo->name);

        if (now != NULL && !text_is_empty(now->path) && !text_is_empty(repo->path))
            pb_set(&repo->path, now->path);
    }
    return config;
}

Report *
report_collect(Cli *cli, ReportRange range, GError **error)
{
    Store *store = NULL;
    pb_autofree Config *config = NULL;

    if (cli_has_state(cli)) {
        if ((store = cli_store(cli, error)) == NULL)
            return NULL;

        g_autoptr(Txn) txn = txn_begin(store);
        const Config *stored = txn_get(txn, config, STORE_CURRENT);

        if (stored != NULL)
            config = config_for_report(cli, stored);
    }
    if (config == NULL)
        config = pb_copy(cli_config(cli, error));
    return config != NULL ? report_gather(store, config, range, error) : NULL;
}

static void
write_piece(gpointer unused G_GNUC_UNUSED, Tone tone, const char *text)
{
    static const Style styles[] = {
        [TONE_PLAIN] = STYLE_PLAIN, [TONE_STRONG] = STYLE_BOLD, [TONE_QUIET] = STYLE_DIM,
        [TONE_GOOD] = STYLE_GOOD,   [TONE_WARN] = STYLE_WARN,   [TONE_BAD] = STYLE_BAD,
    };

    output(styles[tone], "%s", text);
}

void
report_show(const Cli *cli, const Report *report)
{
    if (cli->json)
        output_json(json_from_message(report));
    else
        report_text(report, write_piece, NULL);
}

gboolean
report_print(Cli *cli, GError **error)
{
    pb_autofree Report *report = report_collect(cli, REPORT_THIS_NIGHT, error);

    if (report != NULL)
        report_show(cli, report);
    return report != NULL;
}
