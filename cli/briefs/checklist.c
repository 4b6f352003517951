/*
 * A task for each open item. Its brief is the item, the lines below it, and what stands above it:
 * headings, their prose, and the items that it is nested in. Ticking one item changes no other.
 */
#include "briefs/parse.h"

#include "base/error.h"
#include "base/list.h"
#include "briefs/markdown.h"
#include "task/evidence.h"
#include "task/ids.h"

#include <string.h>

#define DEEPEST 32
#define LONGEST_CONTEXT_LINE 1000
#define MOST_ENTRIES (5 * BRIEFS_MOST)

/* The file, a heading, an item, or a plain bullet, which may turn out to have items below it. */
typedef struct ChecklistEntry {
    struct ChecklistEntry *parent;
    enum { ENTRY_SECTION, ENTRY_BULLET, ENTRY_ITEM } kind;
    guint depth; /* a heading's level, or the indent of the others */
    guint line;
    gboolean open;
    GString *words; /* up to the first break */
    GString *notes; /* the other lines that are its own */
    GString *below; /* a list of the items directly below it */
} ChecklistEntry;

typedef struct {
    GPtrArray *entries;
    ChecklistEntry *current;
    gboolean in_words; /* the latest line was one of the current part's words */
    guint line;
    guint items, narrow_items, bullets; /* a narrow item's box is [] */
} Checklist;

static void
entry_free(ChecklistEntry *entry)
{
    g_string_free(entry->words, TRUE);
    g_string_free(entry->notes, TRUE);
    g_string_free(entry->below, TRUE);
    g_free(entry);
}

static ChecklistEntry *
open_entry(Checklist *checklist, ChecklistEntry fields, const char *words)
{
    ChecklistEntry *entry = g_memdup2(&fields, sizeof fields);
    g_autofree char *plain = g_strchomp(g_strdup(words));

    entry->parent = checklist->current;
    entry->line = checklist->line;
    entry->words = g_string_new(plain);
    entry->notes = g_string_new(NULL);
    entry->below = g_string_new(NULL);
    g_ptr_array_add(checklist->entries, entry);
    checklist->in_words = entry->kind != ENTRY_SECTION;
    return checklist->current = entry;
}

/* A bullet with no item below it was only a note on its parent. */
static void
close_entry(Checklist *checklist)
{
    ChecklistEntry *entry = checklist->current;

    checklist->current = entry->parent;
    checklist->in_words = FALSE;
    if (entry->kind == ENTRY_BULLET && entry->below->len == 0) {
        g_string_append_printf(entry->parent->notes, "- %s\n", entry->words->str);
        for (const char *at = entry->notes->str; *at != '\0'; at += strcspn(at, "\n") + 1)
            g_string_append_printf(entry->parent->notes, "%s%.*s\n", *at == '\n' ? "" : "  ",
                                   (int)strcspn(at, "\n"), at);
    } else if (entry->kind != ENTRY_SECTION) {
        g_string_append_printf(entry->parent->below, "- %s\n", entry->words->str);
    }
}

static void
close_to_indent(Checklist *checklist, guint indent)
{
    while (checklist->current->kind != ENTRY_SECTION && checklist->current->depth >= indent)
        close_entry(checklist);
}

static void
add_note(ChecklistEntry *entry, const char *line)
{
    guint margin = entry->kind == ENTRY_SECTION ? 0 : entry->depth + 2;

    for (guint column = 0; column < margin && (*line == ' ' || *line == '\t'); line++)
        column += *line == '\t' ? 4 : 1;
    g_string_append_printf(entry->notes, "%s\n", line);
}

static void
read_heading(Checklist *checklist, const char *line, guint level)
{
    g_autofree char *words = markdown_plain(line);

    close_to_indent(checklist, 0);
    while (checklist->current->depth >= level)
        close_entry(checklist);
    open_entry(checklist, (ChecklistEntry){ .kind = ENTRY_SECTION, .depth = level }, words);
}

static void
read_text(Checklist *checklist, const char *line)
{
    gboolean open = FALSE;
    guint indent = markdown_indent(line), level = markdown_heading_level(line);
    const char *item = markdown_after_checkbox(line, &open), *bullet = markdown_after_bullet(line);

    if (level > 0 && (indent == 0 || checklist->current->kind == ENTRY_SECTION)) {
        read_heading(checklist, line, level);
    } else if (item != NULL || bullet != NULL) {
        checklist->items += item != NULL;
        checklist->narrow_items += item != NULL && strchr(line, '[')[1] == ']';
        checklist->bullets += item == NULL;
        close_to_indent(checklist, MAX(indent, 1) - 1); /* One space is not nesting. */
        open_entry(checklist,
                   (ChecklistEntry){
                       .kind = item ? ENTRY_ITEM : ENTRY_BULLET, .depth = indent, .open = open },
                   item != NULL ? item : bullet);
    } else {
        if (!checklist->in_words) /* Else it is a wrapped line, however it is indented. */
            close_to_indent(checklist, indent);
        add_note(checklist->current, line);
    }
}

static void
read_line(Checklist *checklist, MarkdownState *markdown, const char *line)
{
    gboolean was_in_code = markdown->fence != '\0';
    MarkdownLineKind kind = markdown_next(markdown, line);

    if (kind == LINE_TEXT) {
        read_text(checklist, line);
    } else if (kind != LINE_COMMENT) {
        if (kind == LINE_CODE && !was_in_code &&
            (!checklist->in_words || markdown_indent(line) > 0))
            close_to_indent(checklist, markdown_indent(line));
        add_note(checklist->current, kind == LINE_BLANK ? "" : line);
        checklist->in_words = FALSE;
    }
}

static void
add_paragraph(GString *text, const char *paragraph)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(paragraph + strspn(paragraph, "\n")));

    if (*trimmed != '\0')
        g_string_append_printf(text, "%s%s", text->len > 0 ? "\n\n" : "", trimmed);
}

static void
add_context(GString *context, const ChecklistEntry *entry, gboolean with_notes)
{
    if (entry == NULL)
        return;
    add_context(context, entry->parent, with_notes);

    g_autofree char *heading = g_strdup_printf("## %.*s", LONGEST_CONTEXT_LINE, entry->words->str);

    add_paragraph(context, entry->words->len > 0 ? heading : "");
    add_paragraph(context, with_notes ? entry->notes->str : "");
}

static char *
describe(const ChecklistEntry *item)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GString) context = g_string_new(NULL);
    g_autofree char *own = g_strconcat(item->words->str, "\n", item->notes->str, NULL);

    add_paragraph(text, own);
    if (item->below->len > 0) {
        add_paragraph(text, BRIEF_PARTS_LEAD "; leave them alone:");
        add_paragraph(text, item->below->str);
    }
    add_context(context, item->parent, TRUE);
    if (context->len > 0) {
        add_paragraph(text, BRIEF_CONTEXT_LEAD "is where the item stands in its checklist:");
        add_paragraph(text, context->str);
    }
    return g_string_free(text, FALSE);
}

/*
 * The ids that an item may have, the best first. Where the same words come again, the item's place
 * tells them apart. `seen` counts ticked items too, so that ticking one does not hand its id to the
 * next.
 */
static GStrv
list_ids(const BriefReader *reader, const ChecklistEntry *item, const char *path, GHashTable *seen)
{
    g_autofree char *plain = id_from_words(item->words->str);
    g_autofree char *name = g_path_get_basename(path);
    g_autoptr(GString) place = g_string_new(name);

    add_context(place, item, FALSE);

    g_autofree char *placed = id_with_digest(plain, place->str);
    const gboolean is_first = g_hash_table_add(seen, g_strdup(plain));

    if (is_first && reader_find(reader, plain) == NULL)
        return g_strdupv((char *[]){ plain, placed, NULL });

    guint times = GPOINTER_TO_UINT(g_hash_table_lookup(seen, placed)) + 1;
    g_autofree char *id = times == 1 ? g_strdup(placed) : g_strdup_printf("%s-%u", placed, times);

    g_hash_table_insert(seen, g_strdup(placed), GUINT_TO_POINTER(times));
    return g_strdupv((char *[]){ id, is_first ? plain : NULL, NULL });
}

static gboolean
add_items(BriefReader *reader, const char *path, GPtrArray *entries, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint start = reader->briefs->len;

    FOR_EACH (ChecklistEntry, item, entries) {
        if (item->kind != ENTRY_ITEM || item->words->len == 0)
            continue;

        g_auto(GStrv) ids = list_ids(reader, item, path, seen);

        if (!item->open)
            continue;

        g_autofree char *text = describe(item);
        g_autofree char *source = g_strdup_printf("%s:%u", path, item->line);
        Brief *brief = brief_new(ids[0], item->words->str, text, source);

        if (ids[1] != NULL)
            pb_append(brief, other_ids, g_strdup(ids[1]));
        if (!reader_add_in_order(reader, brief, start, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean
check_limits(const Checklist *checklist, const char *path, GError **error)
{
    guint depth = 0;

    for (const ChecklistEntry *entry = checklist->current; entry != NULL; entry = entry->parent)
        depth++;
    if (depth > DEEPEST || checklist->entries->len > MOST_ENTRIES)
        return fail(error, ERROR_INVALID, "%s:%u: a list can be %d deep, with %d entries at most",
                    path, checklist->line, DEEPEST, MOST_ENTRIES);
    return TRUE;
}

gboolean
briefs_parse_checklist(BriefReader *reader, const char *path, const char *text, gboolean *out_found,
                       GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func((GDestroyNotify)entry_free);
    g_autofree char *lines = g_strdup(text);
    Checklist checklist = { .entries = entries };
    MarkdownState markdown = { 0 };
    guint opened = 0; /* the line on which a fence or a comment began */

    open_entry(&checklist, (ChecklistEntry){ .kind = ENTRY_SECTION }, "");
    for (char *rest = lines, *line; (line = strsep(&rest, "\n")) != NULL;) {
        checklist.line++;
        if (markdown.fence == '\0' && !markdown.in_comment)
            opened = checklist.line;
        read_line(&checklist, &markdown, line);
        if (!check_limits(&checklist, path, error))
            return FALSE;
    }
    close_to_indent(&checklist, 0);
    /* Among other bullets, "- [] gives 0" is about an empty list. */
    *out_found = checklist.items > (checklist.bullets > 0 ? checklist.narrow_items : 0);
    if (*out_found && (markdown.fence != '\0' || markdown.in_comment))
        return fail(error, ERROR_INVALID,
                    "%s:%u: this %s is never closed, and would hide the items after it", path,
                    opened, markdown.in_comment ? "comment" : "code block");
    return !*out_found || add_items(reader, path, entries, error);
}
