/* Whatever is listed, a hidden folder is out of sight, and settling changes no one's access. */
#include "sandbox/view.h"

#include "base/files.h"
#include "base/list.h"
#include "sandbox/safepath.h"

#define ROUNDS 2000

static char *root;

static char *
random_path(GRand *random)
{
    GString *path = g_string_new(root);

    /* "a-" sorts between "a" and "a/". */
    for (int depth = g_rand_int_range(random, 0, 4); depth > 0; depth--)
        g_string_append(path, g_rand_boolean(random) ? "/a" : "/a-");
    g_mkdir_with_parents(path->str, 0700);
    return g_string_free(path, FALSE);
}

static void
test_hidden_whatever_is_listed(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(SandboxView) view = view_new("/home", "/tree");
        g_autofree char *hidden = random_path(random);

        for (int i = 0; i < 5; i++) {
            g_autofree char *from = random_path(random), *to = random_path(random);

            view_add(view, g_rand_boolean(random) ? MOUNT_READ : MOUNT_WRITE, from,
                     i < 3 ? from : to);
        }
        view_normalize(view);
        view_hide(view, hidden);
        FOR_EACH (ViewMount, mount, view->mounts) {
            if (mount->from == NULL)
                continue;

            const char *rest = safepath_within(mount->from, hidden);
            g_autofree char *at = g_build_filename(mount->to, rest, NULL);

            g_assert_null(safepath_within(hidden, mount->from));
            g_assert_true(rest == NULL || view_find(view, at) != mount);
        }
    }
}

static void
test_settling_keeps_access(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);

    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(SandboxView) view = view_new("/home", "/tree");
        g_autofree char *asked = random_path(random);
        gboolean readable = FALSE, writable = FALSE;

        for (int i = 0; i < 4; i++) {
            g_autofree char *path = random_path(random);
            gboolean writes = g_rand_boolean(random), covers = safepath_within(path, asked) != NULL;

            view_add(view, writes ? MOUNT_WRITE : MOUNT_READ, path, path);
            readable |= covers;
            writable |= covers && writes;
        }
        view_normalize(view);

        const ViewMount *found = view_find(view, asked);

        g_assert_cmpint(found != NULL, ==, readable);
        g_assert_cmpint(found != NULL && found->kind == MOUNT_WRITE, ==, writable);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/view/hidden-whatever-is-listed", test_hidden_whatever_is_listed);
    g_test_add_func("/view/settling-keeps-access", test_settling_keeps_access);
    root = g_dir_make_tmp("view-XXXXXX", NULL);

    int status = g_test_run();

    files_remove(root, NULL);
    return status;
}
