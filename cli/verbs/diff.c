#include "patches/patch_source.h"
#include "verb.h"

#include <stdio.h>
#include <unistd.h>

static char *repo_name;
static gboolean only_stat;

static const GOptionEntry options[] = {
    { "repo", 0, 0, G_OPTION_ARG_FILENAME, &repo_name, "Whose delivered work to print", "NAME" },
    { "stat", 0, 0, G_OPTION_ARG_NONE, &only_stat, "Only which files change, and how much" },
    G_OPTION_ENTRY_NULL,
};

/* A terminal gets text that cannot steer it. Anything else gets the very bytes, for git apply. */
static int
run(Cli *cli, char **arguments, GError **error)
{
    gboolean is_for_reading = !cli->json && isatty(STDOUT_FILENO);
    PatchForm form = only_stat ? PATCH_STAT : is_for_reading ? PATCH_TO_READ : PATCH_TO_APPLY;
    g_auto(PatchSource) source = { 0 };

    if (!patch_source_find(cli, arguments[0], repo_name, &source, error))
        return EXIT_USAGE;

    g_autoptr(GBytes) patch =
        source.to != NULL ? patch_between(source.mirror, source.from, source.to, form, error)
                          : g_bytes_new_static("", 0);

    if (patch == NULL)
        return EXIT_INCOMPLETE;

    gsize size;
    const char *text = g_bytes_get_data(patch, &size);

    if (cli->json)
        output_json(
            json_pack("{soso}", "repo", json_text(source.repo->name), "patch", json_text(text)));
    else if (size == 0)
        output_note("there is no delivered work that the target lacks");
    else if (is_for_reading)
        output(STYLE_PLAIN, "%s", text);
    else if (fwrite(text, 1, size, stdout) != size || fflush(stdout) != 0)
        return fail_errno(error, "cannot write the patch");
    return EXIT_OK;
}

const CliVerb verb_diff = {
    .name = "diff",
    .arguments = "[TASK]",
    .summary = "Print a task's latest attempt, or all delivered work, as a patch",
    .example = "diff parse-dates",
    .group = VERB_LOOK,
    .max_arguments = 1,
    .options = options,
    .run = run,
};
