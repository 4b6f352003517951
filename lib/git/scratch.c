#include "git/scratch.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "base/text.h"
#include "git/command.h"

#include <string.h>

#define TIMEOUT_MS (5 * MINUTE_MS)
#define STATUS_NO_MATCH 1

/* Line endings and the like are left to the git in the slot, which applies them in git's order. */
#define ONLY_OUR_FILTER "* filter=nightshift -text -ident !eol !working-tree-encoding\n"
/* Goes before a driver's command, so that it finds the user's repository and not this one. */
#define AS_THE_USER                                                                                \
    "cd \"$NIGHTSHIFT_CHECKOUT\" || exit; unset GIT_DIR GIT_CONFIG_COUNT GIT_ATTR_NOSYSTEM; "

struct ScratchRepo {
    const Conversion *conversion;
    char *folder;
};

static gboolean
write_file(const ScratchRepo *scratch, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(scratch->folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);

    return files_make_folder(parent, error) && files_remove(path, error) &&
           g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

ScratchRepo *
scratch_new(const char *parent, const char *const *objects, const Conversion *conversion,
            GError **error)
{
    g_autoptr(ScratchRepo) scratch = g_new(ScratchRepo, 1);
    g_autofree char *alternates = g_strjoinv("\n", (char **)objects);

    *scratch = (ScratchRepo){ conversion, g_build_filename(parent, "scratch-XXXXXX", NULL) };
    if (g_mkdtemp(scratch->folder) == NULL) {
        fail_errno(error, "cannot create %s", scratch->folder);
        return NULL;
    }
    return write_file(scratch, "HEAD", "ref: refs/heads/none\n", error) &&
                   write_file(scratch, "refs/.keep", "", error) &&
                   write_file(scratch, "config",
                              "[core]\nbare = true\nfsync = none\nsplitIndex = "
                              "false\nattributesFile = info/global\n",
                              error) &&
                   write_file(scratch, "info/global", conversion->global_attributes, error) &&
                   write_file(scratch, "objects/info/alternates", alternates, error)
               ? g_steal_pointer(&scratch)
               : NULL;
}

void
scratch_free(ScratchRepo *scratch)
{
    files_remove(scratch->folder, NULL);
    g_free(scratch->folder);
    g_free(scratch);
}

typedef struct {
    const char *const *argv;
    const char *const *env;
    GBytes *input;
    int highest_status;
} ScratchCommand;

/* Gives its output, which is followed by a NUL. */
static GBytes *
run(const ScratchRepo *scratch, ScratchCommand command, GError **error)
{
    g_auto(GStrv) env =
        process_env_with(g_strdupv((char **)ARGV("GIT_DIR=.", "GIT_ATTR_NOSYSTEM=1")), command.env);
    ProcessSpec spec = { .argv = command.argv,
                         .cwd = scratch->folder,
                         .env = (const char *const *)env,
                         .timeout_ms = TIMEOUT_MS };
    g_auto(ProcessResult) result = { 0 };

    if (command.input != NULL && g_bytes_get_size(command.input) > 0) {
        spec.input = g_bytes_get_data(command.input, NULL);
        spec.input_size = (gssize)g_bytes_get_size(command.input);
    }
    if (!gitcmd_run_to_end(&spec, &result, error))
        return NULL;
    if (result.status <= command.highest_status)
        return g_bytes_new_take(g_steal_pointer(&result.out), result.out_size);

    g_autofree char *complaint = text_one_line(result.err, 500);

    fail(error, ERROR_FAILED, "git %s: %s", command.argv[0],
         text_or(complaint, "it did not finish"));
    return NULL;
}

static GBytes *
join(const GPtrArray *strings, char end)
{
    GString *all = g_string_new(NULL);

    FOR_EACH (char, string, strings)
        g_string_append_c(g_string_append(all, string), end);
    return g_string_free_to_bytes(all);
}

GHashTable *
scratch_find_filters(ScratchRepo *scratch, const char *tree, const GPtrArray *paths, GError **error)
{
    g_autoptr(GBytes) list = join(paths, '\0');
    g_autoptr(GBytes) read =
        write_file(scratch, "info/attributes", scratch->conversion->local_attributes, error)
            ? run(scratch, (ScratchCommand){ ARGV("read-tree", tree) }, error)
            : NULL;
    g_autoptr(GBytes) found =
        read != NULL
            ? run(scratch,
                  (ScratchCommand){ ARGV("check-attr", "--cached", "--stdin", "-z", "filter"),
                                    .input = list },
                  error)
            : NULL;

    if (found == NULL)
        return NULL;

    GHashTable *filters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const char *path = g_bytes_get_data(found, NULL);

    for (guint i = 0; i < paths->len; i++) {
        const char *driver = path + strlen(path) + 1 + sizeof "filter";

        if (!g_str_equal(driver, "unspecified") && conversion_needs(scratch->conversion, driver))
            g_hash_table_insert(filters, g_strdup(path), g_strdup(driver));
        path = driver + strlen(driver) + 1;
    }
    return filters;
}

/* The environment in which ONLY_OUR_FILTER names `command`, or the driver's process. */
static GStrv
driver_environment(const ScratchRepo *scratch, const FilterDriver *driver, const char *field,
                   const char *command, gboolean required)
{
    GStrv env = g_strdupv(
        (char **)ARGV("GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=filter.nightshift.required"));
    g_autofree char *key =
        g_strconcat("filter.nightshift.", driver->process != NULL ? "process" : field, NULL);
    g_autofree char *value = g_strconcat(AS_THE_USER, text_or(driver->process, command), NULL);

    env = g_environ_setenv(env, "GIT_CONFIG_VALUE_0", required ? "true" : "false", TRUE);
    env = g_environ_setenv(env, "GIT_CONFIG_KEY_1", key, TRUE);
    env = g_environ_setenv(env, "GIT_CONFIG_VALUE_1", value, TRUE);
    return g_environ_setenv(env, "NIGHTSHIFT_CHECKOUT", scratch->conversion->folder, TRUE);
}

/* Into a blob and out again. The driver runs in whichever of the two steps is given the path. */
static GBytes *
convert(ScratchRepo *scratch, const char *const *env, const char *in_option, const char *out_option,
        GBytes *content, GError **error)
{
    g_autoptr(GBytes) line =
        write_file(scratch, "info/attributes", ONLY_OUR_FILTER, error)
            ? run(scratch,
                  (ScratchCommand){ ARGV("hash-object", "-w", "--stdin", in_option), env, content },
                  error)
            : NULL;

    if (line == NULL)
        return NULL;

    g_autofree char *id = g_strchomp(g_strdup(g_bytes_get_data(line, NULL)));

    return run(scratch,
               (ScratchCommand){ out_option != NULL ? ARGV("cat-file", "--filters", out_option, id)
                                                    : ARGV("cat-file", "blob", id),
                                 env },
               error);
}

/* What a driver prints may be the plain text, so the error does not quote it. */
static GBytes *
blame_driver(const char *name, const GError *cause, GError **error)
{
    if (cause != NULL && error_tells_of_full_disk(cause->message))
        fail(error, ERROR_UNAVAILABLE, "No space left for the filter %s", name);
    else
        fail(error, ERROR_INVALID, "its filter %s %s", name,
             cause != NULL ? "failed" : "is not set up in your git");
    return NULL;
}

GBytes *
scratch_clean(ScratchRepo *scratch, const char *driver, const char *path, GBytes *working,
              GError **error)
{
    const FilterDriver *known = g_hash_table_lookup(scratch->conversion->drivers, driver);

    if (known == NULL)
        return blame_driver(driver, NULL, error);
    if (known->clean == NULL && known->process == NULL)
        return known->required || conversion_encrypts(scratch->conversion, driver, NULL)
                   ? blame_driver(driver, NULL, error)
                   : g_bytes_ref(working);

    /* Unless a driver is required, git stores the file as it is when the driver fails. */
    g_auto(GStrv) env = driver_environment(scratch, known, "clean", known->clean, TRUE);
    g_autofree char *option = g_strconcat("--path=", path, NULL);
    g_autoptr(GError) cause = NULL;
    GBytes *stored = convert(scratch, (const char *const *)env, option, NULL, working, &cause);

    return stored != NULL ? stored : blame_driver(driver, cause, error);
}

GBytes *
scratch_smudge(ScratchRepo *scratch, const char *driver, const char *path, GBytes *stored,
               GError **error)
{
    const FilterDriver *known = g_hash_table_lookup(scratch->conversion->drivers, driver);

    if (known == NULL)
        return blame_driver(driver, NULL, error);
    if (known->process == NULL && g_str_equal(text_or(known->smudge, "cat"), "cat"))
        return g_bytes_ref(stored);

    g_auto(GStrv) env = driver_environment(scratch, known, "smudge", known->smudge,
                                           known->required || known->process == NULL);
    g_autofree char *option = g_strconcat("--path=", path, NULL);
    g_autoptr(GError) cause = NULL;
    GBytes *working =
        convert(scratch, (const char *const *)env, "--no-filters", option, stored, &cause);

    return working != NULL ? working : blame_driver(driver, cause, error);
}

/* The set of the records that git grep prints, each without its first `skipped` bytes. */
static GHashTable *
grep(ScratchRepo *scratch, const char *options, const char *tree, const GPtrArray *strings,
     char end, gsize skipped, GError **error)
{
    g_autoptr(GBytes) patterns = join(strings, '\n');
    const ScratchCommand command = {
        ARGV("grep", options, "--no-color", "--no-line-number", "--no-column", "-aFf-", tree, "--"),
        .input = patterns,
        .highest_status = STATUS_NO_MATCH,
    };
    g_autoptr(GBytes) output =
        strings->len > 0 ? run(scratch, command, error) : g_bytes_new_static("", 0);

    if (output == NULL)
        return NULL;

    GHashTable *found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *text = g_bytes_get_data(output, NULL);

    for (gsize at = 0, length; at < g_bytes_get_size(output); at += length + 1) {
        length = strchrnul(text + at, end) - (text + at);
        g_hash_table_add(found, g_strndup(text + at + skipped, length - skipped));
    }
    return found;
}

GHashTable *
scratch_find_strings(ScratchRepo *scratch, const char *tree, const GPtrArray *strings,
                     GError **error)
{
    return grep(scratch, "-ho", tree, strings, '\n', 0, error);
}

GHashTable *
scratch_find_files(ScratchRepo *scratch, const char *tree, const GPtrArray *strings, GError **error)
{
    return grep(scratch, "-lz", tree, strings, '\0', strlen(tree) + strlen(":"), error);
}
