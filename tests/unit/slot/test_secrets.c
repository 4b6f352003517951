/* Output is masked alike, however it is cut into writes. */
#include "slot/filter/secrets.h"

#include <string.h>

static void
test_pieces_give_what_the_whole_gives(void)
{
    static const char *const parts[] = {
        "abababababab-1", "abababab",       "ab", "-1", "p@ss-word",
        "p%40ss-word",    "u:p%40ss-word@", "\n", "x"
    };
    g_autoptr(GPtrArray) secrets = g_ptr_array_new_with_free_func(g_free);

    secrets_add_value(secrets, "abababababab-1");
    secrets_add_value(secrets, "db://u:p%40ss-word@host");
    for (guint32 seed = 1; seed <= 2000; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        g_autoptr(GString) text = g_string_new(NULL);
        g_autoptr(GString) held = g_string_new(NULL);
        g_autoptr(GString) joined = g_string_new(NULL);

        for (guint i = 0; i < 8; i++)
            g_string_append_printf(text, "%s ",
                                   parts[g_rand_int_range(dice, 0, G_N_ELEMENTS(parts))]);
        for (gsize at = 0, size = 1; size > 0; at += size) {
            const gsize wanted = g_rand_int_range(dice, 1, 12);

            size = MIN(wanted, text->len - at);

            g_autoptr(GString) piece = secrets_mask_piece(secrets, held, text->str + at, size);

            g_string_append(joined, piece->str);
        }

        g_autoptr(GString) whole = secrets_mask(secrets, text->str, text->len);

        g_assert_cmpstr(joined->str, ==, whole->str);
        g_assert_null(strstr(joined->str, "ss-word"));
        g_assert_null(strstr(joined->str, "abab-1"));
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/secrets/pieces-give-what-the-whole-gives",
                    test_pieces_give_what_the_whole_gives);
    return g_test_run();
}
