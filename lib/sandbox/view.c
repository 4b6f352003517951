#include "sandbox/view.h"

#include "sandbox/safepath.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* By descriptor, since the command may since have put a link in place of a folder above it. */
typedef struct {
    Fd parent;
    char *name;
    gboolean is_folder;
} MountPoint;

static void
mount_free(gpointer data)
{
    ViewMount *mount = data;

    g_free(mount->from);
    g_free(mount->to);
    g_free(mount);
}

static void
point_remove(gpointer data)
{
    MountPoint *point = data;

    unlinkat(point->parent, point->name, point->is_folder ? AT_REMOVEDIR : 0);
    close(point->parent);
    g_free(point->name);
    g_free(point);
}

SandboxView *
view_new(const char *home, const char *tree)
{
    SandboxView view = {
        .mounts = g_ptr_array_new_with_free_func(mount_free),
        .home = g_strdup(home),
        .tree = g_strdup(tree),
        .mount_points = g_ptr_array_new_with_free_func(point_remove),
    };

    return g_memdup2(&view, sizeof view);
}

void
view_free(SandboxView *view)
{
    g_ptr_array_unref(view->mount_points);
    g_ptr_array_unref(view->mounts);
    g_free(view->home);
    g_free(view->tree);
    g_free(view);
}

static void
add(SandboxView *view, MountKind kind, const char *from, const char *to, gboolean ours)
{
    ViewMount mount = { kind, g_strdup(from), g_strdup(to), ours };

    g_ptr_array_add(view->mounts, g_memdup2(&mount, sizeof mount));
}

void
view_add(SandboxView *view, MountKind kind, const char *from, const char *to)
{
    add(view, kind, from, to, FALSE);
}

void
view_add_ours(SandboxView *view, MountKind kind, const char *from, const char *to)
{
    add(view, kind, from, to, TRUE);
}

/* Each link of a chain, since the first may lie in a folder that is shown as it is. */
static void
add_links(SandboxView *view, const char *path, const char *real)
{
    g_autofree char *name = g_canonicalize_filename(path, "/");

    for (int hops = 0; hops < 8 && !g_str_equal(name, real); hops++) {
        g_autofree char *target = g_file_read_link(name, NULL);
        g_autofree char *folder = g_path_get_dirname(name);
        g_autofree char *real_folder = safepath_resolve(folder);

        view_add(view, MOUNT_LINK, real, name);
        if (target == NULL || real_folder == NULL)
            return;
        g_free(name);
        name = g_canonicalize_filename(target, real_folder);
    }
}

void
view_show(SandboxView *view, MountKind kind, const char *path)
{
    g_autofree char *real = safepath_resolve(path);

    if (real == NULL)
        return;
    view_add(view, kind, real, real);
    add_links(view, path, real);
}

static int
rank(const ViewMount *mount)
{
    static const int ranks[] = {
        [MOUNT_DEVICE] = 1, [MOUNT_WRITE] = 2, [MOUNT_READ] = 3,
        [MOUNT_EMPTY] = 4,  [MOUNT_LINK] = 5,
    };

    return mount->ours ? 0 : ranks[mount->kind];
}

static int
outermost_first(gconstpointer a, gconstpointer b)
{
    const ViewMount *left = *(ViewMount *const *)a, *right = *(ViewMount *const *)b;
    int order = strcmp(left->to, right->to);

    return order != 0 ? order : rank(left) - rank(right);
}

static const ViewMount *
find_among(const SandboxView *view, guint count, const char *path)
{
    while (count-- > 0) {
        const ViewMount *mount = view->mounts->pdata[count];

        if (safepath_within(mount->to, path) != NULL)
            return mount;
    }
    return NULL;
}

const ViewMount *
view_find(const SandboxView *view, const char *path)
{
    return find_among(view, view->mounts->len, path);
}

static gboolean
is_in_place(const ViewMount *mount)
{
    return !mount->ours && g_strcmp0(mount->from, mount->to) == 0;
}

static gboolean
adds_nothing(const ViewMount *mount, const ViewMount *around)
{
    if (around == NULL)
        return FALSE;
    if (around->kind == MOUNT_LINK || g_str_equal(around->to, mount->to))
        return TRUE;
    if (!is_in_place(around))
        return FALSE;
    return mount->kind == MOUNT_LINK || (is_in_place(mount) && rank(mount) >= rank(around));
}

void
view_normalize(SandboxView *view)
{
    g_ptr_array_sort(view->mounts, outermost_first);
    for (guint i = 0; i < view->mounts->len;) {
        const ViewMount *mount = view->mounts->pdata[i];

        if (adds_nothing(mount, find_among(view, i, mount->to)))
            g_ptr_array_remove_index(view->mounts, i);
        else
            i++;
    }
}

static gboolean
is_users(const ViewMount *mount)
{
    return !mount->ours && mount->kind != MOUNT_EMPTY && mount->kind != MOUNT_LINK;
}

void
view_hide(SandboxView *view, const char *path)
{
    gboolean is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);

    for (guint i = view->mounts->len; i-- > 0;) {
        const ViewMount *mount = view->mounts->pdata[i];

        if (is_users(mount) && safepath_within(path, mount->from) != NULL)
            g_ptr_array_remove_index(view->mounts, i);
    }
    for (guint i = 0, count = view->mounts->len; i < count; i++) {
        const ViewMount *mount = view->mounts->pdata[i];
        const char *rest = is_users(mount) ? safepath_within(mount->from, path) : NULL;
        g_autofree char *at = rest != NULL ? g_build_filename(mount->to, rest, NULL) : NULL;

        if (at != NULL && find_among(view, count, at) == mount)
            view_add(view, is_folder ? MOUNT_EMPTY : MOUNT_READ, is_folder ? NULL : "/dev/null",
                     at);
    }
    g_ptr_array_sort(view->mounts, outermost_first);
}

void
view_protect(SandboxView *view, const char *path)
{
    const ViewMount *around = view_find(view, path);

    if (around == NULL || !is_in_place(around) || around->kind != MOUNT_WRITE)
        return;
    if (g_str_equal(around->to, path))
        g_ptr_array_remove(view->mounts, (gpointer)around);
    view_add(view, MOUNT_READ, path, path);
    g_ptr_array_sort(view->mounts, outermost_first);
}

static gboolean
make_entry(SandboxView *view, Fd parent, const char *name, const char *link, gboolean is_folder)
{
    struct stat found;

    if (fstatat(parent, name, &found, AT_SYMLINK_NOFOLLOW) == 0)
        return link == NULL && (is_folder ? S_ISDIR(found.st_mode) : S_ISREG(found.st_mode));

    int made = link != NULL ? symlinkat(link, parent, name)
               : is_folder  ? mkdirat(parent, name, 0755)
                            : mknodat(parent, name, S_IFREG | 0600, 0);

    if (made != 0) /* The disk is full, say: let the backend fail and say so. */
        return TRUE;

    MountPoint point = { fcntl(parent, F_DUPFD_CLOEXEC, 0), g_strdup(name),
                         is_folder && link == NULL };

    g_ptr_array_insert(view->mount_points, 0, g_memdup2(&point, sizeof point));
    return TRUE;
}

/* Whether the backend still has to mount it. */
static gboolean
make_point(SandboxView *view, const ViewMount *mount, const ViewMount *around)
{
    g_auto(GStrv) names = g_strsplit(safepath_within(around->to, mount->to), "/", -1);
    g_auto(Fd) folder = open(around->from, O_DIRECTORY | O_CLOEXEC);
    const char *link = mount->kind == MOUNT_LINK ? mount->from : NULL;
    char **name = names;

    for (; name[1] != NULL; name++) {
        if (!make_entry(view, folder, *name, NULL, TRUE))
            return FALSE;

        g_auto(Fd) parent = folder;

        folder = safepath_open_folder(parent, *name);
    }

    gboolean is_folder = mount->from == NULL || g_file_test(mount->from, G_FILE_TEST_IS_DIR);

    return make_entry(view, folder, *name, link, is_folder) && link == NULL;
}

void
view_make_mount_points(SandboxView *view)
{
    for (guint i = 0; i < view->mounts->len;) {
        const ViewMount *mount = view->mounts->pdata[i];
        const ViewMount *around = find_among(view, i, mount->to);

        if (around != NULL && around->ours && !make_point(view, mount, around))
            g_ptr_array_remove_index(view->mounts, i);
        else
            i++;
    }
}
