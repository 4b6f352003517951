/*
 * Each direction has one buffer, which is refilled only when it is empty. A slow reader therefore
 * slows the writer, and nothing piles up. All four steps are tried until none of them moves, and
 * only then do we sleep, because TLS can hold bytes that poll() does not see.
 */
#include "gateway/relay.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#define BUFFER_BYTES (128 * 1024)
#define CLOSE_HEADER "Connection: close\r\n"

typedef struct {
    char *buffer;
    const char *next;
    gsize size;
    gboolean ended;
} RelayFlow;

typedef struct {
    RelaySpec spec;
    RelayFlow up, down;
} Relay;

static gboolean
would_block(gssize result)
{
    return result < 0 && errno == EAGAIN;
}

/* Each step returns whether anything happened. */
static gboolean
note_read(RelayFlow *flow, gssize got)
{
    if (would_block(got))
        return FALSE;
    flow->next = flow->buffer;
    flow->size = MAX(got, 0);
    flow->ended = got <= 0;
    return TRUE;
}

static gboolean
note_write(RelayFlow *flow, gssize sent)
{
    if (would_block(sent))
        return FALSE;
    flow->next += MAX(sent, 0);
    flow->size = sent < 0 ? 0 : flow->size - sent;
    flow->ended |= sent < 0;
    return TRUE;
}

static gboolean
wants_more(const RelayFlow *flow)
{
    return flow->size == 0 && !flow->ended;
}

/* Whatever follows the one request is read and dropped: it could name another host. */
static gboolean
read_client(Relay *relay)
{
    RelaySpec *spec = &relay->spec;

    if (!wants_more(&relay->up) ||
        !note_read(&relay->up, recv(spec->client, relay->up.buffer, BUFFER_BYTES, 0)))
        return FALSE;
    if (relay->up.ended)
        shutdown(outbound_fd(spec->server), SHUT_WR);
    if (spec->most_bytes >= 0) {
        relay->up.size = MIN(relay->up.size, (gsize)spec->most_bytes);
        spec->most_bytes -= (gint64)relay->up.size;
    }
    return TRUE;
}

/* Without the header, a client may send its next request just as we close. */
static void
announce_close(RelayFlow *reply)
{
    char *line_end = memchr(reply->buffer, '\n', reply->size);
    const gsize added = strlen(CLOSE_HEADER);

    if (line_end == NULL || memmem(reply->buffer, line_end - reply->buffer, " 10", 3) != NULL)
        return;
    memmove(line_end + 1 + added, line_end + 1, reply->buffer + reply->size - (line_end + 1));
    memcpy(line_end + 1, CLOSE_HEADER, added); /* NOLINT(bugprone-not-null-terminated-result) */
    reply->size += added;
}

static gboolean
read_server(Relay *relay)
{
    RelayFlow *down = &relay->down;

    if (!wants_more(down) ||
        !note_read(down, outbound_read(relay->spec.server, down->buffer, BUFFER_BYTES)))
        return FALSE;
    if (relay->spec.is_http)
        announce_close(down);
    relay->spec.is_http = FALSE;
    return TRUE;
}

static gboolean
step(Relay *relay)
{
    RelayFlow *up = &relay->up, *down = &relay->down;
    gboolean moved = read_client(relay);

    if (up->size > 0)
        moved |= note_write(up, outbound_write(relay->spec.server, up->next, up->size));
    moved |= read_server(relay);
    if (down->size > 0)
        moved |= note_write(down, send(relay->spec.client, down->next, down->size, MSG_NOSIGNAL));
    return moved;
}

static struct pollfd
interest(int fd, const RelayFlow *from, const RelayFlow *to)
{
    const short events = (short)((wants_more(from) ? POLLIN : 0) | (to->size > 0 ? POLLOUT : 0));

    return (struct pollfd){ events != 0 ? fd : -1, events };
}

void
relay_run(const RelaySpec *spec)
{
    g_autofree char *up = g_malloc(BUFFER_BYTES);
    g_autofree char *down = g_malloc(BUFFER_BYTES + sizeof CLOSE_HEADER);
    Relay relay = { *spec, { up, spec->first->str, spec->first->len }, { down, down } };

    while (!relay.down.ended) {
        const gboolean moved = step(&relay);
        struct pollfd events[] = {
            { spec->stop, POLLIN },
            interest(spec->client, &relay.up, &relay.down),
            interest(outbound_fd(spec->server), &relay.down, &relay.up),
        };

        if (poll(events, moved ? 1 : G_N_ELEMENTS(events), moved ? 0 : -1) < 0 ||
            events[0].revents != 0)
            return;
    }
}
