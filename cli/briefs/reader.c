/* The briefs of one command, as they are collected. */
#include "briefs/parse.h"

#include "base/error.h"
#include "base/text.h"
#include "userfile.h"

#include <string.h>

#define LONGEST_TITLE 100
#define LARGEST_TOTAL ((gsize)32 * 1024 * 1024)

void
reader_init(BriefReader *reader, const Config *config, gboolean parallel)
{
    *reader = (BriefReader){
        .config = config,
        .parallel = parallel,
        .briefs = g_ptr_array_new_with_free_func(pb_free),
        .by_id = g_hash_table_new(g_str_hash, g_str_equal),
        .repos = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
}

void
reader_clear(BriefReader *reader)
{
    g_clear_pointer(&reader->by_id, g_hash_table_unref);
    g_clear_pointer(&reader->repos, g_hash_table_unref);
    g_clear_pointer(&reader->briefs, g_ptr_array_unref);
}

Brief *
brief_new(const char *id, const char *title, const char *text, const char *source)
{
    Brief *brief = pb_new(brief);
    g_autofree char *line = text_one_line(title, LONGEST_TITLE);
    g_autoptr(GString) spaced = g_string_new(line);

    g_string_replace(spaced, NO_BREAK_SPACE, " ", 0);

    g_autofree char *composed = g_utf8_normalize(spaced->str, -1, G_NORMALIZE_NFC);

    pb_set(&brief->id, id);
    pb_set(&brief->title, text_or(composed, id));
    pb_set(&brief->text, text);
    pb_set(&brief->source, source);
    g_strchomp(brief->text);
    return brief;
}

const char *
reader_find_repo(BriefReader *reader, const char *named, GError **error)
{
    char *name = g_hash_table_lookup(reader->repos, text_or(named, ""));

    if (name != NULL)
        return name;

    const RepoConfig *repo = briefs_find_repo(reader->config, named, error);

    if (repo == NULL)
        return NULL;
    g_hash_table_insert(reader->repos, g_strdup(text_or(named, "")), repo->name);
    return repo->name;
}

const Brief *
reader_find(const BriefReader *reader, const char *id)
{
    return g_hash_table_lookup(reader->by_id, id);
}

static gboolean
check_can_add(const BriefReader *reader, const Brief *brief, GError **error)
{
    const Brief *other = reader_find(reader, brief->id);

    if (other != NULL)
        return fail(error, ERROR_INVALID, "%s has the id '%s' too; give one of them another id",
                    other->source, brief->id);
    if (strlen(brief->text) > BRIEF_LONGEST_TEXT)
        return fail(error, ERROR_INVALID,
                    "a brief can be at most %zu KB; commit the bulk and refer to it by its path",
                    BRIEF_LONGEST_TEXT / 1024);
    if (reader->briefs->len >= BRIEFS_MOST || reader->size > LARGEST_TOTAL)
        return fail(error, ERROR_INVALID, "one command can add at most %d tasks, of %zu MB in all",
                    BRIEFS_MOST, LARGEST_TOTAL >> 20);
    return TRUE;
}

gboolean
reader_add(BriefReader *reader, Brief *brief, GError **error)
{
    pb_autofree Brief *owned = brief;
    const char *repo = brief->repo;

    if (!check_can_add(reader, brief, error) ||
        (text_is_empty(repo) && (repo = reader_find_repo(reader, NULL, error)) == NULL)) {
        g_prefix_error(error, "%s: ", brief->source);
        return FALSE;
    }
    pb_set(&brief->repo, repo);
    reader->size += strlen(brief->text);
    g_hash_table_insert(reader->by_id, brief->id, brief);
    g_ptr_array_add(reader->briefs, g_steal_pointer(&owned));
    return TRUE;
}

gboolean
reader_add_in_order(BriefReader *reader, Brief *brief, guint start, GError **error)
{
    GPtrArray *briefs = reader->briefs;

    if (!reader->parallel && briefs->len > start)
        pb_set(&brief->follows, ((Brief *)briefs->pdata[briefs->len - 1])->id);
    return reader_add(reader, brief, error);
}
