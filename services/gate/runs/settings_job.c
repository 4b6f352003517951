/*
 * The digest is the XOR of one hash for each file of settings. So it follows from an earlier
 * commit's and the files that changed since, and a landing costs no walk of the whole tree.
 */
#include "runs/settings_job.h"

#include "base/json.h"
#include "base/list.h"
#include "base/text.h"
#include "git/mirror.h"
#include "source/paths.h"

#define EMPTY_TREE "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

/* The lines of a TOML, INI, Python or Maven manifest that name a version or a dependency. */
#define VERSION_OR_DEPENDENCY                                                                      \
    "(?m)^\\[[\\w.-]*dependencies[\\w.-]*\\].*(\\n(?!\\[).*)*+|"                                   \
    "^\\s*+(dependencies|install_requires) *= *\\[(\"[^\"]*+\"|'[^']*+'|[^]])*+\\]|"               \
    "^[ \\t]*+version *=.*|<version>[^<]*+</version>|</?dependencies>|"                            \
    "<dependency>(?s:.*?)</dependency>|\\s++"

static char *
without_package_versions(const char *text)
{
    static const char *const keys[] = { "version", "dependencies", "devDependencies",
                                        "peerDependencies", "optionalDependencies" };
    g_autoptr(json_t) package = json_loads(text + text_mark_length(text), 0, NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(keys); i++)
        json_object_del(package, keys[i]);
    return package != NULL ? json_dumps(package, JSON_SORT_KEYS) : NULL;
}

static char *
without_versions(const char *text)
{
    g_autoptr(GRegex) noise = g_regex_new(VERSION_OR_DEPENDENCY, G_REGEX_RAW, 0, NULL);

    return g_regex_replace_literal(noise, text, -1, 0, "", 0, NULL);
}

guint64
settings_digest_of_file(const char *path, const char *text)
{
    g_autofree char *essence =
        g_str_has_suffix(path, "package.json") ? without_package_versions(text)
        : g_regex_match_simple("(\\.toml|setup\\.(py|cfg)|pom\\.xml)$", path, G_REGEX_RAW, 0)
            ? without_versions(text)
            : NULL;
    g_autofree char *named = g_strconcat(path, "\n", essence != NULL ? essence : text, NULL);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, named, -1);

    hash[2 * sizeof(guint64)] = '\0';
    return g_ascii_strtoull(hash, NULL, 16);
}

static guint64
digest_at(Mirror *mirror, const char *commit, const char *path)
{
    g_autoptr(GBytes) content = mirror_read(mirror, commit, path);
    gsize size = 0;
    const char *data = content != NULL ? g_bytes_get_data(content, &size) : NULL;
    g_autofree char *text = size > 0 ? g_strndup(data, size) : NULL;

    return text != NULL ? settings_digest_of_file(path, text) : 0;
}

static gpointer
run(gconstpointer request, GError **error)
{
    const SettingsDigest *known = request;
    const char *from = text_or(known->commit, EMPTY_TREE);
    g_autoptr(Mirror) mirror = mirror_open(known->repo, error);
    g_autoptr(GPtrArray) changes =
        mirror != NULL ? mirror_changes(mirror, from, known->wanted, error) : NULL;

    if (changes == NULL)
        return NULL;

    SettingsDigest *read = pb_new(settings_digest);

    read->digest = known->digest;
    FOR_EACH (MirrorChange, change, changes)
        if (path_kind(change->path) == PATH_RUNNER_SETTINGS)
            read->digest ^= digest_at(mirror, from, change->path) ^
                            digest_at(mirror, known->wanted, change->path);
    return read;
}

const JobKind settings_job = { .name = "settings",
                               .request = PB_TYPE(settings_digest),
                               .result = PB_TYPE(settings_digest),
                               .run = run };
