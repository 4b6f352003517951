#include "sitting.h"

#include "items.h"

static const Docket__Mark blank = DOCKET__MARK__INIT;

const Docket__Mark *
sitting_recall(const Sitting *sitting, const char *mark)
{
    for (gsize i = 0; i < sitting->docket->n_marks; i++)
        if (g_str_equal(sitting->docket->marks[i]->id, mark))
            return sitting->docket->marks[i];
    return &blank;
}

Docket__Mark *
sitting_note(const Sitting *sitting, const char *mark)
{
    const Docket__Mark *known = sitting_recall(sitting, mark);

    if (known != &blank)
        return (Docket__Mark *)known;

    Docket__Mark *fresh = pb_new(docket__mark);

    pb_set(&fresh->id, mark);
    pb_append(sitting->docket, marks, fresh);
    return fresh;
}

void
sitting_forget_others(const Sitting *sitting, GHashTable *current)
{
    Docket *docket = sitting->docket;
    gsize kept = 0;

    for (gsize i = 0; i < docket->n_marks; i++) {
        if (g_hash_table_contains(current, docket->marks[i]->id))
            docket->marks[kept++] = docket->marks[i];
        else
            pb_free(docket->marks[i]);
    }
    docket->n_marks = kept;
}

const Task *
sitting_task(const Sitting *sitting, const Item__Member *member)
{
    const Task *task = txn_get(sitting->txn, task, member->id);
    g_autofree char *mark = task != NULL ? items_task_mark(task) : NULL;

    return g_strcmp0(mark, member->mark) == 0 && task->state == TASK__STATE__BOARD ? task : NULL;
}

const Alert *
sitting_alert(const Sitting *sitting, const Item__Member *member)
{
    const Alert *alert = txn_get(sitting->txn, alert, member->id);
    g_autofree char *mark = alert != NULL ? items_alert_mark(alert) : NULL;

    return g_strcmp0(mark, member->mark) == 0 ? alert : NULL;
}
