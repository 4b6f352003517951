#include "fault/cause.h"

#include <glib.h>

/* The first text is from the task "one", and the second from "c++". */
static const struct Case {
    const char *path, *first, *second;
    gboolean same;
} cases[] = {
    { "/cause/own-id", "one: no space left", "c++: no space left", TRUE },
    { "/cause/times-and-pids", "pid 12 took 0.31s", "pid 4711 took 12.5s", TRUE },
    { "/cause/commits", "red on 3f2a9c1d", "red on 77ab01e", TRUE },
    { "/cause/temporary-files", "cannot read /tmp/xQ/a", "cannot read /tmp/Zk/a", TRUE },
    { "/cause/numbered-tests-differ", "test_1 failed", "test_2 failed", FALSE },
    { "/cause/id-within-a-word", "none failed", "nc++ failed", FALSE },
    { "/cause/words-differ", "test_db failed", "test_ui failed", FALSE },
};

static char *
signature_of(const char *evidence, const char *task)
{
    Failure failure = FAILURE__INIT;

    failure.evidence = (char *)evidence;
    return cause_signature(&failure, task);
}

static void
test_case(gconstpointer data)
{
    const struct Case *c = data;
    g_autofree char *first = signature_of(c->first, "one");
    g_autofree char *second = signature_of(c->second, "c++");

    g_assert_cmpint(g_str_equal(first, second), ==, c->same);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], test_case);
    return g_test_run();
}
