#include "base/pb.h"
#include "task/order.h"

#include <string.h>

/* "a b<a c<a<b": each task with those that it comes after. */
static const struct Case {
    const char *path, *tasks, *complaint;
} cases[] = {
    { "/order/a-diamond-is-fine", "d<b<c b<a c<a a", NULL },
    { "/order/unknown", "clock dates<clok", "unknown task 'clok'; did you mean 'clock'?" },
    { "/order/circle", "x<a a<b b<c c<a", "circular: a → b → c → a" },
    { "/order/itself", "a<a", "circular: a → a" },
    { "/order/twice", "a b a", "both have the id 'a'" },
};

static void
test_check(gconstpointer data)
{
    const struct Case *c = data;
    g_auto(GStrv) tasks = g_strsplit(c->tasks, " ", -1);
    g_autoptr(GPtrArray) briefs = g_ptr_array_new_with_free_func(pb_free);
    g_autoptr(GError) error = NULL;

    for (char **task = tasks; *task != NULL; task++) {
        g_auto(GStrv) ids = g_strsplit(*task, "<", -1);
        Brief *brief = pb_new(brief);

        pb_set(&brief->id, ids[0]);
        for (char **id = ids + 1; *id != NULL; id++)
            pb_append(brief, after, g_strdup(*id));
        g_ptr_array_add(briefs, brief);
    }
    g_assert_cmpint(order_check((Brief **)briefs->pdata, briefs->len, NULL, NULL, &error), ==,
                    c->complaint == NULL);
    if (c->complaint != NULL)
        g_assert_nonnull(strstr(error->message, c->complaint));
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], test_check);
    return g_test_run();
}
