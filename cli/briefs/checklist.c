/*
 * A task for each open item. Its brief is the item, the lines below it, and what stands above it:
 * headings, their prose, and the items that it is nested in. Ticking one item changes no other.
 */
#include "briefs/parse.h"

#include "base/error.h"
#include "base/list.h"
#include "briefs/ids.h"
#include "briefs/markdown.h"

#include <string.h>

#define DEEPEST 32
#define LONGEST_CONTEXT_LINE 1000
#define MOST_PARTS (5 * BRIEFS_MOST)

/* The file, a heading, an item, or a plain bullet, which may turn out to have items below it. */
typedef struct Part {
    struct Part *parent;
    enum { PART_SECTION, PART_BULLET, PART_ITEM } kind;
    guint depth; /* a heading's level, or the indent of the others */
    guint line;
    gboolean open;
    GString *words; /* up to the first break */
    GString *notes; /* the other lines that are its own */
    GString *below; /* a list of the items directly below it */
} Part;

typedef struct {
    GPtrArray *parts;
    Part *current;
    gboolean in_words; /* the latest line was one of the current part's words */
    guint line;
    guint items, narrow_items, bullets; /* a narrow item's box is [] */
} Outline;

static void
part_free(Part *part)
{
    g_string_free(part->words, TRUE);
    g_string_free(part->notes, TRUE);
    g_string_free(part->below, TRUE);
    g_free(part);
}

static Part *
open_part(Outline *outline, Part fields, const char *words)
{
    Part *part = g_memdup2(&fields, sizeof fields);
    g_autofree char *plain = g_strchomp(g_strdup(words));

    part->parent = outline->current;
    part->line = outline->line;
    part->words = g_string_new(plain);
    part->notes = g_string_new(NULL);
    part->below = g_string_new(NULL);
    g_ptr_array_add(outline->parts, part);
    outline->in_words = part->kind != PART_SECTION;
    return outline->current = part;
}

/* A bullet with no item below it was only a note on its parent. */
static void
close_part(Outline *outline)
{
    Part *part = outline->current;

    outline->current = part->parent;
    outline->in_words = FALSE;
    if (part->kind == PART_BULLET && part->below->len == 0) {
        g_string_append_printf(part->parent->notes, "- %s\n", part->words->str);
        for (const char *at = part->notes->str; *at != '\0'; at += strcspn(at, "\n") + 1)
            g_string_append_printf(part->parent->notes, "%s%.*s\n", *at == '\n' ? "" : "  ",
                                   (int)strcspn(at, "\n"), at);
    } else if (part->kind != PART_SECTION) {
        g_string_append_printf(part->parent->below, "- %s\n", part->words->str);
    }
}

static void
close_to_indent(Outline *outline, guint indent)
{
    while (outline->current->kind != PART_SECTION && outline->current->depth >= indent)
        close_part(outline);
}

static void
add_note(Part *part, const char *line)
{
    guint margin = part->kind == PART_SECTION ? 0 : part->depth + 2;

    for (guint column = 0; column < margin && (*line == ' ' || *line == '\t'); line++)
        column += *line == '\t' ? 4 : 1;
    g_string_append_printf(part->notes, "%s\n", line);
}

static void
read_heading(Outline *outline, const char *line, guint level)
{
    g_autofree char *words = markdown_plain(line);

    close_to_indent(outline, 0);
    while (outline->current->depth >= level)
        close_part(outline);
    open_part(outline, (Part){ .kind = PART_SECTION, .depth = level }, words);
}

static void
read_text(Outline *outline, const char *line)
{
    gboolean open = FALSE;
    guint indent = markdown_indent(line), level = markdown_heading_level(line);
    const char *item = markdown_after_checkbox(line, &open), *bullet = markdown_after_bullet(line);

    if (level > 0 && (indent == 0 || outline->current->kind == PART_SECTION)) {
        read_heading(outline, line, level);
    } else if (item != NULL || bullet != NULL) {
        outline->items += item != NULL;
        outline->narrow_items += item != NULL && strchr(line, '[')[1] == ']';
        outline->bullets += item == NULL;
        close_to_indent(outline, MAX(indent, 1) - 1); /* One stray space nests nothing. */
        open_part(outline,
                  (Part){ .kind = item ? PART_ITEM : PART_BULLET, .depth = indent, .open = open },
                  item != NULL ? item : bullet);
    } else {
        if (!outline->in_words) /* Else it is a wrapped line, however it is indented. */
            close_to_indent(outline, indent);
        add_note(outline->current, line);
    }
}

static void
read_line(Outline *outline, Markdown *markdown, const char *line)
{
    gboolean was_in_code = markdown->fence != '\0';
    LineKind kind = markdown_next(markdown, line);

    if (kind == LINE_TEXT) {
        read_text(outline, line);
    } else if (kind != LINE_COMMENT) {
        if (kind == LINE_CODE && !was_in_code && (!outline->in_words || markdown_indent(line) > 0))
            close_to_indent(outline, markdown_indent(line));
        add_note(outline->current, kind == LINE_BLANK ? "" : line);
        outline->in_words = FALSE;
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
add_context(GString *context, const Part *part, gboolean with_notes)
{
    if (part == NULL)
        return;
    add_context(context, part->parent, with_notes);

    g_autofree char *heading = g_strdup_printf("## %.*s", LONGEST_CONTEXT_LINE, part->words->str);

    add_paragraph(context, part->words->len > 0 ? heading : "");
    add_paragraph(context, with_notes ? part->notes->str : "");
}

static char *
describe(const Part *item)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GString) context = g_string_new(NULL);
    g_autofree char *own = g_strconcat(item->words->str, "\n", item->notes->str, NULL);

    add_paragraph(text, own);
    if (item->below->len > 0) {
        add_paragraph(text, "These parts of it are tasks of their own; leave them alone:");
        add_paragraph(text, item->below->str);
    }
    add_context(context, item->parent, TRUE);
    if (context->len > 0) {
        add_paragraph(text, "For context only, this is where the item stands in its checklist:");
        add_paragraph(text, context->str);
    }
    return g_string_free(text, FALSE);
}

/*
 * Where the same words come again, the item's place tells them apart. `seen` counts ticked items
 * too, so that ticking one does not hand its id to the next.
 */
static char *
choose_id(const Reading *reading, const Part *item, const char *path, GHashTable *seen)
{
    g_autofree char *plain = id_from_words(item->words->str);
    g_autofree char *name = g_path_get_basename(path);
    g_autoptr(GString) place = g_string_new(name);

    if (g_hash_table_add(seen, g_strdup(plain)) && reading_find(reading, plain) == NULL)
        return g_steal_pointer(&plain);
    add_context(place, item, FALSE);

    g_autofree char *id = id_with_digest(plain, place->str);
    guint times = GPOINTER_TO_UINT(g_hash_table_lookup(seen, id)) + 1;

    g_hash_table_insert(seen, g_strdup(id), GUINT_TO_POINTER(times));
    return times == 1 ? g_steal_pointer(&id) : g_strdup_printf("%s-%u", id, times);
}

static gboolean
add_items(Reading *reading, const char *path, GPtrArray *parts, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint start = reading->briefs->len;

    FOR_EACH (Part, item, parts) {
        if (item->kind != PART_ITEM || item->words->len == 0)
            continue;

        g_autofree char *id = choose_id(reading, item, path, seen);

        if (!item->open)
            continue;

        g_autofree char *text = describe(item);
        g_autofree char *source = g_strdup_printf("%s:%u", path, item->line);

        if (!reading_add_in_turn(reading, brief_new(id, item->words->str, text, source), start,
                                 error))
            return FALSE;
    }
    return TRUE;
}

static gboolean
check_limits(const Outline *outline, const char *path, GError **error)
{
    guint depth = 0;

    for (const Part *part = outline->current; part != NULL; part = part->parent)
        depth++;
    if (depth > DEEPEST || outline->parts->len > MOST_PARTS)
        return fail(error, ERROR_INVALID, "%s:%u: a list can be %d deep, with %d entries at most",
                    path, outline->line, DEEPEST, MOST_PARTS);
    return TRUE;
}

gboolean
briefs_parse_checklist(Reading *reading, const char *path, const char *text, gboolean *out_found,
                       GError **error)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)part_free);
    g_autofree char *lines = g_strdup(text);
    Outline outline = { .parts = parts };
    Markdown markdown = { 0 };
    guint opened = 0; /* the line on which a fence or a comment began */

    open_part(&outline, (Part){ .kind = PART_SECTION }, "");
    for (char *rest = lines, *line; (line = strsep(&rest, "\n")) != NULL;) {
        outline.line++;
        if (markdown.fence == '\0' && !markdown.in_comment)
            opened = outline.line;
        read_line(&outline, &markdown, line);
        if (!check_limits(&outline, path, error))
            return FALSE;
    }
    close_to_indent(&outline, 0);
    /* Among other bullets, "- [] gives 0" is about an empty list. */
    *out_found = outline.items > (outline.bullets > 0 ? outline.narrow_items : 0);
    if (*out_found && (markdown.fence != '\0' || markdown.in_comment))
        return fail(error, ERROR_INVALID,
                    "%s:%u: this %s is never closed, and would hide the items after it", path,
                    opened, markdown.in_comment ? "comment" : "code block");
    return !*out_found || add_items(reading, path, parts, error);
}
