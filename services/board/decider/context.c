#include "context.h"

#include "items.h"

static const Docket__Mark blank = DOCKET__MARK__INIT;

const Docket__Mark *
context_get_mark(const DeciderContext *context, const char *mark)
{
    for (gsize i = 0; i < context->docket->n_marks; i++)
        if (g_str_equal(context->docket->marks[i]->id, mark))
            return context->docket->marks[i];
    return &blank;
}

Docket__Mark *
context_edit_mark(const DeciderContext *context, const char *mark)
{
    const Docket__Mark *known = context_get_mark(context, mark);

    if (known != &blank)
        return (Docket__Mark *)known;

    Docket__Mark *fresh = pb_new(docket__mark);

    pb_set(&fresh->id, mark);
    pb_append(context->docket, marks, fresh);
    return fresh;
}

void
context_prune_marks(const DeciderContext *context, GHashTable *current)
{
    Docket *docket = context->docket;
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
context_task(const DeciderContext *context, const Item__Member *member)
{
    const Task *task = txn_get(context->txn, task, member->id);
    g_autofree char *mark = task != NULL ? items_task_mark(task) : NULL;

    return g_strcmp0(mark, member->mark) == 0 && task->state == TASK__STATE__BOARD ? task : NULL;
}

const Alert *
context_alert(const DeciderContext *context, const Item__Member *member)
{
    const Alert *alert = txn_get(context->txn, alert, member->id);
    g_autofree char *mark = alert != NULL ? items_alert_mark(alert) : NULL;

    return g_strcmp0(mark, member->mark) == 0 ? alert : NULL;
}
