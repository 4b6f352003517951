/* Recognises a reworded checklist item, which has a new id since ids are made of words. Pure. */
#pragma once

#include "task/order.h"

/*
 * The ids of the tasks that `briefs` reword, each with the id of the brief that takes its place;
 * both are lent. Such a task has not started, its item is no longer open, and a new item stands
 * where it stood. A file in which no item is known is a new list, and rewords nothing.
 */
GHashTable *reword_match(Brief *const *briefs, gsize count, GPtrArray *unfinished,
                         OrderLookup earlier, gpointer data);

/* Whether it is an item of a checklist; only then is there anything to match. */
gboolean reword_is_item(const Brief *brief);
