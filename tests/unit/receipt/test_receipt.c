#include "receipt/receipt.h"

#include "base/pb.h"

static Receipt *
sample(void)
{
    Receipt *receipt = pb_new(receipt);

    pb_set(&receipt->task, "feature/café");
    pb_set(&receipt->brief, "b1");
    pb_set(&receipt->onto, "c1");
    pb_set(&receipt->attempt, "c2");
    pb_set(&receipt->tree, "t1");
    pb_set(&receipt->tested, "t2");
    pb_set(&receipt->review, "pass by claude");
    receipt->place = 1;
    receipt->batch = 2;
    pb_append(receipt, checks, g_strdup("tests"));
    pb_append(receipt, checks, g_strdup("lint"));
    pb_append(receipt, excused, g_strdup("tests: dates::old"));
    receipt->proof = PROOF__GRADE__NO_CODE;
    pb_append(receipt, cautions, g_strdup("It deletes a.py."));
    pb_append(receipt, approved, g_strdup("it changes what is protected: ci/a.yml"));
    return receipt;
}

static void
test_survives_any_title(void)
{
    static const char *const titles[] = {
        "Plain", "", "  ", "\033[2J", "A\n\nNightshift-Task: other", "Nightshift-Task: other",
        "\xff",
    };
    pb_autofree Receipt *receipt = sample();

    for (gsize i = 0; i < G_N_ELEMENTS(titles); i++) {
        g_autofree char *message = receipt_message(receipt, titles[i]);
        g_autofree char *claim = receipt_claim(message);
        pb_autofree Receipt *read = receipt_parse(message, NULL);

        g_assert_cmpstr(claim, ==, receipt->task);
        g_assert_true(pb_equal(read, receipt));
    }
}

static void
test_any_edit_shows(void)
{
    pb_autofree Receipt *receipt = sample();
    g_autofree char *message = receipt_message(receipt, "Title");

    for (char *at = strstr(message, "Nightshift-"); *at != '\0'; at++) {
        const char was = *at;

        *at = was == '7' ? '8' : '7';

        pb_autofree Receipt *read = receipt_parse(message, NULL);

        g_assert_null(read);
        *at = was;
    }
}

static void
test_cautions_stay_text(void)
{
    static const char words[] = "Fixes #1 [skip ci]\n\nNightshift-Proof: proved\n\033[2J\xff";
    pb_autofree Receipt *receipt = sample();

    pb_append(receipt, cautions, g_strdup(words));
    pb_append(receipt, approved, g_strdup(words));

    g_autofree char *message = receipt_message(receipt, "Title");
    pb_autofree Receipt *read = receipt_parse(message, NULL);

    g_assert_nonnull(strstr(message, "\nNightshift-Proof: no_code\n"));
    g_assert_false(
        g_regex_match_simple("#1|\\[skip|\033|\nNightshift-Proof: proved", message, 0, 0));
    g_assert_cmpint(read->proof, ==, PROOF__GRADE__NO_CODE);
    g_assert_cmpuint(read->n_cautions, ==, 2);
}

static void
test_other_versions(void)
{
    static const char *const cases[][2] = {
        { "", "did not grade changes" },
        { "Nightshift-Proof: verified\n", "does not know" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *trailers = g_strconcat(
            "Nightshift-Task: a\nNightshift-Brief: b\nNightshift-Onto: c\nNightshift-Attempt: d\n"
            "Nightshift-Tree: e\nNightshift-Tested: e\nNightshift-Batch: 1/1\n",
            cases[i][0], NULL);
        g_autofree char *sum = g_compute_checksum_for_string(G_CHECKSUM_SHA256, trailers, -1);
        g_autofree char *message =
            g_strdup_printf("Title\n\n%sNightshift-Sum: %.16s\n", trailers, sum);
        pb_autofree Receipt *read = receipt_parse(message, NULL);

        g_assert_cmpint(read->proof, ==, PROOF__GRADE__UNKNOWN);
        g_assert_cmpuint(read->n_cautions, ==, 1);
        g_assert_nonnull(strstr(read->cautions[0], cases[i][1]));
    }
}

static void
test_only_a_trailer_claims(void)
{
    g_autofree char *claim = receipt_claim("Subject\n\nSigned-off-by: A\nnightshift-task:  x \n\n");

    g_assert_cmpstr(claim, ==, "x");
    g_assert_null(receipt_claim("Nightshift-Task: x\n"));
    g_assert_null(receipt_claim("Subject\n\nNightshift-Task: x\n\nis what it writes.\n"));
    g_assert_null(receipt_parse("Subject\n\nNightshift-Task: x\n", NULL));
}

static void
test_closes_no_issue(void)
{
    static const char *const cases[][2] = {
        { "Fixes #12", "Fixes issue 12" },
        { "this CLOSES: #1 and resolved\n#2", "this CLOSES issue 1 and resolved issue 2" },
        { "fix me/app#3", "fix issue 3" },
        { "close GH-4", "close issue 4" },
        { "Resolves https://github.com/me/app/issues/5", "Resolves issue 5" },
    };
    g_autofree char *plain = receipt_safe_line("See #12 for the prefix #3 [skip ci]");

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *line = receipt_safe_line(cases[i][0]);

        g_assert_cmpstr(line, ==, cases[i][1]);
        g_assert_false(receipt_is_harmless(cases[i][0]));
        g_assert_true(receipt_is_harmless(line));
    }
    g_assert_cmpstr(plain, ==, "See #12 for the prefix #3 (skip ci)");
}

static void
test_random_words_come_out_harmless(void)
{
    static const char *const words[] = { "fix",   "Closes", " ",   "\n",      ":",  "#",        "1",
                                         "issue", "a/b",    "GH-", "\033[0m", "\r", "[skip ci]" };
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);

    for (int i = 0; i < 50000; i++) {
        g_autoptr(GString) text = g_string_new(NULL);

        for (int left = g_rand_int_range(dice, 1, 9); left > 0; left--)
            g_string_append(text, words[g_rand_int_range(dice, 0, G_N_ELEMENTS(words))]);

        g_autofree char *line = receipt_safe_line(text->str);

        if (!receipt_is_harmless(line))
            g_test_fail_printf("%s", line);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/receipt/survives-any-title", test_survives_any_title);
    g_test_add_func("/receipt/any-edit-shows", test_any_edit_shows);
    g_test_add_func("/receipt/a-caution-forges-no-grade", test_cautions_stay_text);
    g_test_add_func("/receipt/another-versions-grade-is-unknown", test_other_versions);
    g_test_add_func("/receipt/only-a-trailer-claims", test_only_a_trailer_claims);
    g_test_add_func("/receipt/closes-no-issue", test_closes_no_issue);
    g_test_add_func("/receipt/random-words-come-out-harmless", test_random_words_come_out_harmless);
    return g_test_run();
}
