/* The connection to Redis. Private to this folder. */
#pragma once

#include <glib.h>
#include <hiredis/hiredis.h>

typedef struct {
    redisContext *context; /* NULL while disconnected */
    gint64 fail_until;     /* after a timeout, calls fail at once until then */
} Redis;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(redisReply, freeReplyObject)

/* A command's arguments: an array of GBytes. */
GPtrArray *redis_words(const char *first, ...) G_GNUC_NULL_TERMINATED;
void redis_add(GPtrArray *words, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Connects if need be. Fails with ERROR_UNAVAILABLE, also when Redis answers with an error. */
redisReply *redis_call(Redis *redis, GPtrArray *command, GError **error);

void redis_disconnect(Redis *redis);
