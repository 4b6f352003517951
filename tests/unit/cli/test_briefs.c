#include "scratch.h"

#include "base/list.h"
#include "base/text.h"
#include "briefs/parse.h"
#include "config/load.h"
#include "process/process.h"
#include "task/ids.h"

#include <string.h>
#include <time.h>

#define CONFIG "agents: {a: {command: x}}\nchecks: x\n"

static GPtrArray *
read_arguments(const Scratch *scratch, const char *const *arguments, GError **error)
{
    pb_autofree Config *config = config_load(scratch->root, NULL, NULL, NULL, error);

    g_assert_nonnull(config);
    return briefs_read((char **)arguments, config, FALSE, error);
}

static GPtrArray *
read_text(const Scratch *scratch, const char *name, const char *text)
{
    g_autoptr(GError) error = NULL;

    scratch_write(name, text);

    GPtrArray *briefs = read_arguments(scratch, ARGV(name), &error);

    g_assert_no_error(error);
    return briefs;
}

static Scratch *
project(void)
{
    return scratch_new(ARGV(CONFIG_FILE_NAME, CONFIG));
}

/* "a b<a" for two briefs, of which the second follows the first. */
static void
assert_ids(GPtrArray *briefs, const char *pattern)
{
    g_autoptr(GString) ids = g_string_new(NULL);

    FOR_EACH (Brief, brief, briefs)
        g_string_append_printf(ids, "%s%s%s%s", ids->len > 0 ? " " : "", brief->id,
                               *brief->follows != '\0' ? "<" : "", brief->follows);
    if (!g_pattern_match_simple(pattern, ids->str))
        g_test_fail_printf("expected \"%s\", but got \"%s\"", pattern, ids->str);
}

static Brief *
nth(GPtrArray *briefs, guint index)
{
    g_assert_cmpuint(index, <, briefs->len);
    return briefs->pdata[index];
}

static void
test_front_matter(void)
{
    g_autoptr(Scratch) scratch = project();
    g_autoptr(GPtrArray) briefs =
        read_text(scratch, "x.md",
                  "\xef\xbb\xbf\r\n--- \r\nid: dates\r\nafter: add clock\r\nscope: [./src/**]\r\n"
                  "mode: research\r\nmay_remove_tests: true\r\nmay_change_tests: true\r\n"
                  "agent: a\r\n---\r\n\r\n"
                  "# Accept weeks\r\n- [ ] one\r\n");
    const Brief *brief = nth(briefs, 0);

    assert_ids(briefs, "dates");
    g_assert_cmpstr(brief->title, ==, "Accept weeks");
    g_assert_cmpstr(brief->text, ==, "# Accept weeks\n- [ ] one");
    g_assert_cmpstr(brief->after[0], ==, "add-clock");
    g_assert_cmpstr(brief->scope[0], ==, "src/**");
    g_assert_cmpstr(brief->repo, ==, "app");
    g_assert_cmpstr(brief->agent, ==, "a");
    g_assert_cmpint(brief->mode, ==, MODE__RESEARCH);
    g_assert_true(brief->may_remove_tests && brief->may_change_tests);
}

static void
test_checklists_as_saved(void)
{
    static const char *const forms[] = {
        "- [ ] Add caf\xc3\xa9\n- [x] Old\n- [ ] Fix it\n",
        "\xef\xbb\xbf- [ ] Add caf\xc3\xa9\r\n- [X] Old\r\n- [ ] Fix it",
        "- [ ] Add caf\xc3\xa9\r- [x] Old\r- [ ] Fix it\r",
        "* [ ] Add caf\xc3\xa9  \n\n+ [x] Old\n\n*\t[ ]\tFix it\n\n\n",
        "1. [ ] Add caf\xc3\xa9\n2) [-] Old\n10. [] Fix it\n",
        "  -[ ] Add caf\xc3\xa9\n  -[x]Old\n  [ ] Fix it\n- [ ]\n",
        "\xe2\x80\xa2\xc2\xa0[\xc2\xa0] Add caf\xc3\xa9\n\xe2\x80\x93 [ ] Fix it\n",
        "\033[32m- [ ] Add caf\xc3\xa9\033[0m\n\xef\xbb\xbf\xe2\x80\x8b- [ ] Fix it\n",
        "- [ ] Add caf\xc3\xa9\n<!--\n- [ ] Hidden\n-->\n- [ ] Fix it\n",
    };
    g_autoptr(Scratch) scratch = project();

    for (gsize i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GPtrArray) briefs = read_text(scratch, "TODO.md", forms[i]);

        assert_ids(briefs, "add-caf\xc3\xa9 fix-it<add-caf\xc3\xa9");
        g_assert_cmpstr(nth(briefs, 0)->text, ==, "Add caf\xc3\xa9");
        g_assert_cmpstr(nth(briefs, 1)->text, ==, "Fix it");
    }
}

static void
test_nested_checklist(void)
{
    g_autoptr(Scratch) scratch = project();
    g_autoptr(GPtrArray) briefs = read_text(scratch, "TODO.md",
                                            "# Plan\nUse tabs.\n\n"
                                            "## Parser\n"
                                            "- Dates\n"
                                            "  - [ ] Weeks\n"
                                            "    as in ISO 8601\n"
                                            "    - not Sundays\n"
                                            "    ```\n    - [ ] an example\n    ```\n"
                                            "\t- [ ] Week 53\n"
                                            "## Lexer\n"
                                            "- [x](a-link)\n"
                                            "- [ ] Tabs\n");

    assert_ids(briefs, "weeks week-53<weeks tabs<week-53");
    g_assert_true(g_str_has_suffix(nth(briefs, 0)->source, "/app/TODO.md:6"));
    g_assert_true(g_pattern_match_simple("Weeks\nas in ISO 8601\n- not Sundays\n```\n- [ ] an "
                                         "example\n```\n*- Week 53*Plan*Use tabs.*Parser*Dates",
                                         nth(briefs, 0)->text));
    g_assert_null(strstr(nth(briefs, 2)->text, "Parser"));
}

static void
test_brackets_in_prose(void)
{
    g_autoptr(Scratch) scratch = project();
    g_autoptr(GPtrArray) briefs = read_text(
        scratch, "sum.md", "# Sum\n[] is valid.\n- [] gives 0\n- [1] gives 1\n- [x](see) this\n");

    assert_ids(briefs, "sum");
}

static void
test_ticking_changes_no_other_item(void)
{
    g_autoptr(Scratch) scratch = project();
    g_autoptr(GPtrArray) before = read_text(
        scratch, "TODO.md", "# A\n- [ ] Add tests\n# B\n- [ ] Add tests\n- [ ] Add tests");
    g_autoptr(GPtrArray) after = read_text(
        scratch, "TODO.md", "# A\n- [x] Add tests\n# B\n- [x] Add tests\n- [ ] Add tests");

    assert_ids(before, "add-tests add-tests-*<add-tests add-tests-*-2<*");
    g_assert_cmpuint(after->len, ==, 1);
    g_assert_cmpstr(nth(after, 0)->id, ==, nth(before, 2)->id);
    g_assert_cmpstr(nth(after, 0)->text, ==, nth(before, 2)->text);
}

static void
test_ids(void)
{
    static const char *const different[][2] = {
        { "Support C++", "Support C#" },
        { "Make the parser accept every date format that the exporter writes",
          "Make the parser accept every date format that the exporter reads" },
        { "\xf0\x9f\x90\x9b", "\xf0\x9f\x9a\x80" },
    };
    g_autofree char *composed = id_from_words("Add **caf\xc3\xa9**.");
    g_autofree char *decomposed = id_from_words("add  cafe\xcc\x81");
    g_autofree char *hostile = id_from_name("-a b\n\033[31m$(c);\xe2\x80\xae");

    g_assert_cmpstr(composed, ==, decomposed);
    g_assert_cmpstr(hostile, ==, "a-b-31m-c");
    for (gsize i = 0; i < G_N_ELEMENTS(different); i++) {
        g_autofree char *one = id_from_words(different[i][0]);
        g_autofree char *other = id_from_words(different[i][1]);

        g_assert_cmpstr(one, !=, other);
    }
}

static void
test_any_text_gives_a_safe_id(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);

        for (int left = g_rand_int_range(random, 1, 200); left > 0; left--)
            g_string_append_unichar(
                text, g_rand_int_range(random, 1, g_rand_boolean(random) ? 0x80 : 0x3000));

        g_autofree char *id = id_from_words(text->str);
        g_autofree char *named = id_from_name(text->str);
        g_autofree char *again = id_from_name(named);
        g_autofree char *shown = text_one_line(id, ID_LONGEST);

        g_assert_cmpstr(shown, ==, id);
        g_assert_null(strpbrk(id, " :'\"$`;"));
        g_assert_cmpstr(again, ==, named);
    }
}

static void
test_folders_and_sentences(void)
{
    g_autoptr(Scratch) scratch = scratch_new(
        ARGV(CONFIG_FILE_NAME, CONFIG, "b/10-last.md", "x", "b/2 my task.txt", "x", "b/README.md",
             "x", "b/.hidden.md", "x", "b/a.md~", "x", "b/done/c.md", "x", "README.md", "x"));
    g_autoptr(GPtrArray) briefs = read_arguments(
        scratch, ARGV("Update README.md", "b", "b/10-last.md", "Update README.md"), NULL);

    assert_ids(briefs, "update-readme-md 2-my-task 10-last");
}

static void
test_stories(void)
{
    g_autoptr(Scratch) scratch = project();
    g_autoptr(GPtrArray) briefs = read_text(
        scratch, "prd.json",
        "{\"branchName\": \"ralph/tags\", \"userStories\": ["
        "{\"id\": \"US-3\", \"title\": \"Filter\", \"priority\": 10, \"passes\": false},"
        "{\"id\": \"US-1\", \"title\": \"Store\", \"priority\": 1, \"passes\": true},"
        "{\"id\": \"US-2\", \"title\": \"Show\", \"priority\": 2, \"description\": \"As a user\","
        " \"acceptanceCriteria\": [\"A badge\"], \"notes\": \"\"}]}");
    g_autoptr(GPtrArray) dependent =
        read_text(scratch, "prd.json",
                  "{\"userStories\": [{\"id\": \"a\", \"title\": \"A\", \"passes\": true},"
                  "{\"id\": \"b\", \"title\": \"B\", \"dependsOn\": [\"a\", \"c\"]},"
                  "{\"id\": \"c\", \"title\": \"C\"}]}");

    assert_ids(briefs, "tags-US-2 tags-US-3<tags-US-2");
    g_assert_cmpstr(nth(briefs, 0)->text, ==, "# Show\n\nAs a user\n\nIt is done when:\n- A badge");
    assert_ids(dependent, "b c");
    g_assert_cmpuint(nth(dependent, 0)->n_after, ==, 1);
    g_assert_cmpstr(nth(dependent, 0)->after[0], ==, "c");
}

static const struct {
    const char *name, *text, *message;
} refusals[] = {
    { "a.md", " \n", "a.md is empty*" },
    { "a.md", "---\nid: x\n# Title", "a.md:1: the front matter never ends*" },
    { "a.md", "---\nid: x\naftre: [y]\n---\nx",
      "a.md:3: unknown key 'aftre'; did you mean 'after'?" },
    { "a.md", "---\nid: my task\n---\nx", "a.md:2: 'my task' cannot be an id*try my-task" },
    { "a.md", "---\nafter: a, b\n---\nx", "a.md:2: *list several as [one, two]" },
    { "a.md", "---\nscope: []\n---\nx", "a.md:2: scope: list the paths*" },
    { "a.md", "---\nscope: /etc\n---\nx", "a.md:2: scope: '/etc' is not one path*" },
    { "a.md", "---\nmode: push\n---\nx", "a.md:2: mode: push is not open to a brief*" },
    { "a.md", "---\nagent: b\n---\nx", "a.md:2: agent: there is no agent 'b'*" },
    { "a.md", "---\nrepo: game\n---\nx", "a.md:2: repo: 'game' is none of the known*app (/*" },
    { "a.md", "one\ncaf\xe9 au lait", "a.md:2: this is not UTF-8 text*" },
    { "a.md", "- [ ] one\n```\n- [ ] two", "a.md:2: this code block is never closed*" },
    { "a.json", "{\n,}", "a.json:2: this is not JSON*" },
    { "a.json", "[]", "*needs a \"userStories\" list" },
    { "a.json", "{\"userStories\": [{\"id\": 1, \"title\": \"t\", \"passes\": \"true\"}]}",
      "a.json: story 1: \"passes\" must be*" },
    { "TOOD.md", NULL, "there is no file 'TOOD.md'; did you mean 'TODO.md'?" },
    { "TODO", NULL, "*did you mean 'TODO.md'?" },
    { "refactor", NULL, "there is no file 'refactor'; a brief is*" },
    { "briefs/my task.md", NULL, "there is no file*" },
    { "", NULL, "there is no file*" },
    { "twins", NULL, "twins/a.txt: */twins/a.md has the id 'a' too*" },
    { "/dev/zero", NULL, "*over the limit of 4096 KB" },
};

static void
test_refusals(void)
{
    g_autoptr(Scratch) scratch = scratch_new(
        ARGV(CONFIG_FILE_NAME, CONFIG, "TODO.md", "x", "twins/a.md", "x", "twins/a.txt", "y"));

    for (gsize i = 0; i < G_N_ELEMENTS(refusals); i++) {
        g_autoptr(GError) error = NULL;

        if (refusals[i].text != NULL)
            scratch_write(refusals[i].name, refusals[i].text);
        g_test_message("%s", refusals[i].message);
        g_assert_null(read_arguments(scratch, ARGV(refusals[i].name), &error));
        assert_refusal(error, refusals[i].message);
    }
}

static void
test_too_many(void)
{
    g_autoptr(Scratch) scratch = project();
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GError) error = NULL;

    for (int i = 0; i <= BRIEFS_MOST; i++)
        g_string_append_printf(text, "- [ ] Item %d\n", i);
    scratch_write("TODO.md", text->str);
    g_assert_null(read_arguments(scratch, ARGV("TODO.md"), &error));
    assert_refusal(error, "TODO.md:10001: one command can add at most 10000 tasks*");
}

/* The obvious GLib calls take quadratic time on each of these. */
static void
test_large_input(void)
{
    static const char *const cases[][2] = {
        { "- [ ] a", "\xcc\x81\xcc\xa3" },
        { "", "\xef\xbb\xbf" },
        { "# ", "\xc2\xa0z" },
    };
    g_autoptr(Scratch) scratch = project();

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) text = g_string_new(cases[i][0]);
        g_autoptr(GError) error = NULL;
        clock_t start = clock();

        while (text->len < BRIEFS_LARGEST_FILE - 8)
            g_string_append(text, cases[i][1]);
        scratch_write("a.md", text->str);
        g_assert_null(read_arguments(scratch, ARGV("a.md"), &error));
        assert_refusal(error, i == 1 ? "*is empty*" : "*at most 256 KB*");
        g_assert_cmpint(clock() - start, <, 5 * CLOCKS_PER_SEC);
    }
}

static void
test_repos(void)
{
    static const char *const names[] = {
        "play",
        "../game",
        "../game/.git/",
        "git@example.com:Me/game.git",
        "https://example.com/me/game/",
        "ssh://git@example.com:22/me/game.git",
        "me/game",
    };
    g_autoptr(Scratch) scratch =
        scratch_new(ARGV(CONFIG_FILE_NAME, CONFIG "repos: {play: ../game, app: .}"));
    g_autoptr(GError) error = NULL;

    scratch_sh("git clone -q . ../game; "
               "git -C ../game remote set-url origin https://example.com/me/game.git");

    pb_autofree Config *config = config_load(scratch->root, NULL, NULL, NULL, NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(names); i++)
        g_assert_true(briefs_find_repo(config, names[i], NULL) == config->repos[0]);
    g_assert_true(briefs_find_repo(config, NULL, NULL) == config->repos[1]);
    g_assert_null(briefs_find_repo(config, "https://example.com/you/game", &error));
    assert_refusal(error, "*none of the known repositories: play (*/game), app (*/app)");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/briefs/front-matter", test_front_matter);
    g_test_add_func("/briefs/checklists-as-people-save-them", test_checklists_as_saved);
    g_test_add_func("/briefs/nested-items-keep-their-context", test_nested_checklist);
    g_test_add_func("/briefs/brackets-in-prose-make-no-checklist", test_brackets_in_prose);
    g_test_add_func("/briefs/ticking-changes-no-other-item", test_ticking_changes_no_other_item);
    g_test_add_func("/briefs/ids-follow-meaning", test_ids);
    g_test_add_func("/briefs/any-text-gives-a-safe-id", test_any_text_gives_a_safe_id);
    g_test_add_func("/briefs/folders-and-sentences", test_folders_and_sentences);
    g_test_add_func("/briefs/user-stories", test_stories);
    g_test_add_func("/briefs/mistakes-are-refused-with-line-and-advice", test_refusals);
    g_test_add_func("/briefs/too-many-are-refused", test_too_many);
    g_test_add_func("/briefs/large-input-is-refused-quickly", test_large_input);
    g_test_add_func("/briefs/name-path-and-url-find-the-repository", test_repos);
    return g_test_run();
}
