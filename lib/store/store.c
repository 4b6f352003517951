#include "store/private.h"

#include "base/error.h"
#include "base/list.h"
#include "base/pb.h"

#define EVENTS_PER_READ 1000

Store *
store_new(void)
{
    return g_new0(Store, 1);
}

void
store_free(Store *store)
{
    if (store == NULL)
        return;
    redis_disconnect(&store->redis);
    g_free(store->author);
    g_free(store);
}

void
store_on_commit(Store *store, StoreAnnounce announce, gpointer data)
{
    store->announce = announce;
    store->announce_data = data;
}

gboolean
store_answers(Store *store)
{
    freeReplyObject(redis_call(&store->redis, redis_words("PING", NULL), NULL));
    return store->redis.context != NULL;
}

gboolean
store_last_sequence(Store *store, guint64 *out_sequence, GError **error)
{
    g_autoptr(redisReply) reply =
        redis_call(&store->redis, redis_words("GET", SEQUENCE_KEY, NULL), error);

    if (reply == NULL)
        return FALSE;
    *out_sequence = reply->str != NULL ? g_ascii_strtoull(reply->str, NULL, 10) : 0;
    return TRUE;
}

GPtrArray *
store_events(Store *store, guint64 after, guint limit, GError **error)
{
    GPtrArray *words = redis_words("XRANGE", EVENTS_KEY, NULL);

    redis_add(words, "%" G_GUINT64_FORMAT, after + 1);
    redis_add(words, "+");
    redis_add(words, "COUNT");
    redis_add(words, "%u", limit);

    g_autoptr(redisReply) reply = redis_call(&store->redis, words, error);
    g_autoptr(GPtrArray) events = g_ptr_array_new_with_free_func(pb_free);

    if (reply == NULL)
        return NULL;
    for (gsize i = 0; i < reply->elements; i++) {
        const char *id = reply->element[i]->element[0]->str;
        const redisReply *body = reply->element[i]->element[1]->element[1];
        Event *event = pb_unpack(PB_TYPE(event), body->str, body->len);

        if (event == NULL) {
            fail(error, ERROR_FAILED, "event %s in the store is damaged", id);
            return NULL;
        }
        event->sequence = g_ascii_strtoull(id, NULL, 10);
        g_ptr_array_add(events, event);
    }
    return g_steal_pointer(&events);
}

gboolean
store_each_event(Store *store, guint64 after, StoreVisit visit, gpointer data, GError **error)
{
    for (guint got = EVENTS_PER_READ; got == EVENTS_PER_READ;) {
        g_autoptr(GPtrArray) events = store_events(store, after, EVENTS_PER_READ, error);

        if (events == NULL)
            return FALSE;
        FOR_EACH (const Event, event, events) {
            visit(data, event);
            after = event->sequence;
        }
        got = events->len;
    }
    return TRUE;
}
