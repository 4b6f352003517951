/*
 * Walks a YAML tree and a protobuf descriptor side by side: a key names a field, and the field's
 * type and name say how its value is read. A new setting therefore needs only a field in the .proto
 * file. Unknown keys are refused, with the nearest known one as a suggestion.
 */
#include "yaml/schema.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"
#include "yaml/scalar.h"

#include <string.h>

#define DURATION_ENDING "_ms"
#define SIZE_ENDING "_bytes"
#define LONGEST_NAME 64
#define LONGEST_TEXT 65536

typedef ProtobufCFieldDescriptor ProtoField;

/* The sections that one word can stand for, and the key that it is the value of. */
static const struct {
    const char *type, *key;
} short_forms[] = {
    { "AgentConfig", "preset" },   { "CheckConfig", "run" }, { "GithubConfig", "repo" },
    { "NotifyConfig", "command" }, { "ProbeConfig", "run" }, { "ServiceConfig", "run" },
};

static gboolean
is_named(PbType type)
{
    return type->n_fields > 0 && g_str_equal(type->fields[0].name, "name");
}

static char *
key_of(const ProtoField *field)
{
    gsize length = strlen(field->name);

    if (g_str_has_suffix(field->name, DURATION_ENDING))
        length -= strlen(DURATION_ENDING);
    else if (g_str_has_suffix(field->name, SIZE_ENDING))
        length -= strlen(SIZE_ENDING);
    return g_strndup(field->name, length);
}

static const ProtoField *
find_field(PbType type, const char *key)
{
    for (guint i = is_named(type); i < type->n_fields; i++) {
        g_autofree char *known = key_of(&type->fields[i]);

        if (g_str_equal(known, key))
            return &type->fields[i];
    }
    return NULL;
}

GStrv
schema_keys(PbType type, PbType more)
{
    const PbType types[] = { type, more, NULL };
    GPtrArray *keys = g_ptr_array_new();

    for (const PbType *each = types; *each != NULL; each++)
        for (guint i = is_named(*each); i < (*each)->n_fields; i++)
            g_ptr_array_add(keys, key_of(&(*each)->fields[i]));
    g_ptr_array_add(keys, NULL);
    return (GStrv)g_ptr_array_free(keys, FALSE);
}

char *
schema_suggest(const char *typed, const char *const *choices, const char *intro)
{
    const char *closest = text_closest(typed, choices);
    g_autofree char *all = g_strjoinv(", ", (char **)choices);

    if (closest != NULL)
        return g_strdup_printf("did you mean '%s'?", closest);
    return g_strdup_printf("%s %s", intro, text_or(all, "(none)"));
}

gboolean
schema_check_keys(const YamlNode *map, const char *const *keys, GError **error)
{
    FOR_EACH (YamlNode, entry, map->children) {
        if (g_strv_contains(keys, entry->key))
            continue;

        g_autofree char *advice = schema_suggest(entry->key, keys, "the keys here are");

        if (entry->kind == NODE_EMPTY && strchr(entry->key, ':') != NULL)
            return fail_at(error, entry, "'%s' needs a space after its colon", entry->key);
        return fail_at(error, entry, "unknown key '%s'; %s", entry->key, advice);
    }
    return TRUE;
}

static gboolean
parse_enum(const ProtobufCEnumDescriptor *type, const char *text, int *out_value, GError **error)
{
    g_autofree const char **names = g_new0(const char *, type->n_values + 1);
    g_autofree char *spelled = g_strdelimit(g_strdup(text), "-", '_');
    guint count = 0;

    /* One that has grown out of a boolean still takes every spelling of true and false. */
    if (protobuf_c_enum_descriptor_get_value_by_name(type, "TRUE") != NULL &&
        scalar_parse_boolean(text, out_value, NULL))
        return TRUE;
    for (guint i = 0; i < type->n_values; i++) {
        if (g_str_equal(type->values[i].name, "INHERIT")) /* Users omit the key instead. */
            continue;
        if (g_ascii_strcasecmp(type->values[i].name, spelled) == 0) {
            *out_value = type->values[i].value;
            return TRUE;
        }
        names[count++] = pb_enum_name_of(type, type->values[i].value);
    }

    g_autofree char *advice = schema_suggest(text, names, "choose from");

    return fail(error, ERROR_INVALID, "'%s' is not known; %s", text, advice);
}

static gboolean
parse_wide_number(const ProtoField *field, const char *text, gpointer place, GError **error)
{
    if (g_str_has_suffix(field->name, SIZE_ENDING))
        return scalar_parse_size(text, place, error);
    if (!g_str_has_suffix(field->name, DURATION_ENDING))
        return scalar_parse_count(text, G_MAXINT64, place, error);
    *(gint64 *)place = 0;
    return g_str_equal(text, "0") || clock_parse_duration(text, place, error);
}

static gboolean
parse_scalar(const ProtoField *field, const char *text, gpointer place, GError **error)
{
    guint64 count = 0;

    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
        if (strlen(text) > LONGEST_TEXT)
            return fail(error, ERROR_INVALID, "this is longer than 64 KB; put it in a script");
        *(char **)place = g_strdup(text); /* What it held was a static default, or NULL. */
        return TRUE;
    case PROTOBUF_C_TYPE_BOOL:
        return scalar_parse_boolean(text, place, error);
    case PROTOBUF_C_TYPE_ENUM:
        return parse_enum(field->descriptor, text, place, error);
    case PROTOBUF_C_TYPE_DOUBLE:
        return scalar_parse_amount(text, place, error);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64:
        return parse_wide_number(field, text, place, error);
    case PROTOBUF_C_TYPE_INT32:
    case PROTOBUF_C_TYPE_UINT32:
        if (!scalar_parse_count(text, G_MAXINT32, &count, error))
            return FALSE;
        *(guint32 *)place = (guint32)count;
        return TRUE;
    default:
        g_error("the config field %s has a type that the loader does not read", field->name);
    }
}

/* `label` is the key that the user wrote, which an item of a list does not have itself. */
static gboolean
read_value(const YamlNode *node, const char *label, const ProtoField *field, gpointer place,
           GError **error)
{
    g_autoptr(GError) cause = NULL;

    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        *(gpointer *)place = pb_new_of(field->descriptor);
        return schema_read(node, *(gpointer *)place, error);
    }
    if (node->kind == NODE_EMPTY)
        return fail_at(error, node, "%s: a value is missing; give one, or remove the line", label);
    if (node->kind != NODE_TEXT)
        return fail_at(error, node, "%s: expected one value, not a %s; if it is text, quote it",
                       label, node->kind == NODE_LIST ? "list" : "mapping");
    if (!parse_scalar(field, node->text, place, &cause))
        return fail_at(error, node, "%s: %s", label, cause->message);
    return TRUE;
}

/* Adds a zeroed item to a repeated field. */
static gpointer
grow(gpointer message, const ProtoField *field)
{
    gsize *count = G_STRUCT_MEMBER_P(message, field->quantifier_offset);
    char **items = G_STRUCT_MEMBER_P(message, field->offset);
    gsize size = sizeof(guint32);

    if (field->type == PROTOBUF_C_TYPE_STRING || field->type == PROTOBUF_C_TYPE_MESSAGE)
        size = sizeof(gpointer);
    else if (field->type == PROTOBUF_C_TYPE_INT64 || field->type == PROTOBUF_C_TYPE_UINT64 ||
             field->type == PROTOBUF_C_TYPE_DOUBLE)
        size = sizeof(guint64);
    *items = g_realloc_n(*items, *count + 1, size);
    return memset(*items + size * (*count)++, 0, size);
}

/* Names appear in receipts, in file names and on command lines. */
static gboolean
is_good_name(const char *name)
{
    if (!g_unichar_isalnum(g_utf8_get_char(name)) || g_utf8_strlen(name, -1) > LONGEST_NAME)
        return FALSE;
    for (const char *at = name; *at != '\0'; at = g_utf8_next_char(at))
        if (!g_unichar_isalnum(g_utf8_get_char(at)) && strchr("._-:", *at) == NULL)
            return FALSE;
    return TRUE;
}

static gboolean
read_named(const YamlNode *node, const char *name, const ProtoField *field, gpointer message,
           GError **error)
{
    PbType type = field->descriptor;
    gpointer *place = grow(message, field);

    if (!is_good_name(name))
        return fail_at(error, node,
                       "'%s' cannot be a name under %s; write NAME: ..., with up to %d letters, "
                       "digits, dots, dashes and underscores",
                       name, field->name, LONGEST_NAME);
    *place = pb_new_of(type);
    G_STRUCT_MEMBER(char *, *place, type->fields[0].offset) = g_strdup(name);
    return node->key == NULL || schema_read(node, *place, error);
}

/* A mapping from names to sections; or names alone, for sections that need no more. */
static gboolean
read_named_list(const YamlNode *node, const ProtoField *field, gpointer message, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);

    if (node->kind == NODE_TEXT) {
        const YamlNode bare = { .file = node->file, .line = node->line };

        return node_is_none(node) || read_named(&bare, node->text, field, message, error);
    }
    FOR_EACH (YamlNode, item, node->children) {
        char *name = node->kind == NODE_MAP ? item->key : item->text;

        if (name == NULL)
            return fail_at(error, item, "%s: expected NAME: {...}, without the dash", node->key);
        if (!g_hash_table_add(seen, name))
            return fail_at(error, item, "'%s' is given twice; keep one", name);
        if (!read_named(item, name, field, message, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean
read_field(const YamlNode *node, const char *key, const ProtoField *field, gpointer message,
           GError **error)
{
    if (field->label != PROTOBUF_C_LABEL_REPEATED) {
        if (field->quantifier_offset != 0)
            G_STRUCT_MEMBER(protobuf_c_boolean, message, field->quantifier_offset) = TRUE;
        return read_value(node, key, field, G_STRUCT_MEMBER_P(message, field->offset), error);
    }
    if (field->type == PROTOBUF_C_TYPE_MESSAGE && is_named(field->descriptor))
        return read_named_list(node, field, message, error);
    if (node->kind == NODE_TEXT || node->kind == NODE_MAP)
        return read_value(node, key, field, grow(message, field), error);
    FOR_EACH (YamlNode, item, node->children)
        if (!read_value(item, key, field, grow(message, field), error))
            return FALSE;
    return TRUE;
}

gboolean
schema_read(const YamlNode *node, gpointer message, GError **error)
{
    PbType type = ((ProtobufCMessage *)message)->descriptor;
    g_auto(GStrv) keys = schema_keys(type, NULL);

    for (gsize i = 0; node->kind == NODE_TEXT && i < G_N_ELEMENTS(short_forms); i++)
        if (g_str_equal(type->name, short_forms[i].type))
            return read_field(node, short_forms[i].key, find_field(type, short_forms[i].key),
                              message, error);
    if (node->kind == NODE_TEXT || node->kind == NODE_LIST) {
        g_autofree char *all = g_strjoinv(", ", keys);

        return fail_at(error, node, "expected 'key: value' pairs here, with keys from: %s", all);
    }
    if (!schema_check_keys(node, (const char *const *)keys, error))
        return FALSE;
    FOR_EACH (YamlNode, entry, node->children)
        if (!read_field(entry, entry->key, find_field(type, entry->key), message, error))
            return FALSE;
    return TRUE;
}

void
schema_add_sections(gpointer message)
{
    PbType type = ((ProtobufCMessage *)message)->descriptor;

    for (const ProtoField *field = type->fields; field < type->fields + type->n_fields; field++) {
        if (field->type != PROTOBUF_C_TYPE_MESSAGE || field->label == PROTOBUF_C_LABEL_REPEATED)
            continue;

        gpointer *section = G_STRUCT_MEMBER_P(message, field->offset);

        if (*section == NULL)
            *section = pb_new_of(field->descriptor);
        schema_add_sections(*section);
    }
}
