#include "detect/detect.h"

#include "base/json.h"
#include "base/text.h"

#include <string.h>

typedef struct {
    const char *lockfile, *install;
    const char *test;      /* runs the test script */
    const char *with_more; /* the same, where further arguments reach the script's tool */
} PackageManager;

static const PackageManager managers[] = {
    { "pnpm-lock.yaml", "pnpm install --frozen-lockfile", "pnpm test", "pnpm test" },
    { ".yarnrc.yml", "yarn install --immutable", "yarn test", "yarn test" },
    { "yarn.lock", "yarn install --frozen-lockfile", "yarn test", "yarn test" },
    { "bun.lock*", "bun install --frozen-lockfile", "bun run test", "bun run test" },
    { "package-lock.json", "npm ci", "npm test", "npm test --" },
    { "npm-shrinkwrap.json", "npm ci", "npm test", "npm test --" },
};

static const PackageManager without_lockfile = { NULL, "npm install --no-package-lock", "npm test",
                                                 "npm test --" };

/* A task may add a project's first dependency. Until then, npm is not needed. */
#define INSTALL_IF_NEEDED                                                                          \
    "if grep -qs 'ependencies\"' package.json; then npm install --no-package-lock; fi"

/* A project that changed managers may have kept the old lockfile: `packageManager` decides. */
static const PackageManager *
find_manager(const ProjectFiles *project, const json_t *package)
{
    const char *declared = json_get_text(package, "packageManager");
    const PackageManager *first = NULL;

    for (const PackageManager *each = managers; each < managers + G_N_ELEMENTS(managers); each++) {
        if (!project_has(project, each->lockfile))
            continue;
        if (strncmp(declared, each->install, strcspn(each->install, " ")) == 0)
            return each;
        first = first != NULL ? first : each;
    }
    return first != NULL ? first : &without_lockfile;
}

static gboolean
needs_packages(const json_t *package)
{
    return json_object_size(json_object_get(package, "dependencies")) > 0 ||
           json_object_size(json_object_get(package, "devDependencies")) > 0 ||
           json_object_get(package, "workspaces") != NULL;
}

/* A preset appends its own flags, so it fits only a script that is one call of its tool. */
static gboolean
is_one_call(const char *script, const char *tool)
{
    return g_str_has_prefix(script, tool) && strchr(" ", script[strlen(tool)]) != NULL &&
           strpbrk(script, "&|;<>") == NULL;
}

static json_t *
read_package(ProjectFiles *project)
{
    const char *text = project_read(project, "package.json");

    return json_loads(text + strcspn(text, "{"), 0, NULL); /* npm allows a byte order mark. */
}

/* NULL if there is none, or only the one that `npm init` writes. */
static const char *
test_script(const json_t *package)
{
    const char *script = json_get_text(json_object_get(package, "scripts"), "test");

    return text_is_empty(script) || strstr(script, "no test specified") != NULL ? NULL : script;
}

void
detect_node_setup(ProjectFiles *project, RepoConfig *found)
{
    g_autoptr(json_t) package = read_package(project);
    const PackageManager *manager = find_manager(project, package);

    if (package != NULL && (manager->lockfile != NULL || needs_packages(package)))
        detect_add_setup(found, manager->install);
    else if (test_script(package) != NULL)
        detect_add_setup(found, INSTALL_IF_NEEDED);
}

void
detect_node(ProjectFiles *project, RepoConfig *found)
{
    g_autoptr(json_t) package = read_package(project);
    const PackageManager *manager = find_manager(project, package);
    const json_t *scripts = json_object_get(package, "scripts");
    const char *script = test_script(package);

    detect_node_setup(project, found);
    if (script == NULL)
        return;
    if (is_one_call(script, "jest"))
        detect_add_check(found, "node", "jest", manager->with_more);
    else if (is_one_call(script, "vitest"))
        detect_add_check(found, "node", "vitest", manager->with_more);
    else if (is_one_call(script, "node --test") && json_object_get(scripts, "pretest") == NULL)
        detect_add_check(found, "node", "node", script);
    else
        detect_add_check(found, "node", NULL, manager->test);
}

void
detect_node_typecheck(ProjectFiles *project, RepoConfig *found)
{
    static const char *const names[] = { "typecheck",   "type-check", "check-types", "check:types",
                                         "types:check", "test:types", "lint:types",  "tsc" };
    g_autoptr(json_t) package = read_package(project);
    const char *manager = find_manager(project, package)->install;

    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *script = json_get_text(json_object_get(package, "scripts"), names[i]);

        if (text_is_empty(script) || g_regex_match_simple(" (--watch|-w)( |$)", script, 0, 0))
            continue;

        /* With its errors read by name, those that the target already has stop no landing. */
        const gboolean named = is_one_call(script, "tsc") || is_one_call(script, "vue-tsc");
        g_autofree char *command =
            g_strdup_printf("%.*s run %s%s", (int)strcspn(manager, " "), manager, names[i],
                            named ? " >\"$NIGHTSHIFT_REPORT\"" : "");

        detect_add_named_check(found, "typecheck", NULL, command);
        found->checks[found->n_checks - 1]->has_format = named;
        found->checks[found->n_checks - 1]->format =
            named ? CHECK_CONFIG__FORMAT__LINT : CHECK_CONFIG__FORMAT__EXIT;
        return;
    }
}
