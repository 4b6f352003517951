#include "repo_fixture.h"

#include "base/list.h"

static void
assert_refused(const Chain *chain, const char *task, Failure__Cause cause, const char *words)
{
    g_assert_cmpuint(chain->n_rejections, ==, 1);
    g_assert_cmpstr(chain->rejections[0]->task, ==, task);
    g_assert_cmpint(chain->rejections[0]->input->failure->cause, ==, cause);
    g_assert_nonnull(strstr(chain->rejections[0]->input->failure->summary, words));
}

static void
test_conflict_counts_only_against_the_target(void)
{
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__MERGE, "");
    pb_autofree Task *first = fixture_task(fixture, "first", NULL, "echo 1 > a");
    pb_autofree Task *rival = fixture_task(fixture, "rival", NULL, "echo 2 > a");
    pb_autofree Task *twin = fixture_task(fixture, "twin", NULL, "echo 1 > a");
    pb_autofree Task *late = fixture_task(fixture, "late", NULL, "echo 2 > b");

    fixture_sh(fixture, "echo 3 > b; save");
    fixture_sync(fixture);

    pb_autofree Chain *chain = fixture_chain(fixture, TASKS(first, rival, twin, late));

    g_assert_cmpuint(chain->n_links, ==, 1);
    assert_refused(chain, "late", FAILURE__CAUSE__CONFLICT, "target: b");
}

static void
test_empty_merge_never_lands(void)
{
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__MERGE, "");
    pb_autofree Task *task = fixture_task(fixture, "same", NULL, "echo 1 > a");

    fixture_sh(fixture, "echo 1 > a; save");
    fixture_sync(fixture);

    pb_autofree Chain *chain = fixture_chain(fixture, TASKS(task));

    assert_refused(chain, "same", FAILURE__CAUSE__EMPTY, "changes nothing");
}

/* Each attempt changes only what it may, but the user has since renamed those files. */
static void
test_rules_apply_to_the_real_merge(void)
{
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__MERGE, "seq 50 90 > b");
    pb_autofree Task *scoped = fixture_task(fixture, "scoped", NULL, "echo 1 >> a");
    pb_autofree Task *bold = fixture_task(fixture, "bold", NULL, "echo 1 >> b");

    pb_append(scoped->brief, scope, g_strdup("a"));
    pb_append(fixture->repo, protect, g_strdup("ci/**"));
    fixture_sh(fixture, "mkdir ci; mv a moved; mv b ci/b; save");
    fixture_sync(fixture);

    pb_autofree Chain *outside = fixture_chain(fixture, TASKS(scoped));
    pb_autofree Chain *unapproved = fixture_chain(fixture, TASKS(bold));

    assert_refused(outside, "scoped", FAILURE__CAUSE__OUT_OF_SCOPE, "scope: moved");
    g_assert_cmpstr(unapproved->links[0]->protected_paths[0], ==, "ci/b");
}

static const struct {
    const char *work;
    gboolean protected;
} protections[] = {
    { "echo 'exit 0' > check.sh", TRUE },
    { "chmod +x check.sh", TRUE },
    { "mv check.sh other.sh", TRUE },
    { "echo 'exit 0' > real/t", TRUE },
    { "rm link; ln -s . link", TRUE },
    { "echo 'mode: push' > nightshift.yml", TRUE },
    { "mkdir -p .github/workflows; echo > .github/workflows/ci.yml", TRUE },
    { "sed -i 's/sh js.sh/true/' package.json", TRUE },
    { "echo 'exit 0' > js.sh", TRUE },
    { "printf 'test:\\n\\ttrue\\n' > Makefile", TRUE },
    { "printf 'test:\\n' > GNUmakefile", TRUE },
    { "sed -i 's/\"1\"/\"2\"/' package.json", FALSE },
    { "printf '\\t./more\\nother:\\n' >> Makefile", FALSE },
    { "echo more > test.js", FALSE },
    { "echo more > a", FALSE },
};

static void
test_what_is_protected(void)
{
    g_autoptr(RepoFixture) fixture = fixture_new(
        MODE__MERGE,
        "mkdir real; ln -s real link; touch check.sh real/t js.sh test.js\n"
        "echo '{\"version\": \"1\", \"scripts\": {\"test\": \"sh js.sh && node test.js\"}}' > "
        "package.json; printf 'test: t\\n\\t./t\\n' > Makefile");
    CheckConfig *check = pb_new(check_config);

    check->run = g_strdup("sh check.sh a && link/t && npm test && make test");
    check->canary = g_strdup("echo broken > a");
    pb_append(fixture->repo, checks, check);
    for (gsize i = 0; i < G_N_ELEMENTS(protections); i++) {
        pb_autofree Task *task = fixture_task(fixture, "task", NULL, protections[i].work);
        pb_autofree Chain *chain = fixture_chain(fixture, TASKS(task));

        if ((chain->links[0]->n_protected_paths > 0) != protections[i].protected)
            g_test_fail_printf("%s", protections[i].work);
    }
}

static void
test_attributes_are_honoured(void)
{
    g_autoptr(RepoFixture) fixture =
        fixture_new(MODE__MERGE, "echo 'b -merge' > .gitattributes; mkdir -p d/e\n"
                                 "echo 'log merge=union' > d/.gitattributes\n"
                                 "echo start > d/e/log");
    pb_autofree Task *logs = fixture_task(fixture, "logs", NULL, "echo task >> d/e/log");
    pb_autofree Task *edits = fixture_task(fixture, "edits", NULL, "sed -i 1d b");

    fixture_sh(fixture, "echo user >> d/e/log; echo end >> b; save");
    fixture_sync(fixture);

    pb_autofree Chain *chain = fixture_chain(fixture, TASKS(logs, edits));

    assert_refused(chain, "edits", FAILURE__CAUSE__CONFLICT, "target: b");
    fixture_sh(fixture, "test \"$(git -C $M show %s:d/e/log | xargs)\" = 'start user task'",
               chain->links[0]->tree);
}

static void
test_users_merge_driver_is_used(void)
{
    g_autoptr(RepoFixture) fixture = fixture_new(
        MODE__MERGE, "echo 'a merge=ours' > .gitattributes; git config merge.ours.driver true");
    pb_autofree Task *task = fixture_task(fixture, "task", NULL, "echo task > a; echo task > b");

    fixture_sh(fixture, "echo user > a; save");
    g_assert_nonnull(fixture_sync(fixture));

    pb_autofree Intent *intent = fixture_intent(fixture, TASKS(task));

    fixture_sh(fixture, "test $(git -C $M show %s:a) = user", intent->links[0]->tree);
}

static void
test_dropped_history_and_closing_words_stay_out(void)
{
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__MERGE, "");
    pb_autofree Task *closer = fixture_task(fixture, "Fixes #12", NULL, "echo 1 > c");

    pb_set(&closer->id, "closer");
    fixture_sh(fixture, "echo key > secret; save dropped");

    pb_autofree Task *heir = fixture_task(fixture, "heir", fixture_sync(fixture), "echo 1 > d");

    fixture_sh(fixture, "git reset -q --hard HEAD^");
    fixture_sync(fixture);

    pb_autofree Intent *intent = fixture_intent(fixture, TASKS(closer, heir));

    fixture_sh(
        fixture,
        "cd $M; tip=%s; test \"$(git ls-tree --name-only $tip | xargs)\" = 'a b c d'\n"
        "test $(git rev-list --count $tip) = 5; test -z \"$(git log $tip | grep -e dropped -e "
        "'#12')\"",
        intent->links[1]->commit);
}

static void
test_stacked_branch_needs_the_one_under_it(void)
{
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__MERGE, "");

    fixture_sh(fixture,
               "git checkout -qb x/under; echo > c; save; git checkout -qb over; echo > d; save\n"
               "git checkout -q --orphan alien; save; git checkout -q main");

    pb_autofree Task *over = fixture_submit(fixture, "over");
    pb_autofree Task *under = fixture_submit(fixture, "x/under");
    pb_autofree Task *alien = fixture_submit(fixture, "alien");
    pb_autofree Chain *alone = fixture_chain(fixture, TASKS(over));
    pb_autofree Chain *both = fixture_chain(fixture, TASKS(under, over));

    g_assert_null(alien->attempt);
    g_assert_cmpuint(alone->n_links, ==, 0);
    g_assert_cmpstr(alone->rejections[0]->stacked_on, ==, "x/under");
    g_assert_cmpuint(both->n_links, ==, 2);
}

static char *
random_edit(GRand *dice, int number)
{
    int line = g_rand_int_range(dice, 1, 20);

    switch (g_rand_int_range(dice, 0, 6)) {
    case 0:
        return g_strdup_printf("f=$(ls a* | head -1); mv $f a%d", number);
    case 1:
        return g_strdup_printf("sed -i %dd b*", line);
    default:
        return g_strdup_printf("sed -i '%ds/$/ %d/' %c*", line, number, "ab"[number % 2]);
    }
}

static void
test_stale_bases_merge_as_git_does(gconstpointer seed)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    g_autoptr(RepoFixture) fixture = fixture_new(MODE__MERGE, "seq 100 120 > b");
    g_autoptr(GPtrArray) tasks = g_ptr_array_new_null_terminated(8, pb_free, TRUE);
    g_autoptr(GString) commits = g_string_new(NULL);

    for (int i = 0; i < 8; i++) {
        g_autofree char *work = random_edit(dice, i);
        g_autofree char *users = random_edit(dice, i + 11);
        Task *task = fixture_task(fixture, "task", NULL, work);

        g_ptr_array_add(tasks, task);
        g_string_append_printf(commits, " %s", task->attempt->commit);
        if (i % 2 == 1) {
            fixture_sh(fixture, "%s; save", users);
            fixture_sync(fixture);
        }
    }

    pb_autofree Chain *chain = fixture_chain(fixture, (Task **)tasks->pdata);

    g_assert_cmpuint(chain->n_links, >, 2);
    fixture_sh(fixture,
               "cd ../lane; git checkout -q %s\n"
               "for each in %s; do git merge -q --no-edit $each || git merge --abort; done\n"
               "test $(git rev-parse HEAD^{tree}) = %s",
               chain->onto, commits->str, chain->links[chain->n_links - 1]->tree);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/chain/conflict-counts-only-against-the-target",
                    test_conflict_counts_only_against_the_target);
    g_test_add_func("/chain/empty-merge-never-lands", test_empty_merge_never_lands);
    g_test_add_func("/chain/rules-apply-to-the-real-merge", test_rules_apply_to_the_real_merge);
    g_test_add_func("/chain/what-is-protected", test_what_is_protected);
    g_test_add_func("/chain/attributes-are-honoured", test_attributes_are_honoured);
    g_test_add_func("/chain/users-merge-driver-is-used", test_users_merge_driver_is_used);
    g_test_add_func("/chain/dropped-history-and-closing-words-stay-out",
                    test_dropped_history_and_closing_words_stay_out);
    g_test_add_func("/chain/stacked-branch-needs-the-one-under-it",
                    test_stacked_branch_needs_the_one_under_it);
    for (guint seed = 1; seed <= 3; seed++) {
        g_autofree char *name = g_strdup_printf("/chain/stale-bases-merge-as-git-does/%u", seed);

        g_test_add_data_func(name, GUINT_TO_POINTER(seed), test_stale_bases_merge_as_git_does);
    }
    return g_test_run();
}
