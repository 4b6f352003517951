#include "base/json.h"

#include "base/pb.h"
#include "base/text.h"

json_t *
json_text(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text_or(text, ""), -1);

    return json_string_nocheck(valid);
}

const char *
json_get_text(const json_t *object, const char *key)
{
    return text_or(json_string_value(json_object_get(object, key)), "");
}

json_int_t
json_get_integer(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

/* Element `i` of the array at `values`; a single field is an array of one. NULL to leave it out. */
static json_t *
from_value(const ProtobufCFieldDescriptor *field, gconstpointer values, gsize i)
{
    switch (field->type) {
    case PROTOBUF_C_TYPE_BOOL:
        return json_boolean(((const protobuf_c_boolean *)values)[i]);
    case PROTOBUF_C_TYPE_INT32:
        return json_integer(((const gint32 *)values)[i]);
    case PROTOBUF_C_TYPE_UINT32:
        return json_integer(((const guint32 *)values)[i]);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64:
        return json_integer(((const gint64 *)values)[i]);
    case PROTOBUF_C_TYPE_DOUBLE:
        return json_real(((const double *)values)[i]);
    case PROTOBUF_C_TYPE_ENUM:
        return json_string(pb_enum_name_of(field->descriptor, ((const int *)values)[i]));
    case PROTOBUF_C_TYPE_STRING:
        return json_text(((char *const *)values)[i]);
    case PROTOBUF_C_TYPE_MESSAGE:
        return json_from_message(((const gpointer *)values)[i]);
    default:
        return NULL;
    }
}

static json_t *
from_field(gconstpointer message, const ProtobufCFieldDescriptor *field)
{
    const char *member = (const char *)message + field->offset;
    const char *quantifier = (const char *)message + field->quantifier_offset;

    if (field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF && *(const guint32 *)quantifier != field->id)
        return NULL;
    if (field->label != PROTOBUF_C_LABEL_REPEATED)
        return from_value(field, member, 0);

    json_t *array = json_array();

    for (gsize i = 0; i < *(const gsize *)quantifier; i++)
        json_array_append_new(array, from_value(field, *(const gpointer *)member, i));
    return array;
}

json_t *
json_from_message(gconstpointer message)
{
    if (message == NULL)
        return NULL;

    PbType type = ((const ProtobufCMessage *)message)->descriptor;
    json_t *object = json_object();

    for (guint i = 0; i < type->n_fields; i++)
        json_object_set_new(object, type->fields[i].name, from_field(message, &type->fields[i]));
    return object;
}

json_t *
json_from_messages(const GPtrArray *messages)
{
    json_t *array = json_array();

    for (guint i = 0; i < messages->len; i++)
        json_array_append_new(array, json_from_message(messages->pdata[i]));
    return array;
}

char *
json_line(const json_t *value)
{
    return json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(12));
}
