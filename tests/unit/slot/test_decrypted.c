/* Which text of a decrypted file is masked. */
#include "slot/filter/secrets.h"

#include <string.h>

static const struct Case {
    const char *name, *file, *output, *masked;
} cases[] = {
    { "/line", "  open sesame\r\n", "got: open sesame!", "got: *****!" },
    { "/value", "export KEY=\"hunter2\"\n", "KEY is hunter2", "KEY is *****" },
    { "/json-value", "{\n \"key\": \"hunter2\",\n}", "hunter2hunter2 x", "***** x" },
    { "/token-in-a-url", "DB=pg://me:s3cr3ts3cr3ts3@db/x", "bad s3cr3ts3cr3ts3", "bad *****" },
    { "/cut-short", "KEY=correct-horse", "was correct-ho…", "was *****…" },
    { "/only-alike", "KEY=correct-horse", "correct-house", "correct-house" },
    { "/too-short", "ON=true\n}\n", "true }", "true }" },
};

static void
test_mask(gconstpointer data)
{
    const struct Case *c = data;
    g_autoptr(GPtrArray) secrets = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GBytes) file = g_bytes_new_static(c->file, strlen(c->file));

    secrets_add(secrets, file);

    g_autoptr(GString) masked = secrets_mask(secrets, c->output, strlen(c->output));

    g_assert_cmpstr(masked->str, ==, c->masked);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].name, &cases[i], test_mask);
    return g_test_run();
}
