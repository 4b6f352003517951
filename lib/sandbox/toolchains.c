#include "sandbox/toolchains.h"

#include "base/text.h"
#include "sandbox/safepath.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

/* Programs only, never a folder that also keeps a login. uv may add Pythons beside the user's. */
static const char in_home[] =
    "{.nvm,.pyenv,.rustup,.rbenv,.rvm,.nodenv,.goenv,.asdf,.volta,.fnm,.sdkman/candidates,.ghcup,"
    ".opam,.tool-versions,.local/{lib,pipx},"
    ".local/share/{pipx,fnm,mise/installs,pypoetry,uv/tools,uv/python/*},"
    ".config/mise/config.toml,.cache/ms-playwright/*}";

static const char *const root_variables[] = {
    "NVM_DIR",    "PYENV_ROOT", "RUSTUP_HOME", "RBENV_ROOT",  "ASDF_DATA_DIR",
    "VOLTA_HOME", "JAVA_HOME",  "GOROOT",      "DOTNET_ROOT", "ANDROID_HOME",
};

static gboolean
has(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return access(path, F_OK) == 0;
}

/* Whether showing the folder would show far more than tools, or the checkout under the slot. */
static gboolean
is_too_wide(const SandboxView *view, const char *folder)
{
    const char *in_user_home = safepath_within(view->home, folder);

    return safepath_within(folder, view->home) != NULL ||
           safepath_within(folder, view->tree) != NULL ||
           safepath_within(view->tree, folder) != NULL || g_str_equal(folder, "/tmp") ||
           g_strcmp0(in_user_home, ".local") == 0;
}

static void
show_tools(SandboxView *view, const char *path)
{
    g_autofree char *real = safepath_resolve(path);

    if (real != NULL && g_path_is_absolute(path) && !is_too_wide(view, real))
        view_show(view, MOUNT_READ, path);
}

/* PREFIX/bin needs PREFIX/lib. A repository that has both folders is no installation. */
static void
show_prefix(SandboxView *view, const char *programs)
{
    g_autofree char *prefix = g_path_get_dirname(programs);
    gboolean is_installation =
        has(prefix, "lib") || has(prefix, "libexec") || has(prefix, "pkg/tool");

    if (g_str_equal(safepath_basename(programs), "bin") && is_installation && !has(prefix, ".git"))
        show_tools(view, prefix);
}

void
toolchains_show(SandboxView *view)
{
    g_auto(GStrv) path = g_strsplit(text_or(g_getenv("PATH"), ""), ":", -1);
    g_autofree char *pattern = g_build_filename(view->home, in_home, NULL);
    glob_t found = { 0 };

    for (char **folder = path; *folder != NULL; folder++) {
        show_tools(view, *folder);
        show_prefix(view, *folder);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(root_variables); i++)
        show_tools(view, g_getenv(root_variables[i]));
    glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &found);
    for (gsize i = 0; i < found.gl_pathc; i++)
        show_tools(view, found.gl_pathv[i]);
    globfree(&found);
}

static void
show_with_package(SandboxView *view, const char *path)
{
    static const char modules[] = "/node_modules/";
    g_autofree char *real = safepath_resolve(path);

    if (real == NULL)
        return;

    g_autofree char *named_folder = g_path_get_dirname(path);
    g_autofree char *folder = g_path_get_dirname(real);
    const char *in_modules = strstr(real, modules);

    view_show(view, MOUNT_READ, path);
    show_prefix(view, named_folder); /* A virtual environment's python is a link out of it. */
    show_prefix(view, folder);
    if (in_modules != NULL) {
        g_autofree char *packages = g_strndup(real, in_modules - real + strlen(modules) - 1);

        show_tools(view, packages);
    }
}

void
toolchains_show_program(SandboxView *view, const char *path)
{
    g_auto(Fd) file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char start[256] = "";

    show_with_package(view, path);
    if (read(file, start, sizeof start - 1) > 0 && g_str_has_prefix(start, "#!")) {
        char *interpreter = g_strchug(start + 2);

        interpreter[strcspn(interpreter, " \t\r\n")] = '\0';
        if (g_path_is_absolute(interpreter) && safepath_within(view->tree, interpreter) == NULL)
            show_with_package(view, interpreter);
    }
}

static gboolean
is_interpreter(const char *word)
{
    return g_regex_match_simple("^((ba|da|z|k)?sh|python[0-9.]*|node|ruby|perl|php|bun|tsx)$",
                                safepath_basename(word), 0, 0);
}

void
toolchains_show_named(SandboxView *view, const char *const *words, const char *slot_tree)
{
    const char *previous = "";

    for (; *words != NULL; words++) {
        g_autofree char *word = g_strndup(*words, strcspn(*words, ";&|)"));
        g_autofree char *path = g_str_has_prefix(word, "~/")
                                    ? g_build_filename(view->home, word + 2, NULL)
                                    : g_strdup(word);
        const char *in_tree = safepath_within(view->tree, path);

        if (g_path_is_absolute(path) && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) || is_interpreter(previous)) &&
            (in_tree == NULL || !has(slot_tree, in_tree)))
            toolchains_show_program(view, path);
        if (**words != '-')
            previous = *words;
    }
}
