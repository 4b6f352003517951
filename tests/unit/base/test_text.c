#include "base/clock.h"
#include "base/text.h"

#include <string.h>

static void
assert_takes(char *got, const char *wanted)
{
    g_assert_cmpstr(got, ==, wanted);
    g_free(got);
}

static void
test_text_cannot_steer_a_terminal(void)
{
    assert_takes(text_printable("\033[31mred\033[0m\tcafé\r\n"), "red\tcafé\n");
    assert_takes(text_printable("a\033]0;title\007b\xc2\x9b"), "a]0;titleb");
    assert_takes(text_printable("cut\033["), "cut");
    assert_takes(text_one_line(" één\ntwee drie ", 8), "één twe…");
    assert_takes(text_tail("one\ntwo\nthree\n", 8), "[earlier output left out]\nthree\n");
}

static void
test_any_bytes_become_printable(void)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);

    for (guint round = 0; round < 5000; round++) {
        char junk[24] = { 0 };

        for (gsize i = 0; i < sizeof junk - 1; i++)
            junk[i] = (char)(g_rand_boolean(chance) ? "\033[;m"[g_rand_int_range(chance, 0, 4)]
                                                    : g_rand_int_range(chance, 1, 256));

        g_autofree char *text = text_one_line(junk, 10);

        g_assert_true(g_utf8_validate(text, -1, NULL));
        g_assert_cmpint(g_utf8_strlen(text, -1), <=, 10);
        for (const char *at = text; *at != '\0'; at = g_utf8_next_char(at))
            g_assert_false(g_unichar_iscntrl(g_utf8_get_char(at)));
    }
}

static void
test_ids_cannot_leave_their_folder(void)
{
    g_autofree char *long_id = g_strnfill(300, '/');
    g_autofree char *long_name = text_file_name(long_id);

    assert_takes(text_file_name("../fix/a-b_c"), "%2E%2E%2Ffix%2Fa-b_c");
    g_assert_cmpuint(strlen(long_name), ==, 200);
}

static void
test_durations(void)
{
    static const struct {
        const char *text;
        gint64 ms; /* -1: refused */
    } cases[] = {
        { "500ms", 500 }, { "1.5h", 5400000 }, { "1h 30m", 5400000 }, { "30d", 2592000000 },
        { "10", -1 },     { "", -1 },          { "-5s", -1 },         { "1e9s", -1 },
        { "5min", -1 },   { "0x10s", -1 },     { "99999999d", -1 },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        gint64 ms = -1;

        clock_parse_duration(cases[i].text, &ms, NULL);
        g_assert_cmpint(ms, ==, cases[i].ms);
    }
}

static void
test_a_long_list_is_named_in_part(void)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    g_ptr_array_add(names, "one\nline");
    g_ptr_array_add(names, "far too long");
    g_autofree char *all = text_join_some(names, 2, 8);

    g_ptr_array_add(names, "third");
    g_autofree char *some = text_join_some(names, 2, 8);

    g_assert_cmpstr(all, ==, "one line, far too…");
    g_assert_cmpstr(some, ==, "one line, far too… and 1 more");
}

static void
test_text_can_be_set_to_a_part_of_itself(void)
{
    g_autofree char *text = NULL;

    g_assert_false(text_set(&text, NULL));
    g_assert_true(text_set(&text, "whole"));
    g_assert_false(text_set(&text, "whole"));
    g_assert_true(text_set(&text, text + 1));
    g_assert_cmpstr(text, ==, "hole");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/cannot-steer-a-terminal", test_text_cannot_steer_a_terminal);
    g_test_add_func("/text/any-bytes-become-printable", test_any_bytes_become_printable);
    g_test_add_func("/text/ids-cannot-leave-their-folder", test_ids_cannot_leave_their_folder);
    g_test_add_func("/text/a-long-list-is-named-in-part", test_a_long_list_is_named_in_part);
    g_test_add_func("/text/can-be-set-to-a-part-of-itself",
                    test_text_can_be_set_to_a_part_of_itself);
    g_test_add_func("/clock/durations", test_durations);
    return g_test_run();
}
