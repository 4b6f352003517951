#include "base/excerpt.h"

#include <string.h>

#define ROOM 300

static const struct {
    const char *name, *error;
} cases[] = {
    { "pytest", "E       assert 3 == 4" },
    { "node", "  AssertionError [ERR_ASSERTION]: 3 == 4" },
    { "jest", "    Expected: 4" },
    { "compiler", "a.c:3:1: error: no such name" },
    { "typescript", "a.ts(3,1): error TS2304: no such name" },
    { "rust", "thread 'a' panicked at src/a.rs:3:1:" },
    { "glib", "ERROR:a.c:3:test: assertion failed (3 == 4)" },
    { "go", "--- FAIL: TestSum (0.00s)" },
    { "ctest", "1/1 Test #1: sum ....***Failed 0.01 sec" },
};

static void
test_error_is_kept(gconstpointer error)
{
    g_autoptr(GString) output = g_string_new(NULL);

    for (int i = 0; i < 200; i++)
        g_string_append_printf(output, "%s\n", i == 50 ? (const char *)error : "  at frame (é.js)");
    g_string_append(output, "Errors while running CTest\n");

    g_autofree char *at_error = excerpt_at_error(output->str, ROOM);
    g_autofree char *with_tail = excerpt_with_tail(output->str, ROOM);

    g_assert_nonnull(strstr(at_error, error));
    g_assert_nonnull(strstr(with_tail, error));
    g_assert_true(g_str_has_suffix(with_tail, "CTest\n"));
    g_assert_cmpuint(strlen(at_error), <, ROOM + 20);
}

static void
test_a_long_line_is_cut_between_characters(void)
{
    for (gsize room = 10; room < 30; room++) {
        g_autofree char *excerpt = excerpt_at_error("error: ééééééééééééééééééééééé", room);

        g_assert_true(g_utf8_validate(excerpt, -1, NULL) && g_str_has_prefix(excerpt, "error:"));
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/excerpt/", cases[i].name, NULL);

        g_test_add_data_func(path, cases[i].error, test_error_is_kept);
    }
    g_test_add_func("/excerpt/long-line", test_a_long_line_is_cut_between_characters);
    return g_test_run();
}
