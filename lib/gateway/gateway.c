/*
 * A thread for each listener, and one for each connection. They block every signal, which leaves
 * the job's own to its main thread, and they all watch one descriptor that tells them to stop.
 */
#include "gateway/gateway.h"

#include "gateway/connection.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>

/* Further connections wait to be accepted. Each takes up to four descriptors, of a usual 1024. */
#define MOST_CONNECTIONS 200

#define ACCEPT_PAUSE_US 10000

struct Gateway {
    GatewayGuard guard;
    int stop;
    GMutex lock;
    GCond thread_ended;
    guint threads, connections;
};

typedef struct {
    Gateway *gateway;
    Fd socket;
    gboolean is_connection;
} GatewayThread;

Gateway *
gateway_new(const GatewaySpec *spec)
{
    Gateway *gateway = g_new0(Gateway, 1);

    guard_init(&gateway->guard, spec);
    gateway->stop = g_cancellable_get_fd(gateway->guard.stop);
    g_mutex_init(&gateway->lock);
    g_cond_init(&gateway->thread_ended);
    return gateway;
}

static gpointer
end_thread(GatewayThread *thread)
{
    Gateway *gateway = thread->gateway;

    files_close(thread->socket);
    g_mutex_lock(&gateway->lock);
    gateway->threads--;
    gateway->connections -= thread->is_connection;
    g_free(thread);
    g_cond_broadcast(&gateway->thread_ended);
    g_mutex_unlock(&gateway->lock);
    return NULL;
}

static void
start_thread(GThreadFunc run, GatewayThread what)
{
    GatewayThread *thread = g_memdup2(&what, sizeof what);
    sigset_t all, mask;

    g_mutex_lock(&what.gateway->lock);
    what.gateway->threads++;
    what.gateway->connections += what.is_connection;
    g_mutex_unlock(&what.gateway->lock);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);

    g_autoptr(GThread) started = g_thread_try_new("gateway", run, thread, NULL);

    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    if (started == NULL)
        end_thread(thread);
}

static gpointer
serve_connection(gpointer data)
{
    GatewayThread *thread = data;

    setsockopt(thread->socket, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    connection_serve(&thread->gateway->guard, thread->socket, thread->gateway->stop);
    return end_thread(thread);
}

static void
wait_until_below(Gateway *gateway, const guint *count, guint limit)
{
    g_mutex_lock(&gateway->lock);
    while (*count >= limit)
        g_cond_wait(&gateway->thread_ended, &gateway->lock);
    g_mutex_unlock(&gateway->lock);
}

static gpointer
accept_connections(gpointer data)
{
    GatewayThread *thread = data;
    Gateway *gateway = thread->gateway;
    struct pollfd events[] = { { thread->socket, POLLIN }, { gateway->stop, POLLIN } };

    while (poll(events, 2, -1) > 0 && events[1].revents == 0) {
        wait_until_below(gateway, &gateway->connections, MOST_CONNECTIONS);

        Fd client = accept4(thread->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

        if (client >= 0)
            start_thread(serve_connection, (GatewayThread){ gateway, client, TRUE });
        else
            g_usleep(ACCEPT_PAUSE_US); /* We may be out of descriptors. */
    }
    return end_thread(thread);
}

void
gateway_serve(Gateway *gateway, Fd listener)
{
    start_thread(accept_connections, (GatewayThread){ gateway, listener });
}

void
gateway_finish(Gateway *gateway, GPtrArray *learned, GPtrArray *refused)
{
    g_cancellable_cancel(gateway->guard.stop);
    wait_until_below(gateway, &gateway->threads, 1);
    if (learned != NULL)
        g_ptr_array_extend(learned, gateway->guard.learned, (GCopyFunc)(GCallback)g_strdup, NULL);
    if (refused != NULL)
        g_ptr_array_extend(refused, gateway->guard.refused, (GCopyFunc)(GCallback)g_strdup, NULL);
    g_cancellable_release_fd(gateway->guard.stop);
    guard_clear(&gateway->guard);
    g_mutex_clear(&gateway->lock);
    g_cond_clear(&gateway->thread_ended);
    g_free(gateway);
}
