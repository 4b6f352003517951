#include "base/list.h"
#include "base/pb.h"
#include "reword.h"

/* A list is a letter for each line: an item's id, or a space for a line with no open item. */
static const struct Case {
    const char *path, *before, *after, *file, *started, *want;
} cases[] = {
    { "/reword/same-list", "abc", "abc", .want = "" },
    { "/reword/one-item", "abc", "aXc", .want = "bX" },
    { "/reword/first-item", "abc", "Xbc", .want = "aX" },
    { "/reword/two-in-a-row", "abc", "aXY", .want = "bXcY" },
    { "/reword/with-lines-added-above", "abc", "  aXc", .want = "bX" },
    { "/reword/an-inserted-item-replaces-nothing", "abc", "aXbc", .want = "" },
    { "/reword/a-removed-item-stays", "abc", "a c", .want = "" },
    { "/reword/a-new-list-replaces-nothing", "abc", "XYZ", .want = "" },
    { "/reword/another-file-replaces-nothing", "abc", "aXc", "/b/TODO.md", .want = "" },
    { "/reword/a-started-task-stays", "abc", "aXc", .started = "b", .want = "" },
};

static GPtrArray *
items(const char *list, const char *file)
{
    GPtrArray *briefs = g_ptr_array_new_with_free_func(pb_free);

    for (int line = 0; list[line] != '\0'; line++) {
        if (list[line] == ' ')
            continue;

        Brief *brief = pb_new(brief);

        pb_setf(&brief->id, "%c", list[line]);
        pb_setf(&brief->source, "%s:%d", file != NULL ? file : "/a/TODO.md", line + 1);
        if (briefs->len > 0)
            pb_set(&brief->follows, ((Brief *)briefs->pdata[briefs->len - 1])->id);
        g_ptr_array_add(briefs, brief);
    }
    return briefs;
}

static const Brief *
find(gpointer briefs, const char *id)
{
    FOR_EACH (Brief, brief, (GPtrArray *)briefs)
        if (g_str_equal(brief->id, id))
            return brief;
    return NULL;
}

static void
test_case(gconstpointer data)
{
    const struct Case *c = data;
    g_autoptr(GPtrArray) before = items(c->before, NULL);
    g_autoptr(GPtrArray) after = items(c->after, c->file);
    g_autoptr(GPtrArray) tasks = g_ptr_array_new_with_free_func(pb_free);
    g_autoptr(GString) got = g_string_new(NULL);

    FOR_EACH (Brief, brief, before) {
        Task *task = pb_new(task);

        pb_set(&task->id, brief->id);
        task->brief = pb_copy(brief);
        task->started = g_strcmp0(c->started, brief->id) == 0;
        g_ptr_array_add(tasks, task);
    }

    g_autoptr(GHashTable) matches =
        reword_match((Brief *const *)after->pdata, after->len, tasks, find, before);

    FOR_EACH (Task, task, tasks)
        if (g_hash_table_contains(matches, task->id))
            g_string_append_printf(got, "%s%s", task->id,
                                   (char *)g_hash_table_lookup(matches, task->id));
    g_assert_cmpstr(got->str, ==, c->want);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], test_case);
    return g_test_run();
}
