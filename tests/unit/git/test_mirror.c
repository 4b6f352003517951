/* What the mirror says when it cannot do as asked must never pass for an answer. */
#include "base/files.h"
#include "base/site.h"
#include "git/command.h"
#include "git/mirror.h"

#include <signal.h>
#include <sys/resource.h>

#define EMPTY_TREE "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
#define ABSENT "0123456789012345678901234567890123456789"

typedef struct {
    char *state, *root;
    Mirror *mirror;
} Fixture;

static char *
commit_on(const Fixture *fixture, const char *parent, const char *message, GError **error)
{
    return mirror_commit(fixture->mirror, EMPTY_TREE, ARGV(parent), message, error);
}

static void
set_up(Fixture *fixture, gconstpointer data G_GNUC_UNUSED)
{
    fixture->state = g_dir_make_tmp("mirror-XXXXXX", NULL);
    g_setenv(SITE_STATE_VARIABLE, fixture->state, TRUE);

    g_autofree char *path = mirror_path("repo");

    g_assert_true(gitcmd_do(NULL, ARGV("init", "--quiet", "--bare", path), NULL));
    g_assert_true(gitcmd_do(path, ARGV("hash-object", "-w", "-t", "tree", "/dev/null"), NULL));
    fixture->mirror = mirror_open("repo", NULL);
    fixture->root = commit_on(fixture, NULL, "Root\n", NULL);
    g_assert_nonnull(fixture->root);
}

static void
tear_down(Fixture *fixture, gconstpointer data G_GNUC_UNUSED)
{
    mirror_free(fixture->mirror);
    g_assert_true(files_remove(fixture->state, NULL));
    g_free(fixture->state);
    g_free(fixture->root);
}

static void
test_a_refused_write_gives_no_commit(Fixture *fixture, gconstpointer data G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    struct rlimit usual;

    signal(SIGXFSZ, SIG_IGN);
    g_assert_no_errno(getrlimit(RLIMIT_FSIZE, &usual));
    g_assert_no_errno(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 0, usual.rlim_max }));

    g_autofree char *commit = commit_on(fixture, fixture->root, "Refused\n", &error);

    g_assert_no_errno(setrlimit(RLIMIT_FSIZE, &usual));
    g_assert_null(commit);
    g_assert_nonnull(strstr(error->message, "File too large"));
}

static void
test_merge_bases(Fixture *fixture, gconstpointer data G_GNUC_UNUSED)
{
    g_autofree char *left = commit_on(fixture, fixture->root, "Left\n", NULL);
    g_autofree char *right = commit_on(fixture, fixture->root, "Right\n", NULL);
    g_autofree char *stranger = commit_on(fixture, NULL, "Stranger\n", NULL);
    g_autofree char *shared = mirror_merge_base(fixture->mirror, left, right, NULL);
    g_autofree char *none = mirror_merge_base(fixture->mirror, left, stranger, NULL);
    g_autoptr(GError) error = NULL;

    g_assert_cmpstr(shared, ==, fixture->root);
    g_assert_cmpstr(none, ==, "");
    g_assert_null(mirror_merge_base(fixture->mirror, left, ABSENT, &error));
    g_assert_nonnull(strstr(error->message, ABSENT));
}

static void
test_containment(Fixture *fixture, gconstpointer data G_GNUC_UNUSED)
{
    g_autofree char *child = commit_on(fixture, fixture->root, "Child\n", NULL);

    g_assert_true(mirror_contains(fixture->mirror, child, child));
    g_assert_true(mirror_contains(fixture->mirror, child, fixture->root));
    g_assert_false(mirror_contains(fixture->mirror, fixture->root, child));
    g_assert_false(mirror_contains(fixture->mirror, child, ABSENT));
    g_assert_false(mirror_contains(fixture->mirror, ABSENT, child));
    g_assert_false(mirror_contains(fixture->mirror, ABSENT, ABSENT));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add("/mirror/a-refused-write", Fixture, NULL, set_up,
               test_a_refused_write_gives_no_commit, tear_down);
    g_test_add("/mirror/merge-bases", Fixture, NULL, set_up, test_merge_bases, tear_down);
    g_test_add("/mirror/containment", Fixture, NULL, set_up, test_containment, tear_down);
    return g_test_run();
}
