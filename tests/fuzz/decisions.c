/* Whatever a model answers, no task is decided twice and none that the turn did not hold. */
#include "base/list.h"
#include "base/pb.h"
#include "base/text.h"
#include "decision/answer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void
add_item(Turn *turn, const char *id, gboolean is_alert, const char *const *members)
{
    Item *item = pb_new(item);

    pb_set(&item->id, id);
    item->is_alert = is_alert;
    for (; *members != NULL; members++) {
        Item__Member *member = pb_new(item__member);

        pb_set(&member->id, *members);
        pb_append(item, members, member);
    }
    pb_append(turn, items, item);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    pb_autofree Turn *turn = pb_new(turn);
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(GHashTable) decided = g_hash_table_new(g_str_hash, g_str_equal);

    pb_set(&turn->answer, text);
    add_item(turn, "a", FALSE, (const char *[]){ "a", NULL });
    add_item(turn, "group:1", FALSE, (const char *[]){ "b", "c", NULL });
    add_item(turn, "alert:x/y", TRUE, (const char *[]){ "x/y", NULL });

    g_autoptr(TurnAnswer) answer = turn_answer_read(turn);

    FOR_EACH (Decision, decision, answer->decisions) {
        g_autofree char *words = decision_describe(decision);

        g_assert(g_utf8_validate(words, -1, NULL));
        g_assert(text_is_empty(decision->refused) || decision->n_tasks == 0);
        for (gsize i = 0; i < decision->n_tasks; i++) {
            gboolean is_first = g_hash_table_add(decided, decision->tasks[i]);

            g_assert(is_first && text_among(decision->tasks[i], (char *[]){ "a", "b", "c" }, 3));
        }
    }
    return 0;
}
