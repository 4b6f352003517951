/*
 * A write that is cut off after any number of swaps can be finished or undone, and loses no edit.
 */
#include "base/pb.h"
#include "checkout/swap.h"

/* NULL is no file. Between them, `x` turns from a file into a folder, and `y` back. */
static const struct {
    const char *path, *before, *after;
} changes[] = {
    { "edited", "old", "new" },     { "x", "old", NULL },     { "x/inner", NULL, "new" },
    { "y/inner", "old", NULL },     { "y", NULL, "new" },     { "deep/er/added", NULL, "new" },
    { "dir/removed", "old", NULL }, { "last", "old", "new" },
};

typedef struct {
    char *folder;
    WriteJournal *journal;
    WritePlan *plan;
    GPtrArray *found;
} Fixture;

static void
put(const char *root, const char *path, const char *text)
{
    g_autofree char *full = g_build_filename(root, path, NULL);
    g_autofree char *folder = g_path_get_dirname(full);

    if (text != NULL)
        g_assert_true(files_make_folder(folder, NULL) &&
                      g_file_set_contents_full(full, text, -1, 0, 0600, NULL));
}

static void
assert_text(const Fixture *fixture, const char *path, const char *expected)
{
    g_autofree char *full = g_build_filename(fixture->plan->worktree, path, NULL);
    g_autofree char *text = files_read(full);

    g_assert_cmpstr(text, ==, expected);
}

/* Leaves the write cut off after the first `done` changes. */
static void
set_up(Fixture *fixture, gconstpointer done)
{
    fixture->folder = g_dir_make_tmp("swap-XXXXXX", NULL);
    fixture->journal = write_journal_open(fixture->folder, NULL);
    fixture->plan = pb_new(write_plan);
    fixture->found = g_ptr_array_new_with_free_func(g_free);
    pb_setf(&fixture->plan->worktree, "%s/worktree", fixture->folder);

    g_autofree char *tree = g_build_filename(fixture->journal->stage, "tree", NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(changes); i++) {
        FileSwap *file = pb_new(file_swap);

        put(fixture->plan->worktree, changes[i].path, changes[i].before);
        put(tree, changes[i].path, changes[i].after);
        pb_set(&file->path, changes[i].path);
        file->before = swap_stamp(fixture->plan->worktree, file->path);
        pb_append(fixture->plan, files, file);
    }
    g_assert_true(swap_fill_slots(fixture->journal, fixture->plan, tree, NULL));

    WritePlan start = *fixture->plan;

    start.n_files = GPOINTER_TO_SIZE(done);
    g_assert_true(swap_forward(fixture->journal, &start, fixture->found, NULL));
}

static void
tear_down(Fixture *fixture, gconstpointer done G_GNUC_UNUSED)
{
    g_assert_true(files_remove(fixture->folder, NULL));
    write_journal_close(fixture->journal);
    pb_free(fixture->plan);
    g_ptr_array_unref(fixture->found);
    g_free(fixture->folder);
}

static void
test_finish(Fixture *fixture, gconstpointer done G_GNUC_UNUSED)
{
    g_assert_true(swap_forward(fixture->journal, fixture->plan, fixture->found, NULL));
    swap_find_late_edits(fixture->journal, fixture->plan, fixture->found);
    g_assert_cmpuint(fixture->found->len, ==, 0);
    for (gsize i = 0; i < G_N_ELEMENTS(changes); i++)
        assert_text(fixture, changes[i].path, changes[i].after);
}

static void
test_undo_keeps_an_edit(Fixture *fixture, gconstpointer done)
{
    put(fixture->plan->worktree, "edited", "the user's");
    g_assert_true(swap_back(fixture->journal, fixture->plan, NULL, fixture->found, NULL));
    g_assert_cmpuint(fixture->found->len, ==, done != NULL);
    assert_text(fixture, "edited", "the user's");
    for (gsize i = 1; i < G_N_ELEMENTS(changes); i++)
        assert_text(fixture, changes[i].path, changes[i].before);
}

static void
test_rescue(Fixture *fixture, gconstpointer done G_GNUC_UNUSED)
{
    put(fixture->journal->stage, "0", "written through an open file");
    g_assert_true(swap_rescue(fixture->journal, fixture->plan, fixture->found, NULL));
    g_assert_cmpuint(fixture->found->len, ==, 1);
    assert_text(fixture, fixture->found->pdata[0], "written through an open file");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize done = 0; done <= G_N_ELEMENTS(changes); done++) {
        g_autofree char *finish = g_strdup_printf("/swap/finish-after-%zu", done);
        g_autofree char *undo = g_strdup_printf("/swap/undo-after-%zu", done);

        g_test_add(finish, Fixture, GSIZE_TO_POINTER(done), set_up, test_finish, tear_down);
        g_test_add(undo, Fixture, GSIZE_TO_POINTER(done), set_up, test_undo_keeps_an_edit,
                   tear_down);
    }
    g_test_add("/swap/rescue", Fixture, GSIZE_TO_POINTER(1), set_up, test_rescue, tear_down);
    return g_test_run();
}
