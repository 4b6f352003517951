/*
 * Decides what a sandboxed command can see. The view starts empty, and add_mounts() adds to it:
 *
 *   1. for a user's command: its programs, toolchains, devices and the `sandbox` lists;
 *   2. the system folders, unless a Docker image brings its own;
 *   3. our own mounts: the tree, the private home and nightshift-init.
 *
 * The limits come last, so that no setting can undo them: the user's checkouts are never writable,
 * and the state folder and other slots are hidden. A place without a home is for our own git
 * commands, which skip step 1 and get no network.
 */
#include "sandbox/plan.h"

#include "base/error.h"
#include "base/list.h"
#include "base/site.h"
#include "base/text.h"
#include "process/process.h"
#include "sandbox/network/network.h"
#include "sandbox/resources.h"
#include "sandbox/safepath.h"
#include "sandbox/toolchains.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const system_folders[] = {
    "/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/nix/store", "/gnu/store",
};
static const char *const system_extras[] = {
    "/opt",
    "/etc/resolv.conf",
    "/sys/devices/system/cpu",
    "/var/cache/fontconfig",
};
static const char *const temporary_folders[] = { "/tmp", "/var/tmp", "/dev/shm" };

static const char *
named_home(void)
{
    return text_or(g_getenv("HOME"), g_get_home_dir());
}

char *
sandbox_user_home(void)
{
    g_autofree char *home = safepath_resolve(named_home());

    return home != NULL && !g_str_equal(home, "/") ? g_steal_pointer(&home)
                                                   : g_strdup("/home/nightshift");
}

static GStrv
command_words(const SandboxSpec *spec)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    if (spec->command != NULL)
        g_strv_builder_add_many(words, "/bin/sh", "-c", spec->command, "sh", NULL);
    if (spec->argv != NULL)
        g_strv_builder_addv(words, (const char **)spec->argv);
    return g_strv_builder_end(words);
}

static char *
expand(const SandboxView *view, const char *path)
{
    if (safepath_within("~", path) != NULL)
        return g_canonicalize_filename(safepath_within("~", path), view->home);
    return g_canonicalize_filename(path, view->tree);
}

/* The sandbox has its own / and home, so the user's are mounted entry by entry. */
static void
show_listed(SandboxView *view, MountKind kind, const char *listed)
{
    g_autofree char *path = expand(view, listed);
    g_autofree char *real = safepath_resolve(path);
    gboolean is_root = g_strcmp0(real, "/") == 0;

    if (!is_root && g_strcmp0(real, view->home) != 0) {
        view_show(view, kind, path);
        return;
    }

    g_autoptr(GDir) folder = g_dir_open(real, 0, NULL);

    for (const char *name; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        g_autofree char *entry = g_build_filename(real, name, NULL);

        if (!is_root || !g_strv_contains(ARGV("proc", "dev", "run", "tmp"), name))
            view_show(view, kind, entry);
    }
}

static void
show_mounts(SandboxView *view, const SandboxMount *mounts)
{
    for (const SandboxMount *mount = mounts; mount != NULL && mount->from != NULL; mount++) {
        MountKind kind = mount->writable ? MOUNT_WRITE : MOUNT_READ;
        g_autofree char *from = expand(view, mount->from);
        g_autofree char *real = safepath_resolve(from);
        g_autofree char *to = mount->to != NULL ? expand(view, mount->to) : NULL;

        if (to == NULL)
            view_show(view, kind, from);
        else if (real != NULL)
            view_add(view, kind, real, to);
    }
}

static void
show_programs(SandboxPlan *plan, const char *command, const char *const *argv)
{
    g_auto(GStrv) words = NULL;

    g_assert(command != NULL || argv != NULL);
    if (command != NULL && !g_shell_parse_argv(command, NULL, &words, NULL))
        return; /* The shell will say what is wrong with it. */

    const char *const *named = command != NULL ? (const char *const *)words : argv;
    gboolean on_path =
        strchr(named[0], '/') == NULL && plan->backend == SANDBOX_CONFIG__BACKEND__BUBBLEWRAP;
    g_autofree char *program = on_path ? g_find_program_in_path(named[0]) : NULL;

    if (program != NULL && safepath_within(plan->view->tree, program) == NULL)
        toolchains_show_program(plan->view, program);
    toolchains_show_named(plan->view, named, plan->place->tree);
}

static void
show_devices(SandboxView *view, const char *const *resources, const Config *config)
{
    for (; resources != NULL && *resources != NULL; resources++) {
        const ResourceConfig *resource = resources_find(config, *resources);

        for (gsize i = 0; resource != NULL && i < resource->n_devices; i++) {
            glob_t found = { 0 };

            glob(resource->devices[i], 0, NULL, &found);
            for (gsize j = 0; j < found.gl_pathc; j++)
                view_show(view, MOUNT_DEVICE, found.gl_pathv[j]);
            globfree(&found);
            view_show(view, MOUNT_READ, "/sys");
        }
    }
}

/* A Docker image has its own system folders, so drop the machine's. */
static void
drop_system(SandboxView *view)
{
    for (guint i = view->mounts->len; i-- > 0;) {
        const ViewMount *mount = view->mounts->pdata[i];

        for (gsize j = 0; j < G_N_ELEMENTS(system_folders); j++)
            if (!mount->ours && safepath_within(system_folders[j], mount->to) != NULL) {
                g_ptr_array_remove_index(view->mounts, i);
                break;
            }
    }
}

static void
show_users_files(SandboxPlan *plan)
{
    const SandboxConfig *config = plan->place->config->sandbox;
    const RepoConfig *repo = plan->spec->services_of;
    SandboxView *view = plan->view;

    show_programs(plan, plan->spec->command, plan->spec->argv);
    for (gsize i = 0; repo != NULL && i < repo->n_services; i++) {
        show_programs(plan, repo->services[i]->run, NULL);
        show_programs(plan, text_or(repo->services[i]->ready, ":"), NULL);
    }
    if (plan->backend == SANDBOX_CONFIG__BACKEND__DOCKER) {
        drop_system(view);
    } else {
        for (gsize i = 0; i < G_N_ELEMENTS(system_extras); i++)
            view_show(view, MOUNT_READ, system_extras[i]);
        toolchains_show(view);
    }
    for (gsize i = 0; i < config->n_read; i++)
        show_listed(view, MOUNT_READ, config->read[i]);
    for (gsize i = 0; i < config->n_write; i++)
        show_listed(view, MOUNT_WRITE, config->write[i]);
    show_mounts(view, plan->spec->mounts);
    show_devices(view, plan->spec->resources, plan->place->config);

    g_autofree char *home = g_canonicalize_filename(named_home(), "/");

    if (!g_str_equal(home, "/"))
        view_add(view, MOUNT_LINK, view->home, home);
}

static void
show_system(SandboxView *view)
{
    for (gsize i = 0; i < G_N_ELEMENTS(system_folders); i++)
        view_show(view, MOUNT_READ, system_folders[i]);
    for (const char *const *name = ARGV("git", "git-lfs"); *name != NULL; name++) {
        g_autofree char *program = g_find_program_in_path(*name);

        if (program != NULL)
            toolchains_show_program(view, program);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(temporary_folders); i++)
        view_add(view, MOUNT_EMPTY, NULL, temporary_folders[i]);
}

/* The folder itself stays: making and removing it would add a twentieth to a sandbox's start. */
static gboolean
empty_folder(const char *path, GError **error)
{
    chmod(path, 01777);

    g_auto(Fd) folder = open(path, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    g_autoptr(GPtrArray) names = folder >= 0 ? safepath_list(folder, error) : NULL;

    if (names == NULL)
        return folder < 0 && fail_errno(error, "cannot open %s", path);
    FOR_EACH (char, name, names)
        if (!safepath_remove(folder, name, error))
            return FALSE;
    return TRUE;
}

/*
 * bubblewrap would keep these in memory, which a runaway command could fill, and which killing it
 * would not free. A container has them on disk already, but for a small /dev/shm.
 */
static gboolean
put_temporary_folders_on_disk(SandboxPlan *plan, GError **error)
{
    FOR_EACH (ViewMount, mount, plan->view->mounts) {
        if (mount->kind != MOUNT_EMPTY)
            continue;
        mount->kind = MOUNT_WRITE;
        mount->from = g_build_filename(plan->place->control, "scratch", mount->to, NULL);
        mount->ours = TRUE;
        g_ptr_array_add(plan->scratch, g_strdup(mount->from));
        if (!files_make_folder(mount->from, error) || !empty_folder(mount->from, error))
            return FALSE;
    }
    return TRUE;
}

static void
show_our_files(const SandboxPlan *plan)
{
    const SandboxPlace *place = plan->place;
    g_autofree char *init = site_program("init");
    SandboxView *view = plan->view;

    view_add_ours(view, MOUNT_READ, init, PLAN_INIT_AT);
    view_add_ours(view, plan->spec->read_only ? MOUNT_READ : MOUNT_WRITE, place->tree, view->tree);
    if (place->home != NULL)
        view_add_ours(view, MOUNT_WRITE, place->home, view->home);
    for (const SandboxMount *mount = place->mounts; mount != NULL && mount->from != NULL; mount++)
        if (access(mount->from, F_OK) == 0)
            view_add_ours(view, mount->writable ? MOUNT_WRITE : MOUNT_READ, mount->from, mount->to);
    if (resources_are_offered(place)) {
        g_autofree char *folder = g_build_filename(place->control, RESOURCES_FOLDER, NULL);

        view_add_ours(view, MOUNT_READ, folder, SANDBOX_ROOT "/" RESOURCES_FOLDER);
        if (plan->backend == SANDBOX_CONFIG__BACKEND__DOCKER) /* The PATH is the image's. */
            view_add_ours(view, MOUNT_READ, init, "/usr/local/bin/" SANDBOX_RESOURCE_PROGRAM);
    }
}

static GPtrArray *secrets; /* Found once in a worker's short life. */

static int
note_secret(const char *path, const struct stat *file, int type, struct FTW *at G_GNUC_UNUSED)
{
    if (type == FTW_NS || (file->st_mode & S_IROTH) != 0 || file->st_size == 0)
        return FTW_CONTINUE;
    g_ptr_array_add(secrets, g_strdup(path));
    return type == FTW_D ? FTW_SKIP_SUBTREE : FTW_CONTINUE;
}

/* A root user who is mapped to another id inside can still read /etc/shadow and host keys. */
static void
hide_roots_secrets(SandboxView *view)
{
    if (secrets == NULL) {
        secrets = g_ptr_array_new();
        nftw("/etc", note_secret, 16, FTW_PHYS | FTW_ACTIONRETVAL);
    }
    FOR_EACH (char, secret, secrets)
        if (access(secret, F_OK) == 0)
            view_hide(view, secret);
}

static gboolean
add_account_for_root(const SandboxPlan *plan, GError **error)
{
    g_autofree char *path = g_build_filename(plan->place->control, "passwd", NULL);
    g_autofree char *accounts = g_strdup_printf("root:x:0:0::/root:/bin/sh\n"
                                                "nightshift:x:%d:%u::%s:/bin/sh\n"
                                                "nobody:x:65534:65534::/nonexistent:/bin/false\n",
                                                PLAN_UID_FOR_ROOT, getgid(), plan->view->home);

    view_add_ours(plan->view, MOUNT_READ, path, "/etc/passwd");
    return safepath_write(plan->place->control, "passwd", accounts, error);
}

/* These apply whatever the `sandbox` lists say. */
static void
enforce_limits(const SandboxPlan *plan)
{
    const Config *config = plan->place->config;
    g_autofree char *state = safepath_resolve(site_state());

    for (gsize i = 0; i < config->n_repos; i++) {
        g_autofree char *checkout = safepath_resolve(config->repos[i]->path);

        if (checkout != NULL)
            view_protect(plan->view, checkout);
    }
    if (state == NULL)
        return;

    g_autofree char *git_folder = g_path_get_dirname(state);
    g_autofree char *head = g_build_filename(git_folder, "HEAD", NULL);
    g_autofree char *slots = site_slots();

    if (access(head, F_OK) == 0)
        view_protect(plan->view, git_folder);
    view_hide(plan->view, state);
    if (slots != NULL) { /* With those of other repositories, which lie beside them. */
        g_autofree char *all_slots = g_path_get_dirname(slots);

        view_hide(plan->view, all_slots);
    }
}

/* With nothing mounted, HOME is elsewhere, and reaches the toolchains through links. */
static void
keep_only_home_links(SandboxView *view, const char *home)
{
    for (guint i = view->mounts->len; i-- > 0;) {
        ViewMount *mount = view->mounts->pdata[i];

        if (mount->ours || mount->from == NULL || safepath_within(view->home, mount->to) == NULL)
            g_ptr_array_remove_index(view->mounts, i);
        else
            mount->kind = MOUNT_LINK;
    }
    if (home != NULL)
        view_add_ours(view, MOUNT_WRITE, home, view->home);
}

static gboolean
add_mounts(SandboxPlan *plan, GError **error)
{
    gboolean is_bubblewrap = plan->backend == SANDBOX_CONFIG__BACKEND__BUBBLEWRAP;
    gboolean is_users = plan->place->home != NULL;
    gboolean maps_root = is_bubblewrap && is_users && getuid() == 0;

    if (is_users)
        show_users_files(plan);
    if (is_bubblewrap)
        show_system(plan->view);
    show_our_files(plan);
    if (maps_root && !add_account_for_root(plan, error))
        return FALSE;
    if (plan->backend == SANDBOX_CONFIG__BACKEND__NONE)
        keep_only_home_links(plan->view, plan->place->home);
    view_normalize(plan->view);
    if (is_bubblewrap && is_users && !put_temporary_folders_on_disk(plan, error))
        return FALSE;
    if (maps_root)
        hide_roots_secrets(plan->view);
    enforce_limits(plan);
    view_make_mount_points(plan->view);
    return TRUE;
}

gboolean
plan_make(SandboxPlan *plan, const SandboxPlace *place, const SandboxSpec *spec, GError **error)
{
    const SandboxConfig *config = place->config->sandbox;
    g_autofree char *home = sandbox_user_home();

    *plan = (SandboxPlan){
        .place = place,
        .spec = spec,
        .backend = config->backend,
        .shares_network =
            place->home != NULL && sandbox_shares_network(place->config, spec->needs_network),
        .view = view_new(home, place->tree_at),
        .scratch = g_ptr_array_new_with_free_func(g_free),
        .argv = command_words(spec),
    };
    if (place->home == NULL && plan->backend == SANDBOX_CONFIG__BACKEND__DOCKER)
        plan->backend = SANDBOX_CONFIG__BACKEND__BUBBLEWRAP; /* The image may have no git. */
    for (const SandboxFile *file = spec->home_files; file != NULL && file->name != NULL; file++)
        if (!safepath_write(place->home, file->name, file->text, error))
            return FALSE;
    plan_add_environment(plan);
    plan->network = run_network_new(plan, error);
    return plan->network != NULL && add_mounts(plan, error);
}

void
plan_clear(SandboxPlan *plan)
{
    g_clear_pointer(&plan->network, run_network_free);
    g_clear_pointer(&plan->view, view_free);
    for (guint i = 0; plan->scratch != NULL && i < plan->scratch->len; i++)
        empty_folder(plan->scratch->pdata[i], NULL);
    g_clear_pointer(&plan->scratch, g_ptr_array_unref);
    g_clear_pointer(&plan->env, g_strfreev);
    g_clear_pointer(&plan->argv, g_strfreev);
}
