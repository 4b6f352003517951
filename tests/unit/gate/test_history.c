/* lib/receipt's reading of git, on merges that the gate really made. */
#include "repo_fixture.h"

#include "process/process.h"
#include "receipt/history.h"

#define REVERT_FIRST "git revert -m 1 --no-edit HEAD^"

/* What becomes of the first of two tasks that landed as one batch. */
static const struct Case {
    const char *name, *user;
    HistoryStanding standing;
    gboolean is_flawed;
} cases[] = {
    { "untouched", "", STANDING_LANDED },
    { "merged-from-the-side", "git checkout -qB x HEAD~2; save; git merge -q --no-edit main",
      STANDING_LANDED },
    { "reverted", REVERT_FIRST, STANDING_REVERTED },
    { "its-attempt-reverted", "git revert --no-edit HEAD^^2", STANDING_REVERTED },
    { "reverted-twice", REVERT_FIRST "; git revert --no-edit HEAD", STANDING_LANDED },
    { "dropped", "git reset -q --hard HEAD~2", STANDING_ABSENT },
    { "rebased-flat", "git rebase -qf HEAD~2", STANDING_ABSENT },
    { "cherry-picked",
      "m=$(git rev-parse HEAD^); git reset -q --hard HEAD~2; git cherry-pick -m 1 $m",
      STANDING_ABSENT, TRUE },
    { "cut-from-its-batch", "git reset -q --hard HEAD^", STANDING_LANDED, TRUE },
};

static void
test_case(gconstpointer data)
{
    const struct Case *c = data;
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__MERGE, "");
    pb_autofree Task *first = fixture_task(fixture, "first", NULL, "echo 1 > a");
    pb_autofree Task *second = fixture_task(fixture, "second", NULL, "echo 2 > c");
    pb_autofree Intent *intent = fixture_intent(fixture, TASKS(first, second));
    pb_autofree Published *published = fixture_publish(fixture, intent, NULL);
    const char *merge = intent->links[0]->commit;
    gboolean is_flawed = FALSE;
    HistoryStanding bounded;

    fixture_sh(fixture, "%s", c->user);

    g_autoptr(History) history = history_read(fixture->repo->path, ARGV("HEAD"), NULL);
    const GPtrArray *entries = history_entries(history);
    const HistoryEntry *entry;

    for (guint i = 0; i < entries->len; i++)
        is_flawed |= ((HistoryEntry *)entries->pdata[i])->flaw != NULL;
    g_assert_cmpint(is_flawed, ==, c->is_flawed);
    g_assert_cmpint(history_standing(history, "first", "", NULL), ==, c->standing);
    g_assert_cmpint(history_standing(history, "first", merge, &entry), ==, c->standing);
    g_assert_true(history_standing_at(fixture->repo->path, "HEAD", "first", merge, &bounded, NULL));
    g_assert_cmpint(bounded, ==, c->standing);
    g_assert_cmpint(history_standing(history, "first", intent->old_tip, NULL), ==,
                    STANDING_UNPROVED);
    g_assert_true(history_measure(history, 0, NULL));
    g_assert_true(entry == NULL ||
                  (entry->files == 1 && entry->insertions == 0 && entry->deletions == 19));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *name = g_strconcat("/history/", cases[i].name, NULL);

        g_test_add_data_func(name, &cases[i], test_case);
    }
    return g_test_run();
}
