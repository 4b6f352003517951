#include "base/list.h"
#include "base/pb.h"
#include "base/text.h"
#include "decision/answer.h"

#include <string.h>

/* Rows are written with ' for ". The turn holds the task a, the group of b and c, and an alert. */
static const struct Case {
    const char *path, *rows, *want;
} cases[] = {
    { "/answer/plain", "{'item':'a','action':'Pass','reason':'r'}", "pass a; noise 0" },
    { "/answer/echoed-logs-are-noise", "'PUSHED', {'level':'info'}, 3, null, ['item']", "noise 5" },
    { "/answer/unknown-action", "{'item':'a','action':'land','reason':'r'}", "refused; noise 0" },
    { "/answer/retry-is-the-rules'", "{'item':'a','action':'retry','reason':'r'}",
      "refused; noise 0" },
    { "/answer/unknown-item", "{'item':'z','action':'pass','reason':'r'}", "refused; noise 0" },
    { "/answer/no-reason", "{'item':'a','action':'pass','reason':' '}", "refused; noise 0" },
    { "/answer/no-brief", "{'item':'a','action':'rebrief','reason':'r'}", "refused; noise 0" },
    { "/answer/brief-that-is-no-text",
      "{'item':'a','action':'rebrief','reason':'r','brief':['x',{'scope':'**'}]}",
      "refused; noise 0" },
    { "/answer/too-many-parts",
      "{'item':'a','action':'rebrief','reason':'r','brief':['1','2','3','4','5','6']}",
      "refused; noise 0" },
    { "/answer/applied-once",
      "{'item':'a','action':'pass','reason':'r'}, {'item':'a','action':'escalate','reason':'r'}",
      "pass a; refused; noise 0" },
    { "/answer/refused-row-takes-nothing",
      "{'item':'a','action':'pass'}, {'item':'a','action':'escalate','reason':'r'}",
      "refused; escalate a; noise 0" },
    { "/answer/group", "{'item':'group:2','action':'verdict','reason':'r'}",
      "verdict b,c; noise 0" },
    { "/answer/task-before-its-group",
      "{'item':'group:2','action':'pass','reason':'r'}, {'item':'b','action':'merge','reason':'r'}",
      "pass c; merge b; noise 0" },
    { "/answer/alert", "{'item':'alert:x/y','action':'escalate','reason':'r'}",
      "escalate ; noise 0" },
    { "/answer/alert-cannot-merge", "{'item':'alert:x/y','action':'merge','reason':'r'}",
      "refused; noise 0" },
};

static TurnAnswer *
read_text(const char *text)
{
    Item__Member members[4];
    Item__Member *member_list[4];
    char *ids[] = { "a", "b", "c", "x/y" };
    Item items[] = { ITEM__INIT, ITEM__INIT, ITEM__INIT };
    Turn turn = TURN__INIT;

    for (gsize i = 0; i < G_N_ELEMENTS(members); i++) {
        item__member__init(member_list[i] = &members[i]);
        members[i].id = ids[i];
    }
    items[0].id = "a", items[0].members = member_list, items[0].n_members = 1;
    items[1].id = "group:2", items[1].members = member_list + 1, items[1].n_members = 2;
    items[2].id = "alert:x/y", items[2].members = member_list + 3, items[2].n_members = 1;
    items[2].is_alert = TRUE;
    turn.items = (Item *[]){ &items[0], &items[1], &items[2] };
    turn.n_items = G_N_ELEMENTS(items);
    turn.answer = (char *)text;
    return turn_answer_read(&turn);
}

static TurnAnswer *
read_rows(const char *rows)
{
    g_autofree char *text = g_strdelimit(g_strdup_printf("{'decisions': [%s]}", rows), "'", '"');

    return read_text(text);
}

static void
test_case(gconstpointer data)
{
    const struct Case *c = data;
    g_autoptr(TurnAnswer) answer = read_rows(c->rows);
    g_autoptr(GString) got = g_string_new(NULL);

    FOR_EACH (Decision, decision, answer->decisions) {
        g_autofree char *tasks = text_join(",", decision->tasks, decision->n_tasks);

        if (text_is_empty(decision->refused))
            g_string_append_printf(got, "%s %s; ", pb_enum_name(decision__action, decision->action),
                                   tasks);
        else
            g_string_append(got, "refused; ");
    }
    g_string_append_printf(got, "noise %u", answer->noise);
    g_assert_cmpstr(got->str, ==, c->want);
    g_assert_null(answer->problem);
}

static void
test_no_list_is_a_problem(void)
{
    g_autofree char *deep = g_strnfill(100000, '[');
    const char *texts[] = { "", "[]", "{\"decisions\": 1}", "{\"decisions\": [", deep };

    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(TurnAnswer) answer = read_text(texts[i]);

        g_assert_nonnull(answer->problem);
        g_assert_cmpuint(answer->decisions->len, ==, 0);
    }
}

static void
test_flood_is_refused_whole(void)
{
    g_autoptr(GString) rows = g_string_new("0");

    for (int i = 0; i <= TURN_ANSWER_MOST_DECISIONS; i++)
        g_string_append(rows, ", {'item':'a','action':'pass','reason':'r'}");

    g_autoptr(TurnAnswer) answer = read_rows(rows->str);

    g_assert_nonnull(strstr(answer->problem, "over 300"));
    g_assert_cmpuint(answer->decisions->len, ==, 0);
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        g_test_add_data_func(cases[i].path, &cases[i], test_case);
    g_test_add_func("/answer/no-list-is-a-problem", test_no_list_is_a_problem);
    g_test_add_func("/answer/flood-is-refused-whole", test_flood_is_refused_whole);
    return g_test_run();
}
