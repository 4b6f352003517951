/*
 * A program on PATH often needs more than its own folder: the installation around it, the package
 * that it links into, its interpreter, or the program that it is a wrapper for. This shows those,
 * and never a folder that is likely to hold the user's own files or logins as well.
 */
#include "sandbox/toolchains.h"

#include "base/text.h"
#include "process/process.h"
#include "sandbox/safepath.h"

#include <dirent.h>
#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_WRAPPER 4096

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

/* What the system's packages install needs only the system's folders, which are always there. */
static gboolean
is_systems(const char *path)
{
    for (const char *const *folder =
             ARGV("/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/lib", "/nix/store");
         *folder != NULL; folder++)
        if (safepath_within(*folder, path) != NULL)
            return TRUE;
    return FALSE;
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

/* A repository that has such folders is no installation. */
static gboolean
is_installation(const char *folder)
{
    return (has(folder, "lib") || has(folder, "libexec") || has(folder, "pkg/tool")) &&
           !has(folder, ".git");
}

/* PREFIX/bin needs PREFIX/lib. */
static void
show_prefix(SandboxView *view, const char *programs)
{
    g_autofree char *prefix = g_path_get_dirname(programs);

    if (g_str_equal(safepath_basename(programs), "bin") && is_installation(prefix))
        show_tools(view, prefix);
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
    if (is_installation(folder)) /* An unpacked archive, with its program at the top. */
        show_tools(view, folder);
    if (in_modules != NULL) {
        g_autofree char *packages = g_strndup(real, in_modules - real + strlen(modules) - 1);

        show_tools(view, packages);
    }
}

static gboolean
is_interpreter(const char *word)
{
    return g_regex_match_simple("^((ba|da|z|k)?sh|python[0-9.]*|node|ruby|perl|php|bun|tsx)$",
                                safepath_basename(word), 0, 0);
}

/* The program or script that `word` names by its absolute path, or NULL. */
static char *
find_named(const SandboxView *view, const char *word, const char *previous)
{
    g_autofree char *name = g_strndup(word, strcspn(word, ";&|)"));
    const char *in_user_home = text_or(safepath_within("~", name), safepath_within("$HOME", name));
    g_autofree char *path =
        in_user_home != NULL ? g_build_filename(view->home, in_user_home, NULL) : g_strdup(name);

    /* Such as /proc/self/exe or /dev/stdin, which mean something else inside. */
    if (safepath_within("/proc", path) != NULL || safepath_within("/dev", path) != NULL)
        return NULL;
    return g_path_is_absolute(path) && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
                   (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) || is_interpreter(previous))
               ? g_steal_pointer(&path)
               : NULL;
}

/* Its interpreter, and what a wrapper such as `exec node /srv/tool/main.js` hands over to. */
static void
show_needs_of_script(SandboxView *view, const char *path)
{
    g_auto(Fd) file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    char text[LONGEST_WRAPPER] = "";
    const char *previous = "";
    char *rest = NULL;

    if (read(file, text, sizeof text - 1) <= 0 || !g_str_has_prefix(text, "#!"))
        return;
    for (const char *word = strtok_r(text + 2, " \t\r\n\"'", &rest); word != NULL;
         word = strtok_r(NULL, " \t\r\n\"'", &rest)) {
        g_autofree char *named = strchr(word, '/') != NULL && !is_systems(word)
                                     ? find_named(view, word, previous)
                                     : NULL;

        if (named != NULL && safepath_within(view->tree, named) == NULL)
            show_with_package(view, named);
        if (*word != '-')
            previous = word;
    }
}

void
toolchains_show_program(SandboxView *view, const char *path)
{
    show_with_package(view, path);
    show_needs_of_script(view, path);
}

void
toolchains_show_named(SandboxView *view, const char *const *words, const char *slot_tree)
{
    for (const char *previous = ""; *words != NULL; words++) {
        g_autofree char *path = find_named(view, *words, previous);
        const char *in_tree = path != NULL ? safepath_within(view->tree, path) : NULL;

        if (path != NULL && (in_tree == NULL || !has(slot_tree, in_tree)))
            toolchains_show_program(view, path);
        if (**words != '-')
            previous = *words;
    }
}

/* `prefix` is in view already. A link into the checkout leads to the slot's own copy. */
static void
show_linked_program(SandboxView *view, const char *link, const char *prefix)
{
    g_autofree char *target = g_file_read_link(link, NULL);
    g_autofree char *folder = g_path_get_dirname(link);
    g_autofree char *next = g_canonicalize_filename(text_or(target, "."), folder);

    if (safepath_within(prefix, next) != NULL || is_systems(next))
        return;

    g_autofree char *real = safepath_resolve(link);

    if (real != NULL && safepath_within(view->tree, real) == NULL &&
        g_file_test(real, G_FILE_TEST_IS_REGULAR) && g_file_test(real, G_FILE_TEST_IS_EXECUTABLE))
        toolchains_show_program(view, link);
}

/*
 * This runs for every sandbox, and an installation can have hundreds of programs. They need nothing
 * from outside it, so only its links are followed. A version manager's shims are all alike, so one
 * is read.
 */
static void
show_needs_of_programs(SandboxView *view, const char *folder)
{
    g_autofree char *prefix = g_path_get_dirname(folder);
    const gboolean is_whole = is_installation(prefix) && !is_too_wide(view, prefix) &&
                              g_str_equal(safepath_basename(folder), "bin");
    DIR *entries = opendir(folder);

    if (entries == NULL)
        return;
    for (const struct dirent *entry; (entry = readdir(entries)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, entry->d_name, NULL);

        if (entry->d_type == DT_LNK || entry->d_type == DT_UNKNOWN)
            show_linked_program(view, path, is_whole ? prefix : folder);
        if (entry->d_type != DT_LNK && entry->d_type != DT_DIR &&
            (!is_whole || g_str_equal(prefix, "/usr/local")))
            show_needs_of_script(view, path);
        if (entry->d_type == DT_REG && *entry->d_name != '.' && g_str_has_suffix(folder, "/shims"))
            break;
    }
    closedir(entries);
}

void
toolchains_show(SandboxView *view)
{
    g_auto(GStrv) path = g_strsplit(text_or(g_getenv("PATH"), ""), ":", -1);
    g_autofree char *pattern = g_build_filename(view->home, in_home, NULL);
    glob_t found = { 0 };

    for (char **folder = path; *folder != NULL; folder++) {
        g_autofree char *real = g_path_is_absolute(*folder) ? safepath_resolve(*folder) : NULL;

        show_tools(view, *folder);
        show_prefix(view, *folder);
        if (real != NULL && !is_systems(real) && !is_too_wide(view, real))
            show_needs_of_programs(view, real);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(root_variables); i++)
        show_tools(view, g_getenv(root_variables[i]));
    glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &found);
    for (gsize i = 0; i < found.gl_pathc; i++)
        show_tools(view, found.gl_pathv[i]);
    globfree(&found);
}
