/* The command line: options, then one verb. */
#include "base/text.h"
#include "send/task_command.h"
#include "verb.h"

#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static char *
describe_verbs(void)
{
    static const char *const headings[] = { "Work", "Look", "Decide", "Set up" };
    GString *text = g_string_new("Works through coding tasks overnight with your own agents, lands "
                                 "only what it has proved,\nand reports the night from git.");

    for (VerbGroup group = VERB_WORK; group < VERB_HIDDEN; group++) {
        g_string_append_printf(text, "\n\n%s:", headings[group]);
        for (const CliVerb *const *verb = verbs; *verb != NULL; verb++)
            if ((*verb)->group == group)
                g_string_append_printf(text, "\n  %-10s %s", (*verb)->name, (*verb)->summary);
    }
    return g_string_free(text, FALSE);
}

static gboolean
parse(GOptionContext *context, char ***words, GError **error)
{
    g_autoptr(GError) problem = NULL;

    return g_option_context_parse_strv(context, words, &problem) ||
           fail(error, ERROR_INVALID, "%s; see `%s --help`", problem->message, g_get_prgname());
}

static gboolean
parse_general_options(Cli *cli, char ***words, gboolean *out_version, GError **error)
{
    g_autofree char *folder = NULL;
    g_autofree char *config = NULL;
    g_autofree char *summary = describe_verbs();
    g_autoptr(GOptionContext) context = g_option_context_new("VERB [ARGUMENT…]");
    const GOptionEntry options[] = {
        { "directory", 'C', 0, G_OPTION_ARG_FILENAME, &folder, "Work as if started there", "DIR" },
        { "config", 0, 0, G_OPTION_ARG_FILENAME, &config, "Use this for nightshift.yml", "FILE" },
        { "version", 0, 0, G_OPTION_ARG_NONE, out_version, "Print the version", NULL },
        G_OPTION_ENTRY_NULL,
    };

    g_option_context_set_strict_posix(context, TRUE);
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, "`nightshift VERB --help` describes a verb.\n\n"
                                              "Example:\n  nightshift run TODO.md\n");
    g_option_context_add_main_entries(context, options, NULL);
    if (!parse(context, words, error))
        return FALSE;
    if (folder != NULL && chdir(folder) != 0)
        return fail(error, ERROR_INVALID, "cannot enter %s: %s", folder, g_strerror(errno));
    cli->config_file = config != NULL ? g_canonicalize_filename(config, NULL) : NULL;
    return TRUE;
}

static const CliVerb *
find_verb(const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, TRUE);

    if (name == NULL) {
        fail(error, ERROR_INVALID, "which verb? Try `nightshift demo`, or see `nightshift --help`");
        return NULL;
    }
    for (const CliVerb *const *verb = verbs; *verb != NULL; verb++) {
        if (g_str_equal((*verb)->name, name))
            return *verb;
        g_ptr_array_add(names, (gpointer)(*verb)->name);
    }

    const char *meant = text_closest(name, (const char *const *)names->pdata);

    if (meant != NULL)
        fail(error, ERROR_INVALID, "unknown verb '%s'; did you mean '%s'?", name, meant);
    else
        fail(error, ERROR_INVALID, "unknown verb '%s'; see `nightshift --help`", name);
    return NULL;
}

static GStrv
parse_arguments(Cli *cli, const CliVerb *verb, char **words, GError **error)
{
    g_auto(GStrv) arguments = NULL;
    g_auto(GStrv) own_words = g_strdupv(words);
    g_autofree char *name = g_strconcat("nightshift ", verb->name, NULL);
    g_autofree char *example = g_strconcat("Example:\n  nightshift ", verb->example, "\n", NULL);
    g_autoptr(GOptionContext) context = g_option_context_new(verb->arguments);
    const GOptionEntry common[] = {
        { "json", 0, 0, G_OPTION_ARG_NONE, &cli->json, "Print JSON", NULL },
        { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &arguments, NULL, NULL },
        G_OPTION_ENTRY_NULL,
    };

    g_set_prgname(name);
    g_option_context_set_summary(context, verb->summary);
    g_option_context_set_description(context, example);
    if (verb->options != NULL)
        g_option_context_add_main_entries(context, verb->options, NULL);
    g_option_context_add_main_entries(context, common, NULL);
    if (!parse(context, &own_words, error))
        return NULL;

    guint count = arguments != NULL ? g_strv_length(arguments) : 0;

    if (count < verb->min_arguments || count > verb->max_arguments) {
        fail(error, ERROR_INVALID, "usage: %s %s", name, text_or(verb->arguments, ""));
        return NULL;
    }
    return count > 0 ? g_steal_pointer(&arguments) : g_new0(char *, 1);
}

static int
dispatch(char **argv, GError **error)
{
    g_auto(Cli) cli = { 0 };
    g_auto(GStrv) words = g_strdupv(argv);
    gboolean version = FALSE;

    if (!parse_general_options(&cli, &words, &version, error))
        return EXIT_USAGE;
    if (version) {
        output(STYLE_PLAIN, "nightshift " NIGHTSHIFT_VERSION "\n");
        return EXIT_OK;
    }

    const CliVerb *verb = find_verb(words[1], error);
    g_auto(GStrv) arguments = verb != NULL ? parse_arguments(&cli, verb, words + 1, error) : NULL;

    if (arguments == NULL || (!verb->needs_no_repository && !cli_open(&cli, error)))
        return EXIT_USAGE;
    if (verb->run == NULL)
        return task_command_run(&cli, verb->command, arguments[0], NULL, error);
    return verb->run(&cli, arguments, error);
}

/* If descriptor 0, 1 or 2 is closed, a lock or a socket would get it and receive our output. */
static void
fill_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", O_RDWR);
}

int
main(int argc G_GNUC_UNUSED, char **argv)
{
    g_autoptr(GError) error = NULL;

    fill_standard_descriptors();
    setlocale(LC_CTYPE, "C.UTF-8");
    signal(SIGPIPE, SIG_IGN);
    g_set_prgname("nightshift");

    int status = dispatch(argv, &error);

    if (error == NULL && fflush(stdout) != 0 && errno != EPIPE)
        fail_errno(&error, "cannot write the output");
    if (error == NULL)
        return status;
    output_note("%s", error->message);
    return error_is(error, ERROR_INVALID) ? EXIT_USAGE : EXIT_INCOMPLETE;
}
