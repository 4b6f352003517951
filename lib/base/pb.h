/*
 * protobuf-c messages without the bookkeeping.
 *
 * A message on the heap (pb_new, pb_copy, pb_unpack) owns everything that it points to: change it
 * with the setters here. A message on the stack only borrows: pack or copy it, never free it.
 */
#pragma once

#include <glib.h>
#include <protobuf-c/protobuf-c.h>

typedef const ProtobufCMessageDescriptor *PbType;

/* PB_TYPE(run_summary) is the type of RunSummary. */
#define PB_TYPE(name) (&name##__descriptor)

#define pb_autofree __attribute__((cleanup(pb_clear)))

#define pb_new(name) pb_new_of(PB_TYPE(name))
gpointer pb_new_of(PbType type);

/* These accept NULL. pb_clear takes the address of a pointer to a message. */
gpointer pb_copy(gconstpointer message);
void pb_free(gpointer message);
void pb_clear(gpointer address);
gboolean pb_equal(gconstpointer a, gconstpointer b);

GBytes *pb_pack(gconstpointer message);

/* NULL if the bytes are not such a message. */
gpointer pb_unpack(PbType type, gconstpointer data, gsize size);

/* The SHA-256 of its packed form, in hex. */
char *pb_digest(gconstpointer message);

/* For string fields without a declared default. The text is copied as valid UTF-8; NULL is "". */
void pb_set(char **field, const char *text);
void pb_setf(char **field, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Puts a copy of `message`, or NULL, in the message field at `address`. */
void pb_set_message(gpointer address, gconstpointer message);

/* Adds `item` to a repeated field, which takes ownership of it. */
#define pb_append(message, field, item)                                                            \
    ((message)->field =                                                                            \
         g_realloc_n((message)->field, (message)->n_##field + 1, sizeof *(message)->field),        \
     (message)->field[(message)->n_##field] = (item), (message)->n_##field++)

/* pb_enum_name(task__state, TASK__STATE__NEEDS_YOU) lends "needs_you". */
#define pb_enum_name(name, value) pb_enum_name_of(&name##__descriptor, (int)(value))
const char *pb_enum_name_of(const ProtobufCEnumDescriptor *type, int value);

/* The value with that name in any letter case, or -1. */
#define pb_enum_value(name, text) pb_enum_value_of(&name##__descriptor, text)
int pb_enum_value_of(const ProtobufCEnumDescriptor *type, const char *text);
