/*
 * Loading has three steps, which share a ConfigLoader (loader.h). First parse.c turns the YAML into
 * a Config, and values.c checks it, without looking at the machine. Then repos.c resolves each
 * repository, and fills in the setup and checks that the file leaves out. Last, agents.c
 * finds the agents and gives them roles.
 *
 * The YAML tree is kept until the end, so that every error can name its line. Loading writes
 * nothing; saved.c does, once a config is sent to the board.
 */
#include "config/loader.h"

#include "base/pb.h"
#include "base/text.h"
#include "userfile.h"

/* Refuses a near miss of the file's name. Ignoring it would silently drop the user's limits. */
static gboolean
check_no_misnamed_file(const char *root, GError **error)
{
    static const char *const names[] = { "nightshift.yaml", ".nightshift.yml", ".nightshift.yaml",
                                         "Nightshift.yml", "nightshift.yml.txt" };

    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(root, names[i], NULL);

        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return fail(error, ERROR_INVALID, "%s is not read; rename it to " CONFIG_FILE_NAME,
                        path);
    }
    return TRUE;
}

static char *
read_file(const char *root, const char *path, gboolean optional, gsize *out_size, GError **error)
{
    if (!optional || g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
        return userfile_read(path, DOCUMENT_MOST_BYTES, out_size, error);
    *out_size = 0;
    return check_no_misnamed_file(root, error) ? g_strdup("") : NULL;
}

Config *
config_load(const char *root, const char *file, const Config *in_force, GPtrArray *detected,
            GError **error)
{
    g_autofree char *path = g_canonicalize_filename(text_or(file, CONFIG_FILE_NAME), root);
    g_autofree char *folder = g_path_get_dirname(path);
    g_auto(ConfigLoader) loader = {
        .root = root, .file = path, .folder = folder, .in_force = in_force, .detected = detected
    };
    gsize size;
    g_autofree char *text = read_file(root, path, file == NULL, &size, error);

    if (text == NULL ||
        !config_parse(&loader, text_or(file, CONFIG_FILE_NAME), text, size, error) ||
        !config_resolve_repos(&loader, error) || !config_resolve_agents(&loader, error))
        return NULL;
    return g_steal_pointer(&loader.config);
}

gboolean
config_check_for_work(const Config *config, gboolean needs_agent, GError **error)
{
    for (gsize i = 0; i < config->n_repos; i++) {
        const RepoConfig *repo = config->repos[i];

        if (repo->n_checks == 0 && (repo->mode == MODE__MERGE || repo->mode == MODE__PUSH))
            return fail(error, ERROR_INVALID,
                        "found no test command for %s, and mode %s lands only what a check has "
                        "passed. In " CONFIG_FILE_NAME " (nightshift init writes one), add\n"
                        "    checks: {tests: make test}\n"
                        "or, for work that is reviewed, not tested, on a branch of its own\n"
                        "    mode: branch",
                        repo->name, pb_enum_name(mode, repo->mode));
    }
    if (!needs_agent || config->roles->n_work > 0)
        return TRUE;
    if (config->n_agents > 0)
        return fail(error, ERROR_INVALID,
                    "no agent can edit files; in " CONFIG_FILE_NAME
                    ", give roles.work an agent with a preset or a command");
    return fail(error, ERROR_INVALID,
                "found no coding agent in PATH. Install one, such as\n"
                "    npm install -g @anthropic-ai/claude-code\n"
                "or name your own in " CONFIG_FILE_NAME "\n"
                "    agents: {mine: {command: /path/to/agent}}");
}
