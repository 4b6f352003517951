#include "source/mask.h"

#include <string.h>

/* In `masked`, ~ stands for MASK_STRING. */
static const struct {
    Language language;
    const char *text, *masked;
} cases[] = {
    { LANGUAGE_PYTHON, "a = '#' # it's", "a = '~'       " },
    { LANGUAGE_PYTHON, "def f():\r\n  r'''a\r\nb'''\r\n", "def f():\r\n       \r\n    \r\n" },
    { LANGUAGE_PYTHON, "\xef\xbb\xbf\"\"\"a\"\"\"", "\xef\xbb\xbf       " },
    { LANGUAGE_PYTHON, "a = {1:\n '''b'''\n}", "a = {1:\n '''~'''\n}" },
    { LANGUAGE_PYTHON, "a = \\\n 'b'\n", "a = \\\n '~'\n" },
    { LANGUAGE_PYTHON, "a = '' + \"\\\"\xff\"", "a = '' + \"~~~\"" },
    { LANGUAGE_JAVASCRIPT, "f(/['/]/, a / b / c) // d", "f(/~~~~/, a / b / c)     " },
    { LANGUAGE_JAVASCRIPT, "`a${b ? `c` : d}` + e", "`~~~~~~~~~~~~~~~` + e" },
    { LANGUAGE_JAVASCRIPT, "<p>it's</p>\nf('a')", "<p>it's</p>\nf('~')" },
    { LANGUAGE_GO, "`a\\` + '\"' /* b\n*/", "`~~` + '~'     \n  " },
    { LANGUAGE_RUST, "f<'a>(r#\"a\"b\"#, '\\'')", "f<'a>(r#\"~~~\"#, '~~')" },
    { LANGUAGE_JAVA, "\"\"\"\na\"\n\"\"\";", "\"\"\"\n~~\n\"\"\";" },
    { LANGUAGE_C, "R\"x(a\")x\" + 1'000", "R\"x(~~)x\" + 1'000" },
    { LANGUAGE_OTHER, "'a' # b", "'a' # b" },
};

static void
test_cases(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *masked = source_mask(cases[i].language, cases[i].text);

        g_assert_cmpstr(g_strdelimit(masked, "\x01", '~'), ==, cases[i].masked);
    }
}

static void
test_keeps_shape(void)
{
    static const char alphabet[] = "\"\"''`\\/*#${}()[rR= a\n\r\xff";
    g_autoptr(GRand) random = g_rand_new_with_seed(14);

    for (int round = 0; round < 3000; round++) {
        char text[40] = "";

        for (gsize i = 0; i + 1 < sizeof text; i++)
            text[i] = alphabet[g_rand_int_range(random, 0, sizeof alphabet - 1)];

        g_autofree char *masked = source_mask(round % (LANGUAGE_OTHER + 1), text);

        g_assert_cmpuint(strlen(masked), ==, strlen(text));
        for (gsize i = 0; text[i] != '\0'; i++)
            g_assert_true(masked[i] == text[i] ||
                          (text[i] != '\n' && strchr(" \x01", masked[i]) != NULL));
    }
}

/* A search that started again at each of these quotes would take minutes. */
static void
test_unclosed_quotes(void)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (int i = 0; i < 50000; i++)
        g_string_append(text, "\\\"\\`(/[");
    for (Language language = LANGUAGE_PYTHON; language < LANGUAGE_OTHER; language++)
        g_free(source_mask(language, text->str));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mask/hides-comments-and-strings", test_cases);
    g_test_add_func("/mask/keeps-length-and-lines", test_keeps_shape);
    g_test_add_func("/mask/unclosed-quotes-are-quick", test_unclosed_quotes);
    return g_test_run();
}
