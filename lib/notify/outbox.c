#include "notify/outbox.h"

#include "base/list.h"
#include "base/text.h"
#include "fault/down.h"
#include "notify/channel.h"
#include "notify/message.h"
#include "store/tasks.h"

#define PAGE 2000
#define TRIES_BEFORE_A_STOP 3

static gboolean
is_for_the_user(const Alert *alert)
{
    /* A Redis outage was notified directly while it lasted, so its later record is skipped. */
    if (g_str_equal(alert->rule, DOWN_RULE))
        return !g_str_equal(alert->subject, DOWN_REDIS);
    return alert->kind == ALERT__KIND__PERSON;
}

const char *
outbox_rule_for(const Event *event)
{
    const Transition *step = event->transition;

    if (step != NULL && step->to == TASK__STATE__NEEDS_YOU && step->from != step->to)
        return "needs_you";
    if (event_is(event, EVENT_NIGHT_END))
        return "night-end";
    if (event_is(event, EVENT_ALERT_ESCALATE) ||
        (event_is(event, EVENT_ALERT_OPEN) && is_for_the_user(event->alert)))
        return event->alert->rule;
    return NULL;
}

GPtrArray *
outbox_address(const Config *config, const Notification *news)
{
    GPtrArray *copies = g_ptr_array_new_with_free_func(pb_free);

    for (gsize i = 0; i < config->n_notify; i++) {
        Notification *copy = pb_copy(news);
        g_autofree char *channel = channel_name(config, i);

        pb_setf(&copy->id, "%s-%zu", news->id, i + 1);
        pb_set(&copy->channel, channel);
        g_ptr_array_add(copies, copy);
    }
    return copies;
}

static void
post(Txn *txn, const Config *config, const Event *event)
{
    g_autofree char *id = g_strdup_printf("%" G_GUINT64_FORMAT, event->sequence);
    g_autofree char *message = message_compose(txn, event);
    Notification news = NOTIFICATION__INIT;

    if (message == NULL)
        return;
    news.id = id;
    news.rule = (char *)outbox_rule_for(event);
    news.subject = event->subject;
    news.message = message;
    news.at = event->at;
    news.sequence = event->sequence;

    g_autoptr(GPtrArray) copies = outbox_address(config, &news);

    FOR_EACH (Notification, copy, copies)
        txn_put(txn, copy->id, copy);
}

static guint64
cursor_of(Txn *txn)
{
    const Outbox *outbox = txn_get(txn, outbox, STORE_CURRENT);

    return outbox != NULL ? outbox->read_to : 0;
}

gboolean
outbox_collect(Txn *txn, Store *store, const Config *config, gboolean *out_more, GError **error)
{
    g_autoptr(GPtrArray) events = store_events(store, cursor_of(txn), PAGE, error);
    gboolean has_news = FALSE;
    Outbox outbox = OUTBOX__INIT;

    if (events == NULL)
        return FALSE;
    FOR_EACH (Event, event, events) {
        outbox.read_to = event->sequence;
        if (outbox_rule_for(event) != NULL) {
            post(txn, config, event);
            has_news = TRUE;
        }
    }
    *out_more = events->len == PAGE;
    if (has_news || *out_more) /* Reading a few events again is cheaper than a write. */
        txn_put(txn, STORE_CURRENT, &outbox);
    return TRUE;
}

static int
compare_age(gconstpointer a, gconstpointer b)
{
    const Notification *one = *(Notification *const *)a, *other = *(Notification *const *)b;

    return COMPARE(one->sequence, other->sequence);
}

GPtrArray *
outbox_undelivered(Txn *txn)
{
    GPtrArray *all = txn_all(txn, notification);

    g_ptr_array_sort(all, compare_age);
    return all;
}

gboolean
outbox_has_tried(Store *store)
{
    g_autoptr(Txn) txn = txn_begin(store);
    const Config *config = txn_get(txn, config, STORE_CURRENT);

    if (config == NULL || config->n_notify == 0)
        return txn_check(txn, NULL);

    /* In this order, so that news which is collected meanwhile is seen in one of the two. */
    g_autoptr(GPtrArray) unread = store_events(store, cursor_of(txn), PAGE, NULL);
    const GPtrArray *waiting = outbox_undelivered(txn);

    if (unread == NULL || unread->len == PAGE)
        return FALSE;
    FOR_EACH (Event, event, unread)
        if (outbox_rule_for(event) != NULL)
            return FALSE;
    FOR_EACH (Notification, notification, waiting)
        if (notification->tries < TRIES_BEFORE_A_STOP)
            return FALSE;
    return txn_check(txn, NULL);
}
