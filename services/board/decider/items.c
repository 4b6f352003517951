#include "items.h"

#include "base/list.h"
#include "base/pb.h"
#include "fault/cause.h"
#include "store/alerts.h"

typedef struct {
    gint64 since;
    const Task *task; /* or else: */
    const Alert *alert;
} ItemCandidate;

char *
items_task_mark(const Task *task)
{
    return g_strdup_printf("task:%s@%" G_GINT64_FORMAT, task->id, task->moved_at);
}

char *
items_alert_name(const Alert *alert)
{
    return g_strdup_printf("alert:%s/%s", alert->rule, alert->subject);
}

char *
items_alert_mark(const Alert *alert)
{
    g_autofree char *name = items_alert_name(alert);

    return g_strdup_printf("%s@%" G_GINT64_FORMAT, name, alert->opened_at);
}

/* Takes both strings. */
static void
add_member(Item *item, char *id, char *mark)
{
    Item__Member *member = pb_new(item__member);

    member->id = id;
    member->mark = mark;
    pb_append(item, members, member);
}

static void
add_alert(Turn *turn, const Alert *alert)
{
    Item *item = pb_new(item);

    item->id = items_alert_name(alert);
    item->is_alert = TRUE;
    add_member(item, alerts_id(alert->rule, alert->subject), items_alert_mark(alert));
    pb_append(turn, items, item);
}

static void
add_task(Turn *turn, const Task *task, GHashTable *groups, guint most)
{
    g_autofree char *signature = cause_signature(task->failure, task->id);
    g_autofree char *cause = g_strconcat(task->brief->repo, " ", signature, NULL);
    Item *item = g_hash_table_lookup(groups, cause);

    if (item == NULL && turn->n_items < most) {
        item = pb_new(item);
        pb_set(&item->id, task->id);
        pb_append(turn, items, item);
        g_hash_table_insert(groups, g_steal_pointer(&cause), item);
    }
    if (item != NULL && item->n_members < ITEMS_LARGEST_GROUP)
        add_member(item, g_strdup(task->id), items_task_mark(task));
}

static int
compare_age(gconstpointer a, gconstpointer b)
{
    const ItemCandidate *one = a, *other = b;

    return COMPARE(one->since, other->since);
}

void
items_gather(Turn *turn, const GPtrArray *tasks, const GPtrArray *alerts, guint most)
{
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(ItemCandidate));
    g_autoptr(GHashTable) groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    FOR_EACH (Task, task, tasks)
        g_array_append_vals(candidates, &(ItemCandidate){ task->moved_at, .task = task }, 1);
    FOR_EACH (Alert, alert, alerts)
        g_array_append_vals(candidates, &(ItemCandidate){ alert->opened_at, .alert = alert }, 1);
    g_array_sort(candidates, compare_age);

    for (guint i = 0; i < candidates->len; i++) {
        const ItemCandidate *next = &g_array_index(candidates, ItemCandidate, i);

        if (next->task != NULL)
            add_task(turn, next->task, groups, most);
        else if (turn->n_items < most)
            add_alert(turn, next->alert);
    }
    for (gsize i = 0; i < turn->n_items; i++)
        if (turn->items[i]->n_members > 1)
            pb_setf(&turn->items[i]->id, "group:%zu", i + 1);
}
