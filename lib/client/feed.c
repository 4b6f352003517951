#include "client/feed.h"

struct Feed {
    Store *store;
    Bus *bus;
    guint64 last;
    FeedHandler handler;
    gpointer data;
};

static void
pass_on(gpointer data, const Event *event)
{
    Feed *feed = data;

    if (event->sequence <= feed->last)
        return;
    feed->last = event->sequence;
    feed->handler(feed->data, event);
}

void
feed_catch_up(Feed *feed)
{
    /* After a failure, the next call tries again from the same place. */
    store_each_event(feed->store, feed->last, pass_on, feed, NULL);
}

static void
on_published(gpointer data, gconstpointer message)
{
    Feed *feed = data;
    const Event *event = message;

    if (event->sequence > feed->last + 1)
        feed_catch_up(feed);
    else
        pass_on(feed, event);
}

Feed *
feed_new(Store *store, Bus *bus, guint64 after, FeedHandler handler, gpointer data)
{
    Feed *feed = g_new(Feed, 1);

    *feed = (Feed){ store, bus, after, handler, data };
    bus_subscribe(bus, PB_TYPE(event), on_published, feed);
    return feed;
}

void
feed_free(Feed *feed)
{
    if (feed != NULL)
        bus_unsubscribe(feed->bus, PB_TYPE(event));
    g_free(feed);
}
