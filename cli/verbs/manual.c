#include "verb.h"

#include "manual/manual.h"

static const struct {
    const char *name;
    char *(*write)(void);
} forms[] = { { "man", manual_page }, { "bash", manual_bash }, { "zsh", manual_zsh } };

static int
print(Cli *cli, char **arguments, GError **error)
{
    for (gsize i = 0; i < G_N_ELEMENTS(forms); i++) {
        if (!g_str_equal(forms[i].name, arguments[0]))
            continue;

        g_autofree char *text = forms[i].write();

        if (cli->json)
            output_json(json_pack("{so}", "text", json_text(text)));
        else
            output(STYLE_PLAIN, "%s", text);
        return EXIT_OK;
    }
    return fail(error, ERROR_INVALID, "'%s' is not one of man, bash and zsh", arguments[0]);
}

const CliVerb verb_manual = {
    .name = "manual",
    .arguments = "man|bash|zsh",
    .summary = "Print the man page, or a shell's completion",
    .example = "manual man | man -l -",
    .group = VERB_SET_UP,
    .min_arguments = 1,
    .max_arguments = 1,
    .needs_no_repository = TRUE,
    .run = print,
};
