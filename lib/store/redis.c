#include "store/redis.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/network.h"
#include "base/site.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>

#define TIMEOUT_S 4

GPtrArray *
redis_words(const char *first, ...)
{
    GPtrArray *words = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    va_list rest;

    va_start(rest, first);
    for (const char *word = first; word != NULL; word = va_arg(rest, const char *))
        g_ptr_array_add(words, g_bytes_new(word, strlen(word)));
    va_end(rest);
    return words;
}

void
redis_add(GPtrArray *words, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *word = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(words, g_bytes_new_take(word, strlen(word)));
}

void
redis_disconnect(Redis *redis)
{
    g_clear_pointer(&redis->context, redisFree);
}

/* A context is unusable after any error. */
static gboolean
give_up(Redis *redis, GError **error)
{
    fail(error, ERROR_UNAVAILABLE, "cannot reach Redis: %s", redis->context->errstr);
    redis_disconnect(redis);
    return FALSE;
}

static redisReply *
exchange(Redis *redis, const GPtrArray *words, GError **error)
{
    g_autofree const char **data = g_new(const char *, words->len);
    g_autofree size_t *sizes = g_new(size_t, words->len);

    for (guint i = 0; i < words->len; i++) {
        data[i] = g_bytes_get_data(words->pdata[i], &sizes[i]);
        data[i] = data[i] != NULL ? data[i] : "";
    }

    redisReply *reply = redisCommandArgv(redis->context, (int)words->len, data, sizes);

    if (reply == NULL)
        give_up(redis, error);
    return reply;
}

/* The hub has its password only while it listens, so a refusal there is left for the next call. */
static gboolean
authenticate(Redis *redis, const char *password, GError **error)
{
    g_autoptr(GPtrArray) words = redis_words("AUTH", password, NULL);
    g_autoptr(redisReply) reply = exchange(redis, words, error);

    if (reply == NULL || reply->type != REDIS_REPLY_ERROR || !site_is_remote())
        return reply != NULL;
    redis_disconnect(redis);
    return fail(error, ERROR_UNAVAILABLE, "Redis refused the password in " SITE_REDIS_VARIABLE);
}

static gboolean
connect_to_site(Redis *redis, GError **error)
{
    const struct timeval timeout = { .tv_sec = TIMEOUT_S };
    g_auto(Address) address = { 0 };

    if (!site_is_remote()) {
        g_autofree char *socket = site_socket("redis.sock");

        address.password = network_password();
        redis->context = redisConnectUnixWithTimeout(socket, timeout);
    } else if (network_parse_variable(SITE_REDIS_VARIABLE, &address, error)) {
        redis->context = redisConnectWithTimeout(address.host, address.port, timeout);
    } else {
        return FALSE;
    }
    if (redis->context->err != 0 || redisSetTimeout(redis->context, timeout) != REDIS_OK)
        return give_up(redis, error);
    fcntl(redis->context->fd, F_SETFD, FD_CLOEXEC);
    return address.password == NULL || authenticate(redis, address.password, error);
}

/* Between calls there is nothing to read, unless Redis has gone: then a new one may be there. */
static gboolean
has_hung_up(const redisContext *context)
{
    return poll(&(struct pollfd){ .fd = context->fd, .events = POLLIN }, 1, 0) > 0;
}

redisReply *
redis_call(Redis *redis, GPtrArray *command, GError **error)
{
    g_autoptr(GPtrArray) words = command;
    gint64 started = clock_monotonic();
    g_autoptr(redisReply) reply = NULL;

    if (started < redis->fail_until) {
        fail(error, ERROR_UNAVAILABLE, "Redis does not answer");
        return NULL;
    }
    if (redis->context != NULL && has_hung_up(redis->context))
        redis_disconnect(redis);
    if (redis->context != NULL || connect_to_site(redis, error))
        reply = exchange(redis, words, error);
    /*
     * After a slow failure, fail at once for a second. Otherwise a frozen Redis would freeze its
     * callers too, one timeout after another.
     */
    if (reply == NULL && clock_monotonic() - started > SECOND_MS)
        redis->fail_until = clock_monotonic() + SECOND_MS;
    if (reply != NULL && reply->type == REDIS_REPLY_ERROR) {
        fail(error, ERROR_UNAVAILABLE, "Redis refused: %s", reply->str);
        return NULL;
    }
    return g_steal_pointer(&reply);
}
