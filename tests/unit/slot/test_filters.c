/* The user's git settings that change content, in a slot and in what it saves. */
#include "fixture.h"

#include "../shell.h"
#include "base/pb.h"
#include "base/text.h"

#include <string.h>

#define ROT13                                                                                      \
    "git config filter.r.clean 'tr a-z n-za-m'; git config filter.r.smudge 'tr a-z n-za-m'; "
#define IN_TREE "echo '*.r filter=r' > .gitattributes; "
#define CRYPT "git-crypt init 2>/dev/null; echo '*.r filter=git-crypt' > .gitattributes; "
#define OWN_CIPHER                                                                                 \
    "git config filter.r.clean 'printf Salted__; rev'; git config filter.r.smudge 'tail -c+9 | "   \
    "rev'; " IN_TREE
#define MIRROR "git -C .git/nightshift/mirror "
#define PLAIN "token=hunter2000"

/* In each, the user sets git up and commits a.r with PLAIN in it. */
static const struct Case {
    const char *name, *settings, *work, *harvested;
    const char *refused; /* part of the refusal; NULL if there is none */
    const char *decrypt;
} cases[] = {
    { "/filter/untouched", ROT13 IN_TREE,
      "grep -q hunter a.r; touch a.r; test -z \"$(git status -s)\"", "empty" },
    { "/filter/edited", ROT13 IN_TREE,
      "echo more >> a.r; echo new > \"-n 'e.r\"; chmod +x ./-n*; mv ./-n* n.r; : > e.r",
      "M a.r A e.r A n.r" },
    { "/filter/restored-by-git", ROT13 IN_TREE,
      "echo x > a.r; git checkout -q a.r; grep -q hunter a.r", "empty" },
    { "/filter/info-attributes",
      ROT13 "mkdir .git/info; echo '*.r filter=r' > .git/info/attributes",
      "grep -q hunter a.r; echo new > n.r", "A n.r" },
    { "/filter/global",
      "git config --global filter.r.clean rev; git config --global filter.r.smudge rev; git config "
      "--global core.attributesFile '~/mine'; echo '*.r filter=r' > ~/mine",
      "grep -q hunter a.r; echo new > n.r", "A n.r" },
    { "/filter/process", "git config filter.r.process 'git-lfs filter-process'; " IN_TREE,
      "grep -q hunter a.r; echo new > n.r", "A n.r" },
    { "/filter/then-line-endings", ROT13 "echo '*.r filter=r text eol=crlf' > .gitattributes",
      "printf 'new\\r\\n' > n.r", "A n.r" },
    { "/filter/gained", ROT13 IN_TREE, "echo 'b filter=r' >> .gitattributes",
      "M .gitattributes M b" },
    { "/filter/lost", ROT13 IN_TREE, "rm .gitattributes; echo new > n.r", "D .gitattributes",
      "n.r (it would lose its filter r)" },
    { "/filter/fails", "git config filter.r.clean 'grep -v new'; " IN_TREE,
      "echo new > n.r; echo x > c", "A c", "n.r (its filter r failed)" },
    { "/filter/smudge-fails", ROT13 "git config filter.r.smudge false; " IN_TREE,
      "echo more >> a.r", "empty", "a.r (its filter r failed)" },
    { "/filter/only-smudges", "git config filter.r.smudge 'tr a-z A-Z'; " IN_TREE,
      "grep -q hunter a.r; touch a.r; echo new > n.r", "A n.r" },
    { "/crypt/only-decrypts", "git config filter.r.smudge 'cat # gpg'; " IN_TREE, "echo new > n.r",
      "empty", "n.r (its filter r is not set up", "*.r" },
    { "/crypt/passes-text-through",
      "echo '*.r filter=r' > .gitattributes; git config filter.r.clean 'sed "
      "s/^token/Salted__token/'; git config "
      "filter.r.smudge 'sed s/^Salted__//'",
      "echo other > a.r", "empty", "a.r (it would no longer be encrypted)", "*.r" },
    { "/filter/unknown-to-git", IN_TREE, "echo new > n.r", "A n.r" },
    { "/filter/script-is-the-users",
      "echo rev > f; git config filter.r.clean 'sh f'; git config filter.r.smudge 'sh f'; " IN_TREE,
      "echo cat > f; echo new > n.r", "M f A n.r" },
    { "/crypt/unlisted", CRYPT, "grep -q GITCRYPT a.r; touch a.r; echo new > n.r; echo x > c",
      "A c", "n.r (it is encrypted, and" },
    { "/crypt/unlisted/deleted", CRYPT, "rm a.r", "empty", "a.r (it is encrypted" },
    { "/crypt/listed", CRYPT, "grep -q hunter a.r; echo more >> a.r; echo new > n.r", "M a.r A n.r",
      NULL, "*.r" },
    { "/crypt/listed/copied", CRYPT, "cut -d= -f2 a.r > c", "empty",
      "c (it has text from an encrypted file)", "*.r" },
    { "/crypt/listed/given-anothers-ciphertext", CRYPT, "cp a.r n.r", "empty",
      "n.r (it would be encrypted twice)", "n.r" },
    { "/crypt/locked", "echo '*.r filter=git-crypt' > .gitattributes", "echo new > n.r", "empty",
      "n.r (its filter git-crypt is not set up", "*.r" },
    { "/crypt/known-by-its-output", OWN_CIPHER, "grep -q Salted a.r; echo new > n.r", "empty",
      "n.r (it is encrypted" },
    { "/eol/autocrlf", "git config core.autocrlf true",
      "grep -q \"$(printf '\\r')\" b; printf 'new\\r\\n' > n.r", "A n.r" },
    { "/eol/setting", "git config core.eol crlf; echo '* text' > .gitattributes",
      "grep -q \"$(printf '\\r')\" b", "empty" },
    { "/ident", "mkdir .git/info; echo 'i ident' > .git/info/attributes; echo '$Id$' > i",
      "grep -q 'Id: ' i; echo more >> i", "M i" },
    { "/encoding",
      "mkdir .git/info; echo 'n.r working-tree-encoding=UTF-16LE' > .git/info/attributes",
      "printf 'n\\0' > n.r", "A n.r" },
    { "/encoding/wrong", "echo 'n.r working-tree-encoding=UTF-16' > .gitattributes",
      "echo new > n.r; echo x > c; rm b", "D b A c",
      "n.r (it is not in its working-tree-encoding)" },
};

/* The user's own git, given the same files, must store what we stored. */
static void
assert_stored_as_git_would(Fixture *f)
{
    g_autofree char *paths =
        g_strdup(host(f, MIRROR "diff --name-only --diff-filter=d work^ work"));
    g_autofree char *script = g_strdup_printf(
        "cp \"$TREE/.gitattributes\" . 2>/dev/null || true\n"
        "for path in $(echo '%s'); do\n"
        "  test $(git hash-object --path=$path --stdin < \"$TREE/$path\") = $(" MIRROR
        "rev-parse work:$path)\n"
        "done",
        paths);
    g_autofree char *whole = g_strconcat("TREE=$ROOT/out/tree\n", script, NULL);

    inside(f, "mkdir %s/out/tree; cp -R . %s/out/tree");
    host(f, whole);
}

static void
test_settings(Fixture *f, gconstpointer data)
{
    const struct Case *c = data;

    host(f, c->settings);
    commit(f, "echo " PLAIN " > a.r");
    if (c->decrypt != NULL)
        pb_append(f->repo, decrypt, g_strdup(c->decrypt));
    reset(f, f->tip, f->tip);
    inside(f, c->work);
    assert_text(harvest(f), c->harvested);
    if (c->refused == NULL || strstr(text_or(slot_refused(f->slot), ""), c->refused) == NULL)
        g_assert_cmpstr(slot_refused(f->slot), ==, c->refused);
    if (c->refused != NULL && strstr(c->work, "echo new") != NULL)
        assert_text(host(f, "cat .git/nightshift/left-out/refs/heads/work/files/n.r"), "new");
    if (!g_str_equal(c->harvested, "empty"))
        assert_stored_as_git_would(f);
}

static void
test_a_branch_goes_through_the_filter(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    commit(f, ROT13 IN_TREE "echo old > a.r");
    reset(f, f->tip, f->tip);
    inside(f, "git checkout -qb side; echo new >> a.r; git commit -qam new; git checkout -q -");
    assert_text(harvest(f), "M a.r");
    assert_text(host(f, MIRROR "show work:a.r"), "byq\narj");
}

static void
test_a_slot_follows_the_settings(Fixture *f, gconstpointer data G_GNUC_UNUSED)
{
    commit(f, CRYPT "echo " PLAIN " > a.r");
    pb_append(f->repo, decrypt, g_strdup("a.r"));
    reset(f, f->tip, f->tip);
    reset(f, commit(f, "echo other > a.r"), NULL);
    assert_text(inside(f, "cat a.r; echo edited > a.r"), "other");
    reset(f, f->tip, NULL);
    assert_text(inside(f, "cat a.r"), "other");
    pb_set(&f->repo->decrypt[0], "none");
    reset(f, f->tip, NULL);
    assert_text(inside(f, "grep -rls other . " SANDBOX_ROOT "/forms || true"), "");
    reset(f, commit(f, "echo 'b text eol=crlf' >> .gitattributes"), NULL);
    assert_text(inside(f, "wc -c < b"), "5");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        fixture_add(cases[i].name, test_settings, &cases[i]);
    fixture_add("/filter/on-a-branch", test_a_branch_goes_through_the_filter, NULL);
    fixture_add("/settings-change", test_a_slot_follows_the_settings, NULL);
    return g_test_run();
}
