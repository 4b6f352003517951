/*
 * Keeps a task from passing by weakening the checks, or from changing code that runs outside the
 * sandbox. Protected are the CI files, the `protect` patterns, and the scripts that the configured
 * commands run, as scripts.c finds them on the base commit.
 *
 * A script that is a file is protected whole. Ordinary work often edits a package.json or a
 * makefile, so there only the entry that a command names is protected: it may gain lines, but lose
 * none.
 */
#include "merge/protect.h"

#include "base/error.h"
#include "base/list.h"
#include "git/glob.h"
#include "merge/scripts.h"

#define DEEPEST_SCRIPT 4

static char *const always_protected[] = {
    "nightshift.yml", ".github/workflows",   ".github/actions",
    ".gitlab-ci.yml", ".gitlab/ci",          ".circleci",
    ".buildkite",     ".travis.yml",         ".woodpecker*",
    ".drone.yml",     ".forgejo/workflows",  ".gitea/workflows",
    "Jenkinsfile",    "azure-pipelines.yml", "bitbucket-pipelines.yml",
};

struct Protection {
    Mirror *mirror;
    const RepoConfig *repo;
    const char *onto;
    GHashTable *files;
    GPtrArray *entries;    /* Script: the protected entries of package.json files and makefiles */
    GPtrArray *found;      /* the arrays that own those Scripts */
    GPtrArray *unreadable; /* paths */
};

static char *
read_text(const Protection *protection, const char *commit, const char *path)
{
    g_autoptr(GBytes) content = mirror_read(protection->mirror, commit, path);
    const MirrorEntry unreadable =
        content == NULL ? mirror_entry(protection->mirror, commit, path) : MIRROR_NOTHING;
    gsize size = 0;
    const char *data = content != NULL ? g_bytes_get_data(content, &size) : NULL;

    if (unreadable == MIRROR_FILE || unreadable == MIRROR_LINK)
        g_ptr_array_add(protection->unreadable, g_strdup(path));
    return size > 0 ? g_strndup(data, size) : g_strdup("");
}

static GStrv
lines_at(const Protection *protection, const Script *script, const char *commit)
{
    g_autofree char *text = read_text(protection, commit, script->path);

    return script_lines(script, text);
}

/*
 * Protects a file. If its path goes through symbolic links, protects those and the real file too.
 */
static void
add_file(Protection *protection, const char *path)
{
    if (!g_hash_table_add(protection->files, g_strdup(path)) || strlen(path) > 1024)
        return;
    for (const char *end = path; *end != '\0';) {
        end += 1 + strcspn(end + 1, "/");

        g_autofree char *prefix = g_strndup(path, end - path);

        if (mirror_entry(protection->mirror, protection->onto, prefix) != MIRROR_LINK)
            continue;

        g_autofree char *target = read_text(protection, protection->onto, prefix);
        g_autofree char *joined = g_strdup_printf("/%s/../%s%s", prefix, target, end);
        g_autofree char *resolved = g_canonicalize_filename(joined, NULL);

        g_hash_table_add(protection->files, g_steal_pointer(&prefix));
        add_file(protection, resolved + 1);
        return;
    }
}

static void add_command(Protection *protection, const char *command, const char *folder,
                        guint depth);

static void
add_entry(Protection *protection, Script *script, guint depth)
{
    g_auto(GStrv) lines = lines_at(protection, script, protection->onto);
    g_autofree char *folder = g_path_get_dirname(script->path);

    g_ptr_array_add(protection->entries, script);
    /* Do not follow prerequisites: most are build rules, which any task may change. */
    for (char **line = lines; *line != NULL && depth < DEEPEST_SCRIPT; line++)
        if (script->kind != SCRIPT_MAKE || !g_str_has_prefix(*line, "make "))
            add_command(protection, *line, folder, depth + 1);
}

static gboolean
is_behind_link(const Protection *protection, const char *path)
{
    for (const char *end = strchr(path, '/'); end != NULL; end = strchr(end + 1, '/')) {
        g_autofree char *folder = g_strndup(path, end - path);

        if (mirror_entry(protection->mirror, protection->onto, folder) == MIRROR_LINK)
            return TRUE;
    }
    return FALSE;
}

static void
add_word(Protection *protection, const Script *word, guint depth)
{
    const MirrorEntry entry = mirror_entry(protection->mirror, protection->onto, word->path);
    g_autofree char *text =
        entry == MIRROR_FILE ? read_text(protection, protection->onto, word->path) : NULL;

    /* Behind a link there may be any file, so the name alone decides. */
    if (entry != MIRROR_FOLDER && script_is_run(word, text != NULL ? text : "#!", depth == 0) &&
        (entry != MIRROR_NOTHING || is_behind_link(protection, word->path)))
        add_file(protection, word->path);
}

static void
add_command(Protection *protection, const char *command, const char *folder, guint depth)
{
    GPtrArray *scripts = scripts_named(command, folder, protection->repo->path);

    g_ptr_array_add(protection->found, scripts);
    /* Below depth 0, a file given to node or python is usually a test, which tasks may edit. */
    FOR_EACH (Script, script, scripts) {
        if (script->kind == SCRIPT_PACKAGE || script->kind == SCRIPT_MAKE)
            add_entry(protection, script, depth);
        else if (script->kind == SCRIPT_WORD || script->kind == SCRIPT_PATH)
            add_word(protection, script, depth);
        else if (script->kind == SCRIPT_SHELL || depth == 0)
            add_file(protection, script->path);
    }
}

/* Protects the scripts of commands that run outside any sandbox, or as an agent. */
static void
add_config(Protection *protection, const Config *config)
{
    for (gsize i = 0; i < config->n_notify; i++)
        add_command(protection, config->notify[i]->command, config->notify[i]->cwd, 0);
    for (gsize i = 0; config->heartbeat != NULL && i < config->heartbeat->n_probes; i++)
        add_command(protection, config->heartbeat->probes[i]->run,
                    config->heartbeat->probes[i]->cwd, 0);
    for (gsize i = 0; i < config->n_resources; i++)
        add_command(protection, config->resources[i]->busy_when, "", 0);
    for (gsize i = 0; i < config->n_agents; i++)
        add_command(protection, config->agents[i]->command, "", 0);
    if (config->budget != NULL)
        add_command(protection, config->budget->ccusage, "", 0);
}

/*
 * Git runs a filter in the checkout, so once a change to its script has landed, that runs as the
 * user.
 */
static void
add_filter_command(Protection *protection, const char *command)
{
    g_autoptr(GString) text = g_string_new(command);

    g_string_replace(text, "$(git rev-parse --show-toplevel)", ".", 0);
    add_command(protection, text->str, "", 0);
}

Protection *
protection_new(Mirror *mirror, const ChainRequest *request, const Conversion *conversion)
{
    Protection *protection = g_new0(Protection, 1);

    protection->mirror = mirror;
    protection->repo = request->repo;
    protection->onto = request->onto;
    protection->files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    protection->entries = g_ptr_array_new();
    protection->found = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    protection->unreadable = g_ptr_array_new_with_free_func(g_free);
    add_file(protection, always_protected[0]);
    for (gsize i = 0; i < request->repo->n_checks; i++) {
        const CheckConfig *check = request->repo->checks[i];

        add_command(protection, check->run, "", 0);
        add_command(protection, check->rerun, "", 0);
        add_command(protection, check->canary, "", 0);
    }
    for (gsize i = 0; i < request->repo->n_services; i++) {
        add_command(protection, request->repo->services[i]->run, "", 0);
        add_command(protection, request->repo->services[i]->ready, "", 0);
    }
    FOR_EACH_PAIR (name, value, conversion->drivers) {
        const FilterDriver *driver = value;

        add_filter_command(protection, driver->clean);
        add_filter_command(protection, driver->smudge);
        add_filter_command(protection, driver->process);
    }
    if (request->config != NULL)
        add_config(protection, request->config);
    return protection;
}

void
protection_free(Protection *protection)
{
    g_hash_table_unref(protection->files);
    g_ptr_array_unref(protection->entries);
    g_ptr_array_unref(protection->found);
    g_ptr_array_unref(protection->unreadable);
    g_free(protection);
}

static gboolean
is_weakened(const Protection *protection, const Script *script, const char *before,
            const char *after)
{
    g_auto(GStrv) was = lines_at(protection, script, before);
    g_auto(GStrv) now = lines_at(protection, script, after);

    /* A new makefile can take the place of one that make looks for later. */
    if (script->kind == SCRIPT_MAKE &&
        mirror_entry(protection->mirror, before, script->path) != MIRROR_FILE)
        return TRUE;
    for (char **line = was; *line != NULL; line++)
        if (!g_strv_contains((const char *const *)now, *line))
            return TRUE;
    return FALSE;
}

gboolean
protection_covers(const Protection *protection, const char *path, const char *before,
                  const char *after)
{
    if (g_hash_table_contains(protection->files, path) ||
        glob_any_matches(always_protected, G_N_ELEMENTS(always_protected), path) ||
        glob_any_matches(protection->repo->protect, protection->repo->n_protect, path))
        return TRUE;
    FOR_EACH (Script, script, protection->entries)
        if (g_str_equal(script->path, path) && is_weakened(protection, script, before, after))
            return TRUE;
    return FALSE;
}

gboolean
protection_check(const Protection *protection, GError **error)
{
    return protection->unreadable->len == 0 ||
           fail(error, ERROR_FAILED, "cannot read %s in the mirror",
                (char *)protection->unreadable->pdata[0]);
}
