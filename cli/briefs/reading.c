/* The briefs of one command, as they are collected. */
#include "briefs/parse.h"

#include "base/error.h"
#include "base/text.h"
#include "config/userfile.h"

#include <string.h>

#define LONGEST_TITLE 100
#define LARGEST_TOTAL ((gsize)32 * 1024 * 1024)

void
reading_init(Reading *reading, const Config *config, gboolean parallel)
{
    *reading = (Reading){
        .config = config,
        .parallel = parallel,
        .briefs = g_ptr_array_new_with_free_func(pb_free),
        .by_id = g_hash_table_new(g_str_hash, g_str_equal),
        .repos = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
}

void
reading_clear(Reading *reading)
{
    g_clear_pointer(&reading->by_id, g_hash_table_unref);
    g_clear_pointer(&reading->repos, g_hash_table_unref);
    g_clear_pointer(&reading->briefs, g_ptr_array_unref);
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
reading_find_repo(Reading *reading, const char *named, GError **error)
{
    char *name = g_hash_table_lookup(reading->repos, text_or(named, ""));

    if (name != NULL)
        return name;

    const RepoConfig *repo = briefs_find_repo(reading->config, named, error);

    if (repo == NULL)
        return NULL;
    g_hash_table_insert(reading->repos, g_strdup(text_or(named, "")), repo->name);
    return repo->name;
}

const Brief *
reading_find(const Reading *reading, const char *id)
{
    return g_hash_table_lookup(reading->by_id, id);
}

static gboolean
check_room(const Reading *reading, const Brief *brief, GError **error)
{
    const Brief *other = reading_find(reading, brief->id);

    if (other != NULL)
        return fail(error, ERROR_INVALID, "%s has the id '%s' too; give one of them another id",
                    other->source, brief->id);
    if (strlen(brief->text) > BRIEF_LONGEST_TEXT)
        return fail(error, ERROR_INVALID,
                    "a brief can be at most %zu KB; commit the bulk and refer to it by its path",
                    BRIEF_LONGEST_TEXT / 1024);
    if (reading->briefs->len >= BRIEFS_MOST || reading->size > LARGEST_TOTAL)
        return fail(error, ERROR_INVALID, "one command can add at most %d tasks, of %zu MB in all",
                    BRIEFS_MOST, LARGEST_TOTAL >> 20);
    return TRUE;
}

gboolean
reading_add(Reading *reading, Brief *brief, GError **error)
{
    pb_autofree Brief *owned = brief;
    const char *repo = brief->repo;

    if (!check_room(reading, brief, error) ||
        (text_is_empty(repo) && (repo = reading_find_repo(reading, NULL, error)) == NULL)) {
        g_prefix_error(error, "%s: ", brief->source);
        return FALSE;
    }
    pb_set(&brief->repo, repo);
    reading->size += strlen(brief->text);
    g_hash_table_insert(reading->by_id, brief->id, brief);
    g_ptr_array_add(reading->briefs, g_steal_pointer(&owned));
    return TRUE;
}

gboolean
reading_add_in_turn(Reading *reading, Brief *brief, guint start, GError **error)
{
    GPtrArray *briefs = reading->briefs;

    if (!reading->parallel && briefs->len > start)
        pb_set(&brief->follows, ((Brief *)briefs->pdata[briefs->len - 1])->id);
    return reading_add(reading, brief, error);
}
