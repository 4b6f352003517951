#include "runs/settings_job.h"

static const struct {
    const char *path, *before, *after;
    gboolean matters;
} edits[] = {
    { "package.json", "{\"version\": \"1\"}", "{\"version\": \"2\", \"dependencies\": {}}" },
    { "package.json", "{\"jest\": {}}", "{\"jest\": {\"setupFiles\": []}}", TRUE },
    { "package.json", "{", "{{", TRUE },
    { "pyproject.toml", "[project]\nversion = \"1\"\n",
      "[project]\r\nversion = \"2\"\r\ndependencies = [\r\n \"a[b]\",\r\n]\r\n" },
    { "pyproject.toml", "dependencies = []\naddopts = \"\"",
      "dependencies = []\naddopts = \"-p x\"", TRUE },
    { "Cargo.toml", "[lib]\n", "[dev-dependencies]\na = \"1\"\n[lib]\n" },
    { "Cargo.toml", "[dependencies]\n[lib]\n", "[dependencies]\n[lib]\ntest = false\n", TRUE },
    { "pom.xml", "<version>1</version>", "<version>2</version><dependency>\n</dependency>" },
    { "conftest.py", "version = 1", "version = 2", TRUE },
};

static void
test_edits(void)
{
    for (gsize i = 0; i < G_N_ELEMENTS(edits); i++) {
        g_test_message("%s", edits[i].after);
        g_assert_cmpint(settings_digest_of_file(edits[i].path, edits[i].before) !=
                            settings_digest_of_file(edits[i].path, edits[i].after),
                        ==, edits[i].matters);
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/settings/only-what-could-hide-a-failure-counts", test_edits);
    return g_test_run();
}
