#include "git/conversion.h"

#include "base/error.h"
#include "base/files.h"
#include "base/list.h"
#include "base/text.h"
#include "git/command.h"

#include <string.h>

#define KEYS                                                                                       \
    "^(core\\.(autocrlf|eol|attributesfile)|filter\\..+\\.(clean|smudge|process|required))$"
#define LFS "lfs"
#define STATUS_NO_SUCH_KEY 1
#define SYSTEM_ATTRIBUTES "/etc/gitattributes"

/* In the last part of a path only: the folder that holds a script says nothing about it. */
#define ENCRYPTING_WORD "(crypt|cipher|sops|strongbox|gpg|pgp|openssl|\\br?age\\b)[^/\\s]*(\\s|$)"
/* How git-crypt, OpenSSL (raw and in base64), age, PGP, SOPS, Ansible and Strongbox mark theirs. */
#define CIPHERTEXT                                                                                 \
    "\\A(\\x00GITCRYPT|Salted__|U2FsdGVkX1|age-encryption\\.org/|\\$ANSIBLE_VAULT;|"               \
    "-----BEGIN (AGE ENCRYPTED FILE|PGP MESSAGE)|# STRONGBOX ENCRYPTED)|ENC\\[AES256_GCM,"

static void
driver_free(gpointer data)
{
    FilterDriver *driver = data;

    g_free(driver->clean);
    g_free(driver->smudge);
    g_free(driver->process);
    g_free(driver);
}

/* A key without a value is true. */
static gboolean
is_true(const char *value)
{
    return value == NULL ||
           !g_regex_match_simple("^(false|no|off|0|)$", value, G_REGEX_CASELESS, 0);
}

/* `key` is "NAME.FIELD", and the name may have dots of its own. */
static void
set_driver(GHashTable *drivers, const char *key, const char *value)
{
    const char *field = strrchr(key, '.') + 1;
    g_autofree char *name = g_strndup(key, field - 1 - key);
    FilterDriver *driver = g_hash_table_lookup(drivers, name);

    if (driver == NULL)
        g_hash_table_insert(drivers, g_steal_pointer(&name), driver = g_new0(FilterDriver, 1));
    if (g_str_equal(field, "required"))
        driver->required = is_true(value);
    else
        text_set(g_str_equal(field, "clean")    ? &driver->clean
                 : g_str_equal(field, "smudge") ? &driver->smudge
                                                : &driver->process,
                 text_or(value, NULL));
}

gboolean
conversion_is_own_lfs(const char *driver)
{
    g_autofree char *program = g_str_equal(driver, LFS) ? g_find_program_in_path("git-lfs") : NULL;

    return program != NULL;
}

static gboolean
is_not_ours_to_run(gpointer name, gpointer value, gpointer unused G_GNUC_UNUSED)
{
    const FilterDriver *driver = value;
    const gboolean decrypts = g_regex_match_simple(ENCRYPTING_WORD, text_or(driver->smudge, ""),
                                                   G_REGEX_CASELESS | G_REGEX_RAW, 0);

    return conversion_is_own_lfs(name) ||
           (driver->clean == NULL && driver->process == NULL && !driver->required && !decrypts);
}

/* Git lists the strongest value of a key last. */
static gboolean
read_config(Conversion *conversion, gboolean *out_names_attributes, GError **error)
{
    const ProcessSpec spec = { .argv = ARGV("config", "-z", "--get-regexp", KEYS),
                               .cwd = conversion->folder };
    g_auto(ProcessResult) result = { 0 };

    if (!gitcmd_run_to_end(&spec, &result, error))
        return FALSE;
    if (result.status > STATUS_NO_SUCH_KEY)
        return fail(error, ERROR_FAILED, "cannot read your git settings: %s",
                    g_strchomp(result.err));
    for (const char *at = result.out; at < result.out + result.out_size; at += strlen(at) + 1) {
        g_auto(GStrv) pair = g_strsplit(at, "\n", 2);

        if (g_str_equal(pair[0], "core.autocrlf"))
            text_set(&conversion->autocrlf, pair[1] != NULL ? pair[1] : "true");
        else if (g_str_equal(pair[0], "core.eol"))
            text_set(&conversion->eol, pair[1]);
        else if (g_str_equal(pair[0], "core.attributesfile"))
            *out_names_attributes = TRUE;
        else
            set_driver(conversion->drivers, pair[0] + strlen("filter."), pair[1]);
    }
    g_hash_table_foreach_remove(conversion->drivers, is_not_ours_to_run, NULL);
    return TRUE;
}

static char *
read_lines(const char *folder, const char *name)
{
    g_autofree char *path = g_canonicalize_filename(name, folder);
    g_autofree char *text = files_read(path);

    return text_is_empty(text) ? g_strdup("")
                               : g_strconcat(text + text_mark_length(text), "\n", NULL);
}

/* Git is asked for a path only where that is not the usual one, as this runs at every reset. */
static gboolean
read_attributes(Conversion *conversion, gboolean is_named, GError **error)
{
    const char *folder = conversion->folder;
    g_autofree char *dot_git = g_build_filename(folder, ".git", NULL);
    g_autofree char *global =
        is_named ? gitcmd_read(folder, ARGV("config", "--type=path", "core.attributesFile"), error)
                 : g_build_filename(g_get_user_config_dir(), "git", "attributes", NULL);

    if (global == NULL)
        return FALSE;

    g_autofree char *local =
        g_file_test(dot_git, G_FILE_TEST_IS_DIR)
            ? g_strdup(".git/info/attributes")
            : gitcmd_read(folder, ARGV("rev-parse", "--git-path", "info/attributes"), error);

    if (local == NULL)
        return FALSE;

    g_autofree char *systems = read_lines(folder, SYSTEM_ATTRIBUTES);
    g_autofree char *users = read_lines(folder, global);

    conversion->global_attributes = g_strconcat(systems, users, NULL);
    conversion->local_attributes = read_lines(folder, local);
    return TRUE;
}

static char *
digest_of(const Conversion *conversion)
{
    g_autoptr(GString) all = g_string_new(conversion->global_attributes);
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(conversion->drivers), (GCompareFunc)strcmp);

    g_string_append_printf(all, "\f%s", conversion->local_attributes);
    for (const GList *name = names; name != NULL; name = name->next) {
        const FilterDriver *driver = g_hash_table_lookup(conversion->drivers, name->data);

        g_string_append_printf(all, "\f%s\f%s\f%s\f%s", (char *)name->data,
                               text_or(driver->clean, ""), text_or(driver->smudge, ""),
                               text_or(driver->process, ""));
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, all->str, -1);
}

Conversion *
conversion_read(const char *checkout, const char *repository, GError **error)
{
    g_autoptr(Conversion) conversion = g_new0(Conversion, 1);
    g_autofree char *dot_git = g_build_filename(text_or(checkout, repository), ".git", NULL);
    gboolean names_attributes = FALSE;

    conversion->folder = g_strdup(g_file_test(dot_git, G_FILE_TEST_EXISTS) ? checkout : repository);
    conversion->drivers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, driver_free);
    if (!read_config(conversion, &names_attributes, error) ||
        !read_attributes(conversion, names_attributes, error))
        return NULL;
    conversion->digest = digest_of(conversion);
    return g_steal_pointer(&conversion);
}

void
conversion_free(Conversion *conversion)
{
    g_free(conversion->folder);
    g_free(conversion->autocrlf);
    g_free(conversion->eol);
    g_free(conversion->global_attributes);
    g_free(conversion->local_attributes);
    g_hash_table_unref(conversion->drivers);
    g_free(conversion->digest);
    g_free(conversion);
}

gboolean
conversion_is_ciphertext(GBytes *stored)
{
    g_autoptr(GRegex) marks = g_regex_new(CIPHERTEXT, G_REGEX_RAW, 0, NULL);
    gsize size;
    const char *data = g_bytes_get_data(stored, &size);

    return size > 0 && g_regex_match_full(marks, data, (gssize)size, 0, 0, NULL, NULL);
}

gboolean
conversion_encrypts(const Conversion *conversion, const char *driver, GBytes *stored)
{
    const FilterDriver *known = g_hash_table_lookup(conversion->drivers, driver);
    g_autofree char *words =
        known == NULL ? g_strdup(driver)
                      : g_strjoin(" ", driver, text_or(known->clean, ""),
                                  text_or(known->smudge, ""), text_or(known->process, ""), NULL);

    return g_regex_match_simple(ENCRYPTING_WORD, words, G_REGEX_CASELESS | G_REGEX_RAW, 0) ||
           (stored != NULL && conversion_is_ciphertext(stored));
}

gboolean
conversion_needs(const Conversion *conversion, const char *driver)
{
    return g_hash_table_contains(conversion->drivers, driver) || g_str_equal(driver, LFS) ||
           conversion_encrypts(conversion, driver, NULL);
}

gboolean
conversion_is_attributes_file(const char *path)
{
    return g_str_equal(path, ".gitattributes") || g_str_has_suffix(path, "/.gitattributes");
}
