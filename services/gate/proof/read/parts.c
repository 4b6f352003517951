/*
 * Both versions are parsed into trees. At each level, parts are paired by their text, and failing
 * that by their key. The result follows our order, and a part that only they have goes back in
 * front of the one that it stood before. Whole parts are taken or left, so unlike a mix of lines,
 * the result always has balanced brackets.
 */
#include "proof/read/parts.h"

#include "base/list.h"
#include "base/text.h"
#include "proof/read/pattern.h"
#include "source/mask.h"

#include <string.h>

#define DEEPEST 40

enum { GROUP_LEAD = 1, GROUP_KEY, GROUP_LABEL, GROUP_CHILDREN };

static void
part_free(Part *part)
{
    g_free(part->key);
    g_free(part->lead);
    g_free(part->text);
    g_free(part->head);
    g_free(part->tail);
    g_clear_pointer(&part->children, g_ptr_array_unref);
    g_free(part);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Part, part_free)

typedef struct {
    const GRegex *grammar;
    const char *text, *masked;
} PartSource;

static char *
key_of(const GMatchInfo *match)
{
    g_autofree char *key = g_match_info_fetch(match, GROUP_KEY);
    g_autofree char *label = g_match_info_fetch(match, GROUP_LABEL);

    return g_strconcat(key != NULL ? g_strstrip(key) : "", text_is_empty(label) ? NULL : " ", label,
                       NULL);
}

/* Adds the parts that lie between `at` and `end`, and returns where the last one ends. */
static int
parse_children(const PartSource *source, Part *parent, int at, int end, guint depth)
{
    parent->children = g_ptr_array_new_with_free_func((GDestroyNotify)part_free);
    for (;;) {
        g_autoptr(GMatchInfo) match = NULL;
        int start, stop, from = -1, to = -1;

        if (!g_regex_match_full(source->grammar, source->masked, end, at,
                                G_REGEX_MATCH_ANCHORED | G_REGEX_MATCH_NOTEMPTY, &match, NULL))
            return at;
        g_match_info_fetch_pos(match, GROUP_LEAD, NULL, &start);
        g_match_info_fetch_pos(match, 0, NULL, &stop);
        g_match_info_fetch_pos(match, GROUP_CHILDREN, &from, &to);

        Part *part = g_new0(Part, 1);

        if (from >= 0 && depth < DEEPEST)
            to = parse_children(source, part, from, to, depth + 1);
        else
            from = to = stop;
        part->key = key_of(match);
        part->lead = g_strndup(source->text + at, start - at);
        part->text = g_strndup(source->text + start, stop - start);
        part->head = g_strndup(source->text + start, from - start);
        part->tail = g_strndup(source->text + to, stop - to);
        g_ptr_array_add(parent->children, part);
        at = stop;
    }
}

/* A newline is put in front, so that the first part can stand anywhere, like the others. */
static Part *
parse(const PartMixer *mixer, const char *text)
{
    g_autofree char *plain = g_regex_replace_literal(
        pattern_compiled("\r(?=\n)"), text + text_mark_length(text), -1, 0, "", 0, NULL);
    g_autoptr(Part) file = g_new0(Part, 1);

    file->text = g_strconcat("\n", plain, NULL);

    g_autofree char *masked = source_mask(
        mixer->language == LANGUAGE_NONE ? LANGUAGE_OTHER : mixer->language, file->text);
    const PartSource source = { pattern_compiled(mixer->grammar), file->text, masked };
    const int end = parse_children(&source, file, 0, (int)strlen(masked), 0);

    file->tail = g_strdup(file->text + end);
    return pattern_is_in("\\A(\\s++|#.*+|<!--(?s:.*?)-->)*+\\z", masked + end)
               ? g_steal_pointer(&file)
               : NULL;
}

/* Pairs the parts that have no partner yet and agree in text or key. `partners` maps both ways. */
static void
pair_up(const GPtrArray *ours, const GPtrArray *theirs, gboolean by_text, GHashTable *partners)
{
    g_autoptr(GHashTable) waiting =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_queue_free);

    FOR_EACH (Part, part, theirs) {
        char *name = by_text ? part->text : part->key;

        if (!g_hash_table_contains(waiting, name))
            g_hash_table_insert(waiting, name, g_queue_new());
        if (!g_hash_table_contains(partners, part))
            g_queue_push_tail(g_hash_table_lookup(waiting, name), part);
    }
    FOR_EACH (Part, part, ours) {
        GQueue *alike = g_hash_table_lookup(waiting, by_text ? part->text : part->key);

        if (alike != NULL && alike->length > 0 && !g_hash_table_contains(partners, part)) {
            g_hash_table_insert(partners, part, g_queue_peek_head(alike));
            g_hash_table_insert(partners, g_queue_pop_head(alike), part);
        }
    }
}

static void mix_children(const PartMixer *mixer, const PartPair *parent, GString *out);

static void
mix_by_part(const PartMixer *mixer, const PartPair *pair, GString *out)
{
    const Part *frame = pair->ours != NULL ? pair->ours : pair->theirs;
    const gboolean has_both = pair->ours != NULL && pair->theirs != NULL;
    g_autofree char *head = has_both && mixer->mix_heads != NULL
                                ? mixer->mix_heads(pair, mixer->data)
                                : g_strdup(frame->head);
    g_autoptr(GString) children = g_string_new("");

    mix_children(mixer, pair, children);
    if (pair->ours != NULL || children->len > 0)
        g_string_append_printf(out, "%s%s%s%s", frame->lead, head, children->str, frame->tail);
}

static void
mix_pair(const PartMixer *mixer, const PartPair *parent, const Part *ours, const Part *theirs,
         GString *out)
{
    const Part *either = ours != NULL ? ours : theirs;
    g_autofree char *path = g_strconcat(parent->path, "/", either->key, NULL);
    const PartPair pair = { ours, theirs, path, parent->theirs == NULL };
    const gboolean is_same =
        ours != NULL && theirs != NULL && g_str_equal(ours->text, theirs->text);
    const PartChoice choice = is_same ? TAKE_OURS : mixer->choose(&pair, mixer->data);
    const Part *taken = choice == TAKE_OURS ? ours : theirs;

    if (choice == TAKE_BY_PART)
        mix_by_part(mixer, &pair, out);
    else if (taken != NULL)
        g_string_append_printf(out, "%s%s", either->lead, taken->text);
}

static const GPtrArray *
children_of(const Part *part)
{
    static const GPtrArray none;

    return part != NULL && part->children != NULL ? part->children : &none;
}

/* Offers the run of parts that only they have, and that ends just before `end`. */
static void
mix_missing(const PartMixer *mixer, const PartPair *parent, GHashTable *partners, guint end,
            GString *out)
{
    const GPtrArray *theirs = children_of(parent->theirs);
    guint first = end;

    while (first > 0 && first <= theirs->len &&
           !g_hash_table_contains(partners, theirs->pdata[first - 1]))
        first--;
    for (guint i = first; i < end; i++)
        mix_pair(mixer, parent, NULL, theirs->pdata[i], out);
}

static void
mix_children(const PartMixer *mixer, const PartPair *parent, GString *out)
{
    const GPtrArray *ours = children_of(parent->ours), *theirs = children_of(parent->theirs);
    g_autoptr(GHashTable) partners = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);

    pair_up(ours, theirs, TRUE, partners);
    pair_up(ours, theirs, FALSE, partners);
    for (guint i = 0; i < theirs->len; i++)
        g_hash_table_insert(places, theirs->pdata[i], GUINT_TO_POINTER(i));
    FOR_EACH (Part, part, ours) {
        const Part *partner = g_hash_table_lookup(partners, part);

        mix_missing(mixer, parent, partners, GPOINTER_TO_UINT(g_hash_table_lookup(places, partner)),
                    out);
        mix_pair(mixer, parent, part, partner, out);
    }
    mix_missing(mixer, parent, partners, theirs->len, out);
}

char *
parts_mix(const PartMixer *mixer, const char *ours, const char *theirs)
{
    g_autoptr(Part) our_file = parse(mixer, ours);
    g_autoptr(Part) their_file = parse(mixer, theirs);
    g_autoptr(GString) out = g_string_new("");

    if (our_file == NULL || their_file == NULL)
        return NULL;
    mix_children(mixer, &(PartPair){ our_file, their_file, "" }, out);
    g_string_append(out, our_file->tail);
    return g_strdup(g_str_equal(out->str, our_file->text) ? ours
                                                          : out->str + (out->str[0] == '\n'));
}
