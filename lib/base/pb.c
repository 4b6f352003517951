#include "base/pb.h"

gpointer
pb_new_of(PbType type)
{
    gpointer message = g_malloc(type->sizeof_message);

    protobuf_c_message_init(type, message);
    return message;
}

gpointer
pb_copy(gconstpointer message)
{
    if (message == NULL)
        return NULL;

    g_autoptr(GBytes) packed = pb_pack(message);

    return pb_unpack(((const ProtobufCMessage *)message)->descriptor,
                     g_bytes_get_data(packed, NULL), g_bytes_get_size(packed));
}

void
pb_free(gpointer message)
{
    protobuf_c_message_free_unpacked(message, NULL);
}

void
pb_clear(gpointer address)
{
    g_clear_pointer((gpointer *)address, pb_free);
}

gboolean
pb_equal(gconstpointer a, gconstpointer b)
{
    if (a == NULL || b == NULL)
        return a == b;

    g_autoptr(GBytes) packed_a = pb_pack(a);
    g_autoptr(GBytes) packed_b = pb_pack(b);

    return g_bytes_equal(packed_a, packed_b);
}

GBytes *
pb_pack(gconstpointer message)
{
    guint8 *data = g_malloc(protobuf_c_message_get_packed_size(message) + 1);

    return g_bytes_new_take(data, protobuf_c_message_pack(message, data));
}

gpointer
pb_unpack(PbType type, gconstpointer data, gsize size)
{
    return protobuf_c_message_unpack(type, NULL, size, data);
}

char *
pb_digest(gconstpointer message)
{
    g_autoptr(GBytes) packed = pb_pack(message);

    return g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, packed);
}

void
pb_set(char **field, const char *text)
{
    char *old = *field;

    *field = g_utf8_make_valid(text != NULL ? text : "", -1);
    if (old != protobuf_c_empty_string)
        g_free(old);
}

void
pb_setf(char **field, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    pb_set(field, text);
}

void
pb_set_message(gpointer address, gconstpointer message)
{
    gpointer copy = pb_copy(message);

    pb_clear(address);
    *(gpointer *)address = copy;
}

const char *
pb_enum_name_of(const ProtobufCEnumDescriptor *type, int value)
{
    const ProtobufCEnumValue *known = protobuf_c_enum_descriptor_get_value(type, value);
    g_autofree char *name = g_ascii_strdown(known != NULL ? known->name : "unknown", -1);

    return g_intern_string(name);
}

int
pb_enum_value_of(const ProtobufCEnumDescriptor *type, const char *text)
{
    for (guint i = 0; i < type->n_values; i++)
        if (g_ascii_strcasecmp(type->values[i].name, text) == 0)
            return type->values[i].value;
    return -1;
}
