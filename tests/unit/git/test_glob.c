#include "git/glob.h"

static const struct {
    const char *pattern, *path;
    gboolean matches;
} cases[] = {
    { "ci/**", "ci/run", TRUE },
    { "ci/**", "ci/a/b/.hidden", TRUE },
    { "ci/**", "cinema/run", FALSE },
    { "ci/**", "src/ci/run", FALSE },
    { "ci", "ci/a/b", TRUE },
    { "./ci/", "ci/run", TRUE },
    { "/ci", "ci/run", TRUE },
    { "*.md", "README.md", TRUE },
    { "*.md", "docs/a.md", FALSE },
    { "**/*.md", "README.md", TRUE },
    { "**/*.md", "docs/a/b.md", TRUE },
    { "**/*.md", "docs/a/b.c", FALSE },
    { "src/**/test_?.c", "src/test_a.c", TRUE },
    { "src/**/test_?.c", "src/x/y/test_ab.c", FALSE },
    { "a/**/b/**/c", "a/b/x/b/y/c", TRUE },
    { "src/[a-c].c", "src/b.c", TRUE },
    { "app/[id]/page.js", "app/[id]/page.js", TRUE },
    { "src/a.c", "src", FALSE },
    { "café/*", "café/menu", TRUE },
    { "**", "anything/at/all", TRUE },
    { ".", "anything", TRUE },
    { "", "anything", FALSE },
};

static void
test_table(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        if (glob_matches(cases[i].pattern, cases[i].path) != cases[i].matches)
            g_test_fail_printf("%s against %s", cases[i].pattern, cases[i].path);
}

static char *
random_path(GRand *dice, const char *const *names, int choices)
{
    GString *path = g_string_new(NULL);

    for (int left = g_rand_int_range(dice, 1, 6); left > 0; left--)
        g_string_append_printf(path, "%s%s", names[g_rand_int_range(dice, 0, choices)],
                               left > 1 ? "/" : "");
    return g_string_free(path, FALSE);
}

static void
test_agrees_with_a_regex(void)
{
    static const char *const names[] = { "a", "b", "?", "**" };
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);

    for (int i = 0; i < 5000; i++) {
        g_autofree char *pattern = random_path(dice, names, 4);
        g_autofree char *path = random_path(dice, names, 2);
        g_autofree char *ended = g_strconcat(path, "/", NULL);
        g_autoptr(GString) regex = g_string_new("^");

        g_string_append_printf(regex, "%s/", pattern);
        g_string_replace(regex, "?", ".", 0);
        g_string_replace(regex, "**/", "(./)*", 0);
        g_assert_cmpint(glob_matches(pattern, path), ==,
                        g_regex_match_simple(regex->str, ended, 0, 0));
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/glob/table", test_table);
    g_test_add_func("/glob/agrees-with-a-regex", test_agrees_with_a_regex);
    return g_test_run();
}
