#include "verb.h"

#include "base/list.h"
#include "base/pb.h"
#include "base/text.h"
#include "config/load.h"

static gboolean only_print;

static void
report(const Cli *cli, const Config *config, const char *path, const char *text,
       GPtrArray *detected)
{
    g_autoptr(GError) missing = NULL;
    g_autoptr(json_t) lines = json_array();

    FOR_EACH (char, line, detected)
        json_array_append_new(lines, json_text(line));
    if (cli->json) {
        output_json(json_pack("{so sO so sb}", "file", json_text(path), "detected", lines, "text",
                              json_text(text), "written", !only_print));
    } else if (only_print) {
        output(STYLE_PLAIN, "%s", text);
    } else {
        output(STYLE_GOOD, "Wrote %s\n", path);
        FOR_EACH (char, line, detected)
            output(STYLE_PLAIN, "  %s\n", line);
        if (config_check_for_work(config, TRUE, &missing))
            output(STYLE_PLAIN, "Next: nightshift doctor\n");
        else
            output(STYLE_WARN, "Still to do: %s\n", missing->message);
    }
}

static int
init(Cli *cli, char **arguments G_GNUC_UNUSED, GError **error)
{
    g_autofree char *path =
        g_canonicalize_filename(text_or(cli->config_file, CONFIG_FILE_NAME), cli->root);
    g_autoptr(GPtrArray) detected = g_ptr_array_new_with_free_func(g_free);
    /* Any existing file is ignored, since `init` is also how a broken config is started afresh. */
    pb_autofree Config *config = config_load(cli->root, "/dev/null", NULL, detected, error);

    if (config == NULL)
        return EXIT_USAGE;

    g_autofree char *text = starter_config(config);

    if (!only_print && g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
        return fail(error, ERROR_INVALID,
                    "%s is there already; `nightshift init --print` shows what is detected now",
                    path);
    if (!only_print && !g_file_set_contents(path, text, -1, error))
        return EXIT_USAGE;
    report(cli, config, path, text, detected);
    return EXIT_OK;
}

static const GOptionEntry options[] = {
    { "print", 0, 0, G_OPTION_ARG_NONE, &only_print, "Print the config, and write nothing", NULL },
    G_OPTION_ENTRY_NULL,
};

const CliVerb verb_init = {
    .name = "init",
    .summary = "Write a short, commented nightshift.yml from what is detected",
    .example = "init",
    .group = VERB_SET_UP,
    .options = options,
    .run = init,
};
