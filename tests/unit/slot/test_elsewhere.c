/* Work that an agent committed outside its tree, and what its tools leave in it. */
#include "fixture.h"

#include "../shell.h"
#include "base/pb.h"
#include "base/text.h"

#include <string.h>

#define TOOLS                                                                                      \
    "save() { echo \"${2:-x}\" > $1; git add -f $1; git commit -qm $1; }; back() { git checkout "  \
    "-q nightshift-work; }\n"
#define KEPT "cat .git/nightshift/left-out/refs/heads/work/*.patch"

static const struct Case {
    const char *name, *work, *harvested;
    const char *named; /* in the account of what was left out; NULL if nothing was */
    const char *kept;  /* in a patch that is kept */
} cases[] = {
    { "/branch", "git checkout -qb side; save c; back; echo x > d", "A c A d" },
    { "/branch/left-for-main", "save c; git checkout -q main", "A c" },
    { "/branch/stacked", "git checkout -qb s1; save c; git checkout -qb s2; save c y; back",
      "A c" },
    { "/branch/siblings",
      "git checkout -qb s1; save c; git branch s2; save c y; git checkout -q s2; save e; back",
      "A c A e" },
    { "/branch/squashed", "git checkout -qb side; save c; back; git merge -q --squash side",
      "A c" },
    { "/branch/deleted", "git checkout -qb side; save c; back; git branch -qD side", "empty" },
    { "/branch/conflicts", "git checkout -qb side; save c first; save e; back; echo second > c",
      "A c", "the branch side", "+first" },
    { "/branch/unrelated", "git checkout -q --orphan pages; git rm -qrf .; save c page; back",
      "empty", "the branch pages", "+page" },
    { "/detached", "git checkout -q --detach; save c; back", "A c" },
    { "/detached/only-looked", "save c; git checkout -q HEAD^; back; git rm -q c", "empty" },
    { "/stash", "echo y >> b; echo aside > c; git stash -qu; echo x > d", "A d", "stash@{0}",
      "+aside" },
    { "/stash/popped", "echo y >> b; git stash -q; git stash pop -q", "M b" },
    { "/worktree/unused", "git worktree add -q -b side w; echo x > c", "A c", "w/b" },
    { "/worktree/worked-in",
      "git worktree add -q .claude/worktrees/w; cd .claude/worktrees/w; save c; echo x > d; rm b",
      "D b A c A d", ".claude/worktrees/" },
    { "/worktree/added-by-mistake",
      "git worktree add -q --detach w; git add -A; git commit -qm all", "empty", "w/b" },
    { "/worktree/outside-and-detached",
      "git worktree add -q --detach /tmp/w; cd /tmp/w; save c; echo x | tee d e; git add d",
      "A c A d", "neither staged nor committed in the worktree /tmp/w" },
    { "/worktree/never-checked-out", "git worktree add -q --no-checkout w", "empty" },
    { "/ignored/forced", "echo x | tee a.log b.log; git add -f a.log", "A a.log", "b.log" },
    { "/ignored/forced-and-empty", "touch a.log; git add -f a.log", "A a.log" },
    { "/ignored/forced-on-a-branch", "git checkout -qb side; save a.log; back", "A a.log" },
    { "/ignored/no-longer-tracked", "echo /b >> .gitignore; git rm -q --cached b",
      "M .gitignore D b", "b" },
    { "/ignored/many", "mkdir __pycache__; cd __pycache__; touch $(seq 30)", "empty",
      "__pycache__/" },
    { "/litter",
      "mkdir .claude; echo {} > .claude/settings.local.json; echo x > .aider.chat.history.md; git "
      "add -A",
      "empty", ".aider.chat.history.md, .claude/settings.local.json" },
    { "/litter/beside-settings",
      "mkdir -p .qwen/tmp; echo {} | tee .qwen/settings.json .qwen/tmp/x", "A .qwen/settings.json",
      ".qwen/tmp/x" },
    { "/litter/forced", "save CLAUDE.local.md", "A CLAUDE.local.md" },
    { "/git-folder-replaced", "rm -rf .git; git init -q; echo x > c; git add c", "A c",
      "could not read" },
};

static void
test_work(Fixture *f, gconstpointer data)
{
    const struct Case *c = data;
    g_autofree char *work = g_strconcat(TOOLS, c->work, NULL);

    reset(f, f->tip, f->tip);
    inside(f, work);
    /* A harvest that is cut off is run again, on what the first has left. */
    for (int time = 0; time < 2; time++) {
        assert_text(harvest(f), c->harvested);
        if (c->named == NULL || strstr(text_or(slot_left_out(f->slot), ""), c->named) == NULL)
            g_assert_cmpstr(slot_left_out(f->slot), ==, c->named);
    }
    if (c->kept != NULL)
        g_assert_nonnull(strstr(host(f, KEPT), c->kept));
}

static void
test_only_an_edited_copy_is_named(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    host(f, "echo x | tee one.log two.log");
    pb_append(f->repo, copy, g_strdup("*.log"));
    pb_set(&f->repo->setup, "echo x > built.log");
    reset(f, f->tip, f->tip);
    inside(f, "echo y >> two.log; git add -f *o.log");
    assert_text(harvest(f), "empty");
    assert_text(slot_left_out(f->slot), "two.log");
}

static void
test_lfs_file_on_a_branch(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    commit(f, "git lfs install; git lfs track '*.bin'");
    reset(f, f->tip, f->tip);
    inside(f, TOOLS "git checkout -qb side; save a.bin heavy; back");
    assert_text(harvest(f), "A a.bin");
    reset(f, f->tip, f->tip);
    reset(f, host(f, "git -C .git/nightshift/mirror rev-parse work"), f->tip);
    assert_text(inside(f, "cat a.bin"), "heavy");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        fixture_add(cases[i].name, test_work, &cases[i]);
    fixture_add("/copy/edited", test_only_an_edited_copy_is_named, NULL);
    fixture_add("/lfs/on-a-branch", test_lfs_file_on_a_branch, NULL);
    return g_test_run();
}
