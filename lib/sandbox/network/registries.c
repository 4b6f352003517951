#include "sandbox/network/registries.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/list.h"
#include "base/text.h"
#include "gateway/policy.h"
#include "sandbox/network/known_hosts.h"

#include <glob.h>
#include <string.h>

#define ASK_TIMEOUT_MS (45 * SECOND_MS)

/*
 * A setting that names a registry, and its value. It must not match a package manager's `proxy`,
 * which would be a way around the gateway.
 */
#define REGISTRY_SETTING                                                                           \
    "^[^#;\\n=]*?(?:registry|index|find.links|goproxy|^\\s*url|^\\s*-i)[\\w.\"-]*[\\s=:]"          \
    "[^\\n]*(?:\\n[ \\t]+https?://[^\\n]*)*"                                                       \
    "|<(?:mirror|repository|pluginRepository)>(?:(?!</url>)[\\s\\S]){0,1000}</url>"

static const char script[] = {
#include "network/registries.sh.inc"
};

static const char *const variables[] = {
    "npm_config_registry",
    "NPM_CONFIG_REGISTRY",
    "COREPACK_NPM_REGISTRY",
    "YARN_REGISTRY",
    "PIP_INDEX_URL",
    "PIP_EXTRA_INDEX_URL",
    "UV_DEFAULT_INDEX",
    "UV_INDEX",
    "UV_INDEX_URL",
    "UV_EXTRA_INDEX_URL",
    "GOPROXY",
};
static const char *const users_files[] = {
    ".npmrc",         ".yarnrc.yml",      ".config/pnpm/rc",    ".config/pip/pip.conf",
    ".pip/pip.conf",  "/etc/pip.conf",    ".config/uv/uv.toml", ".cargo/config.toml",
    ".config/go/env", ".m2/settings.xml",
};
static const char *const projects_files[] = {
    ".npmrc",         ".yarnrc.yml",        "requirements.txt", "uv.toml",
    "pyproject.toml", ".cargo/config.toml", "pom.xml",
};

/* The names are those in registries.sh. */
static const struct {
    const char *name, *manifests;
} tools[] = {
    { "node", "package.json" },
    { "python", "{pyproject.toml,requirements*.txt,setup.py,setup.cfg,Pipfile}" },
    { "rust", "Cargo.toml" },
    { "go", "go.mod" },
    { "maven", "pom.xml" },
};

void
registries_in_settings(GPtrArray *rules, const char *text)
{
    if (strstr(text, "://") == NULL)
        return;

    g_autoptr(GRegex) settings =
        g_regex_new(REGISTRY_SETTING, G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(settings, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *setting = g_match_info_fetch(match, 0);

        policy_add_urls(rules, setting);
    }
}

static void
read_settings(GPtrArray *rules, const char *folder, const char *const *names, gsize count)
{
    for (gsize i = 0; i < count; i++) {
        g_autofree char *path = g_canonicalize_filename(names[i], folder);
        g_autofree char *text = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? files_read(path) : NULL;

        registries_in_settings(rules, text_or(text, ""));
    }
}

void
registries_of_user(GPtrArray *rules)
{
    g_autofree char *home = sandbox_user_home();

    for (gsize i = 0; i < G_N_ELEMENTS(variables); i++)
        if (g_getenv(variables[i]) != NULL)
            policy_add_urls(rules, g_getenv(variables[i]));
    read_settings(rules, home, users_files, G_N_ELEMENTS(users_files));
}

void
registries_of_project(GPtrArray *rules, const char *tree)
{
    read_settings(rules, tree, projects_files, G_N_ELEMENTS(projects_files));
}

/* Looks two folders deep, for a repository of several projects. */
static gboolean
has_manifest(const char *tree, const char *manifests)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    glob_t found = { 0 };

    for (const char *each = tree; *each != '\0'; each++)
        g_string_append_printf(pattern, *each == '/' ? "%c" : "\\%c", *each);
    g_string_append_printf(pattern, "/{,*/,*/*/}%s", manifests);

    gboolean has = glob(pattern->str, GLOB_BRACE | GLOB_NOSORT, NULL, &found) == 0;

    globfree(&found);
    return has;
}

static GPtrArray *
tools_to_ask(const SandboxPlace *place)
{
    GPtrArray *names = g_ptr_array_new_null_terminated(0, NULL, TRUE);

    for (gsize i = 0; i < G_N_ELEMENTS(tools); i++)
        if (!known_hosts_has(place->repo, KNOWN_ASKED, tools[i].name,
                             clock_now() - KNOWN_ASKED_LASTS_MS) &&
            has_manifest(place->tree, tools[i].manifests))
            g_ptr_array_add(names, (char *)tools[i].name);
    return names;
}

typedef struct {
    GString *output;
    GCancellable *stop;
} ToolWatch;

static void
keep_output(gpointer data, const char *bytes, gsize size)
{
    g_string_append_len(((ToolWatch *)data)->output, bytes, (gssize)size);
}

static gboolean
is_still_wanted(gpointer data, const SandboxProgress *progress G_GNUC_UNUSED)
{
    return !g_cancellable_is_cancelled(((ToolWatch *)data)->stop);
}

/* The tree and the home are empty, so that nothing an agent wrote has a say. */
static void
ask_in(const char *folder, const SandboxPlace *project, const GPtrArray *names, GCancellable *stop)
{
    g_autofree char *tree = g_build_filename(folder, "tree", NULL);
    g_autofree char *home = g_build_filename(folder, "home", NULL);
    g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) output = g_string_new(NULL);
    SandboxPlace place = { project->config, tree, SANDBOX_ROOT "/tree", home, folder };
    SandboxSpec spec = {
        .command = script,
        .argv = (const char *const *)names->pdata,
        .network.learned = rules,
        .timeout_ms = ASK_TIMEOUT_MS,
        .watch = { keep_output, .tick = is_still_wanted, .data = &(ToolWatch){ output, stop } },
    };
    SandboxResult result;

    if (!files_make_folder(tree, NULL) || !files_make_folder(home, NULL) ||
        !sandbox_run(&place, &spec, &result, NULL) || result.end == SANDBOX_STOPPED)
        return;
    policy_add_urls(rules, output->str);
    known_hosts_add_new(project->repo, KNOWN_REGISTRY, (char **)rules->pdata, rules->len);
    FOR_EACH (char, name, names)
        known_hosts_add(project->repo, KNOWN_ASKED, name);
}

void
registries_ask_tools(const SandboxPlace *place, GCancellable *stop)
{
    g_autoptr(GPtrArray) names = tools_to_ask(place);
    g_autofree char *folder = g_build_filename(place->control, "registries", NULL);

    if (names->len > 0 && files_remove(folder, NULL)) {
        ask_in(folder, place, names, stop);
        files_remove(folder, NULL);
    }
}
