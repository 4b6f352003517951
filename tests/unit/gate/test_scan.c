#include "proof/scan/scan.h"

#include "base/pb.h"

#include <string.h>

/* Secrets are put together from this, so that no scanner finds one in this file. */
#define RANDOM "q7Zk2Vb9XwL4mT8rYc3N"

static const struct {
    const char *path, *before, *after, *found;
} cases[] = {
    { "a.py", NULL, "\nk = \"ghp_" RANDOM RANDOM "\"\n", "secret a.py:2" },
    { "tests/a.py", NULL,
      "AKIA"
      "Q7ZK2VB9XWL4MT8R",
      "secret tests/a.py:1" },
    { "a.py", NULL, "AKIAIOSFODNN7EXAMPLE", "" },
    { "a.py", "k = \"ghp_" RANDOM RANDOM "\"\n", "key = \"ghp_" RANDOM RANDOM "\"\n", "" },
    { "k.pem", NULL, "-----BEGIN PRIVATE KEY-----\r\n" RANDOM RANDOM RANDOM "\r\n",
      "secret k.pem:1" },
    { "a.py", NULL, "\"-----BEGIN PRIVATE KEY-----\"", "" },
    { ".env", NULL, "A=1\r\nDB_PASSWORD=" RANDOM "\r\n", "secret .env:2" },
    { ".env", NULL, "API_KEY=your-api-key-goes-here\n", "" },
    { "a.go", NULL, "apiKey := \"" RANDOM "\"", "secret a.go:1" },
    { "a_test.go", NULL, "apiKey := \"" RANDOM "\"", "" },
    { "a.py", NULL, "token = \"refresh_token_v2_name\"", "" },
    { "a.yml", NULL, "db: pg://u:" RANDOM "@db/a", "secret a.yml:1" },
    { "a.yml", NULL, "db: pg://u:${PASSWORD}@db/a", "" },
    { "a.json", NULL, "\"Secret\": \"" RANDOM ".json\"", "" },
    { "a.lock", NULL, "checksum = \"" RANDOM RANDOM "\"", "" },
    { "a.py", "a\n", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> b\n", "conflict_marker a.py:1" },
    { "a.rst", NULL, "Heading\n=======\n", "" },
    { "a.md", "```\na\n```\n", "```\n<<<<<<< HEAD\na\n>>>>>>> b\n```\n", "conflict_marker a.md:2" },
    { "a.md", NULL, "```\n<<<<<<< HEAD\n```\n",
      "It adds conflict markers that look like examples or test data: a.md:2." },
    { "CLAUDE.md", "", NULL, "agent_settings CLAUDE.md" },
    { "a.py", "a\n", "a  # noqa\n", "It adds suppressions of warnings or coverage: a.py:1." },
    { "a.py", "a  # noqa\n", "b  # noqa\n", "" },
    { "a.py", NULL, "a = \"# noqa TODO\"\n", "" },
    { "a.rs", NULL, "todo!()\n// FIXME\n", "It adds TODOs or stubs: a.rs:1, a.rs:2." },
    { "a.md", NULL, "TODO\n", "" },
    { "a.py", NULL, "@abstractmethod\ndef f():\n    raise NotImplementedError\n", "" },
    { "a.py", "a\n", NULL, "It deletes files: a.py." },
    { "tests/a.py", "a\n", NULL, "" },
};

static GPtrArray *
diff_of(const char *path, const char *before, const char *after)
{
    GPtrArray *diff = g_ptr_array_new_with_free_func((GDestroyNotify)file_diff_free);

    g_ptr_array_add(diff, file_diff_new(path, before, after));
    return diff;
}

static void
assert_finds(const GPtrArray *diff, const char *expected)
{
    pb_autofree Proof *proof = pb_new(proof);
    g_autoptr(GString) found = g_string_new(NULL);

    scan_diff(diff, proof);
    for (gsize i = 0; i < proof->n_objections; i++) {
        const Objection *objection = proof->objections[i];

        g_assert_null(strstr(objection->evidence, RANDOM));
        g_string_append_printf(found, "%s %s", pb_enum_name(objection__kind, objection->kind),
                               objection->subject);
    }
    for (gsize i = 0; i < proof->n_cautions; i++)
        g_string_append(found, proof->cautions[i]);
    g_assert_cmpstr(found->str, ==, expected);
}

static void
test_cases(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) diff = diff_of(cases[i].path, cases[i].before, cases[i].after);

        assert_finds(diff, cases[i].found);
    }
}

static void
test_moves(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) diff = diff_of(cases[i].path, cases[i].after, NULL);
        g_autofree char *elsewhere = g_strconcat("moved/", cases[i].path, NULL);

        g_ptr_array_add(diff, file_diff_new(elsewhere, NULL, cases[i].after));
        if (cases[i].after != NULL)
            assert_finds(diff, "");
    }
}

static void
test_large_files(void)
{
    g_autoptr(GPtrArray) diff = diff_of("a.bin", "", "");
    FileDiff *file = diff->pdata[0];

    file->binary = TRUE;
    file->size_after = DIFF_LARGEST_TEXT;
    assert_finds(diff, "");
    file->size_after += 2;
    assert_finds(diff, "large_file a.bin");
    file->size_before = DIFF_LARGEST_TEXT + 1;
    assert_finds(diff, "");
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/scan/finds-what-is-added", test_cases);
    g_test_add_func("/scan/a-moved-file-adds-nothing", test_moves);
    g_test_add_func("/scan/files-that-grow-large", test_large_files);
    return g_test_run();
}
