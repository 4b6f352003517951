/*
 * Each step moves new events into the outbox, takes a lease on at most one notification for each
 * channel, and sends it through an errand. A notification is deleted only after it was delivered; a
 * failed one is retried with back-off. While the store is down, notifications stay in `unstored`
 * and are sent from memory.
 */
#include "notify/notifier.h"

#include "base/backoff.h"
#include "base/list.h"
#include "notify/channel.h"
#include "notify/outbox.h"
#include "store/instances.h"

#define LONGEST_PAUSE_S 64
#define SLOW_AFTER_TRIES 20
#define SLOW_PAUSE_S 600

struct Notifier {
    Service *service;
    gboolean has_unread, has_undelivered;
    GHashTable *sendings; /* channel → Sending: one at a time, so that none holds up another */
    GHashTable *due;      /* id → the tick from which it may be tried again */
    GPtrArray *unstored;  /* Notification */
};

typedef struct {
    Notifier *notifier;
    Notification *notification;
    ErrandCall *call;
    char *failure;
} Sending;

typedef struct {
    Notifier *notifier;
    GPtrArray *claimed; /* Notification */
    gboolean any_left;
} SendBatch;

static void
sending_free(gpointer data)
{
    Sending *sending = data;

    g_clear_pointer(&sending->call, errand_cancel);
    pb_free(sending->notification);
    g_free(sending->failure);
    g_free(sending);
}

Notifier *
notifier_new(Service *service)
{
    Notifier *notifier = g_new(Notifier, 1);

    *notifier = (Notifier){
        .service = service,
        .has_unread = TRUE,
        .sendings = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, sending_free),
        .due = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .unstored = g_ptr_array_new_with_free_func(pb_free),
    };
    return notifier;
}

void
notifier_free(Notifier *notifier)
{
    g_hash_table_unref(notifier->sendings);
    g_hash_table_unref(notifier->due);
    g_ptr_array_unref(notifier->unstored);
    g_free(notifier);
}

gboolean
notifier_hear(Notifier *notifier, const Event *event)
{
    gboolean is_news = outbox_rule_for(event) != NULL;

    notifier->has_unread |= is_news;
    return is_news;
}

static void
count_failure(Notification *notification, const char *failure)
{
    notification->tries++;
    pb_set(&notification->last_error, failure);
}

static gboolean
record_outcome(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const Sending *sending = data;
    Notification *stored = txn_get(txn, notification, sending->notification->id);

    if (stored == NULL || !lease_is_mine(txn, stored->lease))
        return TRUE;
    if (sending->failure == NULL) {
        txn_delete(txn, notification, sending->notification->id);
        return TRUE;
    }
    count_failure(stored, sending->failure);
    pb_clear(&stored->lease);
    txn_put(txn, stored->id, stored);
    return TRUE;
}

static void
postpone(Notifier *notifier, const Notification *notification)
{
    guint pause = notification->tries >= SLOW_AFTER_TRIES
                      ? SLOW_PAUSE_S
                      : backoff_delay(1, notification->tries, LONGEST_PAUSE_S);

    g_hash_table_insert(notifier->due, g_strdup(notification->id),
                        GSIZE_TO_POINTER(service_ticks(notifier->service) + pause));
}

static void
on_sent(gpointer data, const char *failure)
{
    Sending *sending = data;
    Notifier *notifier = sending->notifier;
    Notification *notification = sending->notification;

    sending->call = NULL;
    sending->failure = g_strdup(failure);
    g_hash_table_steal(notifier->sendings, notification->channel);
    g_hash_table_remove(notifier->due, notification->id);
    if (failure != NULL)
        postpone(notifier, notification);
    if (failure == NULL || notification->tries == 0)
        g_message("%s: %s %s: %s", notification->channel, notification->rule, notification->subject,
                  failure != NULL ? failure : "delivered");

    if (notification->lease != NULL) {
        service_deliver(notifier->service, record_outcome, sending, sending_free);
        return;
    }
    if (failure != NULL) {
        count_failure(notification, failure);
        g_ptr_array_add(notifier->unstored, g_steal_pointer(&sending->notification));
    }
    sending_free(sending);
}

/* Takes `notification`, whose channel is free. */
static void
start_sending(Notifier *notifier, Notification *notification)
{
    const Config *config = service_config(notifier->service);
    Sending *sending = g_new(Sending, 1);

    *sending = (Sending){ notifier, notification };
    sending->call =
        channel_start(channel_find(config, notification->channel), notification, on_sent, sending);
    g_hash_table_insert(notifier->sendings, notification->channel, sending);
}

static gboolean
can_try(const Notifier *notifier, const Notification *notification)
{
    return !g_hash_table_contains(notifier->sendings, notification->channel) &&
           GPOINTER_TO_SIZE(g_hash_table_lookup(notifier->due, notification->id)) <=
               service_ticks(notifier->service);
}

static void
send_unstored(Notifier *notifier)
{
    for (guint i = notifier->unstored->len; i-- > 0;)
        if (service_config(notifier->service)->n_notify > 0 &&
            can_try(notifier, notifier->unstored->pdata[i]))
            start_sending(notifier, g_ptr_array_steal_index(notifier->unstored, i));
}

void
notifier_tell_directly(Notifier *notifier, const char *rule, const char *subject,
                       const char *message)
{
    pb_autofree Notification *news = notification_new(rule, subject, message);

    g_ptr_array_extend_and_steal(notifier->unstored,
                                 outbox_address(service_config(notifier->service), news));
    send_unstored(notifier);
}

static gboolean
collect(Txn *txn, gpointer data, GError **error)
{
    Notifier *notifier = data;

    FOR_EACH (Notification, notification, notifier->unstored)
        txn_put(txn, notification->id, notification);
    return outbox_collect(txn, service_store(notifier->service), service_config(notifier->service),
                          &notifier->has_unread, error);
}

static gboolean
same_channel(gconstpointer a, gconstpointer b)
{
    return g_str_equal(((const Notification *)a)->channel, ((const Notification *)b)->channel);
}

/* If we have the lease but are not sending, an earlier commit succeeded and its reply was lost. */
static void
try_to_claim(Txn *txn, SendBatch *batch, Notification *notification)
{
    if (!can_try(batch->notifier, notification) ||
        g_ptr_array_find_with_equal_func(batch->claimed, notification, same_channel, NULL) ||
        !(lease_is_mine(txn, notification->lease) || lease_is_free(txn, notification->lease)))
        return;
    lease_take(txn, &notification->lease);
    txn_put(txn, notification->id, notification);
    g_ptr_array_add(batch->claimed, pb_copy(notification));
}

static gboolean
claim_next(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    SendBatch *batch = data;
    const GPtrArray *waiting = outbox_undelivered(txn);

    g_ptr_array_set_size(batch->claimed, 0);
    batch->any_left = waiting->len > 0;
    if (service_config(batch->notifier->service)->n_notify == 0) {
        FOR_EACH (Notification, unwanted, waiting)
            txn_delete(txn, notification, unwanted->id);
        return TRUE;
    }
    /* New notifications go first, so that ones which keep failing do not delay them. */
    FOR_EACH (Notification, fresh, waiting)
        if (fresh->tries == 0)
            try_to_claim(txn, batch, fresh);
    FOR_EACH (Notification, failed, waiting)
        try_to_claim(txn, batch, failed);
    return TRUE;
}

static void
send_stored(Notifier *notifier)
{
    g_autoptr(GPtrArray) claimed = g_ptr_array_new_with_free_func(pb_free);
    SendBatch batch = { notifier, claimed };

    if (!service_transact(notifier->service, claim_next, &batch))
        return;
    notifier->has_undelivered = batch.any_left;
    while (claimed->len > 0)
        start_sending(notifier, g_ptr_array_steal_index(claimed, 0));
}

void
notifier_step(Notifier *notifier)
{
    if (service_beats_missed(notifier->service) > 0) {
        send_unstored(notifier);
        return;
    }
    while (notifier->has_unread || notifier->unstored->len > 0) {
        if (!service_transact(notifier->service, collect, notifier)) {
            notifier->has_unread = TRUE;
            return;
        }
        g_ptr_array_set_size(notifier->unstored, 0);
        notifier->has_undelivered = TRUE;
    }
    if (notifier->has_undelivered)
        send_stored(notifier);
}
