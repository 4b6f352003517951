/* The job's end of the channel that sandbox/channel.h describes. */
#pragma once

#include "base/files.h"

/* A socket that does not block, at `folder`/`name`, in place of any older one. -1 on failure. */
Fd sockets_listen(const char *folder, const char *name, GError **error);

/* Lets the command start, with `env` (which may be NULL) added to its environment. */
void sockets_send_start(Fd channel, char *const *env);

/* Reads one byte, as read() does. `*out_handed` is the descriptor that came with it, or -1. */
gssize sockets_receive(Fd channel, guint8 *out_byte, Fd *out_handed);
