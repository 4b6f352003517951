/* Where this process finds its state and its sibling programs. */
#pragma once

#include <glib.h>

/* Names the state folder. The CLI sets it for itself and for everything that it starts. */
#define SITE_STATE_VARIABLE "NIGHTSHIFT_STATE"

/* Set on a machine that reaches Redis and the bus over the network. */
#define SITE_REDIS_VARIABLE "NIGHTSHIFT_REDIS"
#define SITE_BUS_VARIABLE "NIGHTSHIFT_BUS"
#define SITE_BUS_KEYS_VARIABLE "NIGHTSHIFT_BUS_KEYS"

/* Set on the machine that those reach. */
#define SITE_LISTEN_VARIABLE "NIGHTSHIFT_LISTEN"

/* Whether Redis is someone else's; and whether the bus, and so the state folder, is too. */
gboolean site_is_remote(void);
gboolean site_is_runner(void);

/* NULL if none is set. */
const char *site_state(void);

/* Fails if the state folder was in a checkout that has since been moved or deleted. */
gboolean site_check_present(GError **error);

/* A path in the state folder: site_path("logs/%s.log", name). */
char *site_path(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* The file in the state folder that says where its slots are, if they are elsewhere. */
#define SITE_SLOTS_FILE "slots.path"

/* What that file says, or NULL. slot/root.h decides it. */
char *site_slots(void);

/* A name for a socket in the state folder that fits sun_path, however deep the folder is. */
char *site_socket(const char *name);

/* Equal for two processes that mean the same by a pid. */
const char *site_pid_space(void);

/* The path of nightshift-NAME, which lies beside this executable. */
char *site_program(const char *name);
