#include "job/login.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/json.h"
#include "base/list.h"
#include "base/site.h"
#include "base/text.h"
#include "process/process.h"

#include <string.h>
#include <sys/file.h>

#define RENEW_TIMEOUT_MS MINUTE_MS
#define RENEW_PROMPT "Reply with the word OK."

/* How the CLIs' files name a variable that holds a provider's key. */
#define NAMED_VARIABLE                                                                             \
    "(?:env_key\\s*=\\s*\"|\"(?:envKey|apiKey)\":\\s*\"\\$?|\\{env:)([A-Z_][A-Z0-9_]*)[\"}]"

static gboolean
is_kept(const PresetFile *file, const char *key)
{
    g_auto(GStrv) kept = g_strsplit(text_or(file->keep, ""), " ", -1);

    return file->keep == NULL || g_strv_contains((const char *const *)kept, key);
}

static gboolean
is_listed(const char *const *patterns, const char *name)
{
    for (; *patterns != NULL; patterns++)
        if (g_pattern_match_simple(*patterns, name))
            return TRUE;
    return FALSE;
}

static gboolean
is_for_the_model(const Preset *preset, const char *variable)
{
    return is_listed(preset->keys, variable) || is_listed(preset->variables, variable) ||
           g_strcmp0(preset->plan_key, variable) == 0;
}

static GPtrArray *
find_named_variables(const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(NAMED_VARIABLE, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(names, g_match_info_fetch(match, 1));
    return names;
}

/* NOLINTBEGIN(misc-no-recursion): jansson bounds the depth. */
static gboolean
blank_refresh_tokens(json_t *object)
{
    gboolean found = FALSE;
    const char *key;
    json_t *value;

    json_object_foreach(object, key, value)
    {
        if (json_string_length(value) > 0 &&
            is_listed(ARGV("refresh", "refreshToken", "refresh_token"), key))
            found |= json_string_set(value, "") == 0;
        found |= blank_refresh_tokens(value);
    }
    return found;
}
/* NOLINTEND(misc-no-recursion) */

/* Settings files may have comments, and commas before a closing bracket. */
static json_t *
parse_settings(const char *text)
{
    g_autoptr(GRegex) comments =
        g_regex_new("(\"(?:[^\"\\\\]++|\\\\.)*+\")|//[^\n]*|/\\*.*?\\*/|\\A\xef\xbb\xbf",
                    G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    g_autoptr(GRegex) commas =
        g_regex_new("(\"(?:[^\"\\\\]++|\\\\.)*+\")|,(?=\\s*[]}])", G_REGEX_RAW, 0, NULL);
    g_autofree char *bare = g_regex_replace(comments, text, -1, 0, "\\1", 0, NULL);
    g_autofree char *plain = g_regex_replace(commas, text_or(bare, ""), -1, 0, "\\1", 0, NULL);

    return json_loads(text_or(plain, ""), 0, NULL);
}

static char *
filter_json(const Preset *preset, const PresetFile *file, const char *text, gboolean *out_renewable)
{
    g_autoptr(json_t) settings = parse_settings(text);
    g_autoptr(GPtrArray) named = find_named_variables(text);
    json_t *variables = json_object_get(settings, "env"), *value;
    const char *key;
    void *next;

    if (!json_is_object(settings))
        return NULL;
    json_object_foreach_safe(variables, next, key,
                             value) if (!is_for_the_model(preset, key) &&
                                        !text_among(key, (char **)named->pdata, named->len))
        json_object_del(variables, key);
    json_object_foreach_safe(settings, next, key, value) if (!is_kept(file, key))
        json_object_del(settings, key);
    *out_renewable = !preset->refresh_is_reusable && blank_refresh_tokens(settings);
    return json_dumps(settings, 0);
}

/* TOML, or NAME=value. A line goes with the key or the table that was last begun. */
static char *
filter_lines(const Preset *preset, const PresetFile *file, const char *text)
{
    g_autoptr(GRegex) opening = g_regex_new(
        "^(?:\xef\xbb\xbf)?\\s*(?:(\\[+)\\s*\"?|export )?([\\w-]+)(?(1)|[\\w.\"-]*\\s*=)",
        G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    GString *kept = g_string_new(NULL);
    gboolean in_table = FALSE, keeping = FALSE;

    for (char **line = lines; *line != NULL; line++) {
        g_autoptr(GMatchInfo) match = NULL;

        if (g_regex_match(opening, *line, 0, &match)) {
            g_autofree char *bracket = g_match_info_fetch(match, 1);
            g_autofree char *name = g_match_info_fetch(match, 2);

            if (*bracket != '\0' || !in_table)
                keeping = file->keep != NULL ? is_kept(file, name) : is_for_the_model(preset, name);
            in_table |= *bracket != '\0';
        }
        if (keeping)
            g_string_append_printf(kept, "%s\n", *line);
    }
    return g_string_free(kept, FALSE);
}

char *
login_filter(const Preset *preset, const PresetFile *file, const char *text,
             gboolean *out_renewable)
{
    *out_renewable = FALSE;
    return strstr(file->name, ".json") != NULL ? filter_json(preset, file, text, out_renewable)
                                               : filter_lines(preset, file, text);
}

static void
clear_file(gpointer data)
{
    SandboxFile *file = data;

    g_free((char *)file->name);
    g_free((char *)file->text);
}

/* A subscription's login is unused while the environment has an API key or token. */
static gboolean
is_in_use(const Preset *preset, const PresetFile *file)
{
    return file->plan == NULL ||
           (preset_login(preset) == LOGIN_SUBSCRIPTION &&
            (preset->plan_key == NULL || text_is_empty(g_getenv(preset->plan_key))));
}

static void
take_variable(Login *login, const char *name)
{
    if (g_getenv(name) != NULL)
        login->env = g_environ_setenv(login->env, name, g_getenv(name), TRUE);
}

static void
gather_file(Login *login, const Preset *preset, const PresetFile *file)
{
    g_autofree char *path = preset_file_path(file);
    g_autofree char *text = files_read(path);
    gboolean renewable;

    if (text == NULL)
        return;

    SandboxFile copy = { .text = login_filter(preset, file, text, &renewable) };

    if (copy.text == NULL) {
        g_warning("%s is not JSON, so lanes go without it", path);
        return;
    }
    copy.name = g_build_filename(file->folder, file->name, NULL);
    g_array_append_val(login->files, copy);

    g_autoptr(GPtrArray) named = find_named_variables(copy.text);

    FOR_EACH (char, name, named)
        take_variable(login, name);
    if (renewable && login->renewable == NULL && is_in_use(preset, file))
        login->renewable = g_compute_checksum_for_string(G_CHECKSUM_SHA256, copy.text, -1);
}

Login *
login_new(void)
{
    Login *login = g_new0(Login, 1);

    login->files = g_array_sized_new(TRUE, TRUE, sizeof(SandboxFile), 1);
    login->env = g_new0(char *, 1);
    login->arguments = g_ptr_array_new_with_free_func(g_free);
    g_array_set_clear_func(login->files, clear_file);
    return login;
}

Login *
login_gather(const Preset *preset, const char *const *names)
{
    g_auto(GStrv) all = g_listenv();
    Login *login = login_new();

    login->is_subscription = preset_login(preset) == LOGIN_SUBSCRIPTION;
    for (const PresetFile *file = preset->files; file->name != NULL; file++)
        gather_file(login, preset, file);
    for (char **name = all; *name != NULL; name++)
        if (is_for_the_model(preset, *name) || (names != NULL && g_strv_contains(names, *name)))
            take_variable(login, *name);
    return login;
}

SandboxFile *
login_file(Login *login, const char *name)
{
    for (SandboxFile *file = (SandboxFile *)login->files->data; file->name != NULL; file++)
        if (g_str_equal(file->name, name))
            return file;
    g_array_append_vals(login->files, &(SandboxFile){ g_strdup(name), g_strdup("{}") }, 1);
    return &g_array_index(login->files, SandboxFile, login->files->len - 1);
}

void
login_free(Login *login)
{
    if (login == NULL)
        return;
    g_array_unref(login->files);
    g_strfreev(login->env);
    g_ptr_array_unref(login->arguments);
    g_free(login->renewable);
    g_free(login);
}

static gboolean
has_changed(const Preset *preset, const Login *login)
{
    g_autoptr(Login) present = login_gather(preset, NULL);

    return present->renewable != NULL && !g_str_equal(present->renewable, login->renewable);
}

/* The CLI runs outside the sandbox, but in an empty folder and on no text but ours. */
gboolean
login_renew(const Preset *preset, const Login *login, const char *const *argv)
{
    g_autofree char *folder = site_path("logins");
    g_autofree char *lock_path = site_path("logins/%s.lock", preset->name);

    if (login->renewable == NULL || !files_make_folder(folder, NULL))
        return FALSE;

    g_auto(Fd) lock = files_lock(lock_path, LOCK_EX, NULL);

    if (lock < 0)
        return FALSE;
    if (has_changed(preset, login))
        return TRUE;

    /* Not below the state folder: a CLI looks upwards for a repository's settings. */
    g_autofree char *empty = g_dir_make_tmp("nightshift-login-XXXXXX", NULL);
    g_auto(GStrv) env = process_env_with(process_env_with(g_get_environ(), preset->settings),
                                         preset->read_only_settings);
    g_auto(ProcessResult) result = { 0 };

    if (empty == NULL)
        return FALSE;
    process_run(&(ProcessSpec){ .argv = argv,
                                .cwd = empty,
                                .env = (const char *const *)env,
                                .input = RENEW_PROMPT,
                                .timeout_ms = RENEW_TIMEOUT_MS },
                &result, NULL);
    files_remove(empty, NULL);
    return has_changed(preset, login);
}
