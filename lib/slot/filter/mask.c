/*
 * Keeps keys and the text of decrypted files out of what a run reports. Messages are masked after a
 * tool's output has been parsed, since a secret may be a word that the parser needs, such as
 * "failure".
 */
#include "process/process.h"
#include "slot/filter/secrets.h"
#include "slot/private.h"

#include <string.h>

static gboolean
has_secrets(const Slot *slot)
{
    return slot != NULL && slot->secrets->len + slot->keys->len > 0;
}

GString *
slot_mask(const Slot *slot, const char *bytes, gsize size)
{
    if (!has_secrets(slot))
        return g_string_new_len(bytes, (gssize)size);

    g_autoptr(GString) without_keys = secrets_mask(slot->keys, bytes, size);

    return secrets_mask(slot->secrets, without_keys->str, without_keys->len);
}

static void
mask_string(const Slot *slot, char **text)
{
    g_autoptr(GString) masked = slot_mask(slot, *text, strlen(*text));

    if (!g_str_equal(*text, masked->str))
        pb_set(text, masked->str);
}

void
slot_mask_message(const Slot *slot, gpointer message)
{
    /* These hold our own names for things, which must stay as they are. */
    const char *const *spared = ARGV("agent", "attempt", "blocker", "check", "run");

    if (!has_secrets(slot) || message == NULL)
        return;

    PbType type = ((ProtobufCMessage *)message)->descriptor;

    for (const ProtobufCFieldDescriptor *field = type->fields;
         field < type->fields + type->n_fields; field++) {
        const gboolean repeats = field->label == PROTOBUF_C_LABEL_REPEATED;
        gpointer *items = G_STRUCT_MEMBER_P(message, field->offset);
        const gsize count = repeats ? G_STRUCT_MEMBER(gsize, message, field->quantifier_offset) : 1;

        for (gsize i = 0; i < count && !g_strv_contains(spared, field->name); i++) {
            if (field->type == PROTOBUF_C_TYPE_STRING)
                mask_string(slot, repeats ? (char **)*items + i : (char **)items);
            else if (field->type == PROTOBUF_C_TYPE_MESSAGE)
                slot_mask_message(slot, repeats ? ((gpointer *)*items)[i] : *items);
        }
    }
}
