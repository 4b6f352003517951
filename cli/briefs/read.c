/* Tells files, folders and sentences apart. */
#include "briefs/parse.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "briefs/markdown.h"
#include "output.h"
#include "userfile.h"

#include <string.h>

#define BRIEF_FILE "(?i)\\.(md|markdown|txt|json)$"

static gboolean
matches(const char *expression, const char *text)
{
    return g_regex_match_simple(expression, text, G_REGEX_RAW, 0);
}

static gboolean
read_file(BriefReader *reader, const char *path, GHashTable *seen, GError **error)
{
    char *real = userfile_real(path, NULL);

    if (real != NULL && !g_hash_table_add(seen, real))
        return TRUE;

    g_autofree char *text = userfile_read_text(path, BRIEFS_LARGEST_FILE, error);
    guint before = reader->briefs->len;
    gboolean is_json = g_str_has_suffix(path, ".json") || g_str_has_suffix(path, ".JSON");

    if (text == NULL ||
        !(is_json ? briefs_parse_stories : briefs_parse_file)(reader, path, text, error))
        return FALSE;
    for (guint i = before; i < reader->briefs->len;
         i++) { /* Absolute: two folders can have a TODO.md. */
        Brief *brief = reader->briefs->pdata[i];
        g_autofree char *absolute = g_canonicalize_filename(brief->source, NULL);

        pb_set(&brief->source, absolute);
    }
    if (reader->briefs->len == before)
        output_note("%s has no open items", path);
    return TRUE;
}

/* As people number files: 2-b.md before 10-a.md. */
static int
compare_names(gconstpointer a, gconstpointer b)
{
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

/* The sorted names in `folder`, without hidden files and editors' backups. */
static GPtrArray *
list_folder(const char *folder, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) dir = g_dir_open(folder, 0, &cause);

    if (dir == NULL) {
        fail(error, ERROR_INVALID, "%s", cause->message);
        return NULL;
    }

    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

    for (const char *name; (name = g_dir_read_name(dir)) != NULL;)
        if (name[0] != '.' && !g_str_has_suffix(name, "~") && !g_str_has_suffix(name, "#"))
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, compare_names);
    return names;
}

static gboolean
read_folder(BriefReader *reader, const char *folder, GHashTable *seen, GError **error)
{
    g_autoptr(GRegex) wanted =
        g_regex_new("(?i)^(?!readme(\\.|$))([^.]*|.*\\.(md|markdown|txt)|.*prd.*\\.json)$",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) names = list_folder(folder, error);
    gboolean any = FALSE;

    if (names == NULL)
        return FALSE;
    FOR_EACH (char, name, names) {
        g_autofree char *path = g_build_filename(folder, name, NULL);

        if (!g_regex_match(wanted, name, 0, NULL) || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
            output_note("left out %s; name it to add it", path);
        else if (!(any = read_file(reader, path, seen, error)))
            return FALSE;
    }
    return any || fail(error, ERROR_INVALID, "%s has no briefs (.md or .txt files) in it", folder);
}

/* A file in the same folder whose name `path` may be a typo for, or NULL. */
static char *
find_similar(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *with_ending = g_strconcat(name, ".md", NULL);
    g_autoptr(GPtrArray) names = list_folder(folder, NULL);

    if (names == NULL)
        return NULL;
    g_ptr_array_add(names, NULL);

    const char *closest = text_closest(name, (const char *const *)names->pdata);

    if (closest == NULL)
        closest = text_closest(with_ending, (const char *const *)names->pdata);
    if (closest == NULL)
        return NULL;
    return strchr(path, '/') ? g_build_filename(folder, closest, NULL) : g_strdup(closest);
}

/* Chinese and Japanese put no spaces between words. */
static gboolean
has_several_words(const char *text)
{
    guint wide = 0;

    for (const char *at = markdown_skip_space(text); *at != '\0'; at = g_utf8_next_char(at)) {
        if (g_unichar_isspace(g_utf8_get_char(at)) && *markdown_skip_space(at) != '\0')
            return TRUE;
        wide += g_unichar_iswide(g_utf8_get_char(at));
    }
    return wide >= 4 && !matches(BRIEF_FILE, text);
}

/* "Update README.md" is a sentence; "briefs/my task.md" is a file that is not there. */
static gboolean
is_sentence(const char *text)
{
    if (!has_several_words(text))
        return FALSE;
    if (!matches(BRIEF_FILE, text) || strchr(text, '\n') != NULL)
        return TRUE;

    g_autofree char *similar = find_similar(text);

    return similar == NULL && !matches("^\\S*/", text);
}

static gboolean
read_argument(BriefReader *reader, const char *argument, GHashTable *seen, GError **error)
{
    if (g_file_test(argument, G_FILE_TEST_IS_DIR))
        return read_folder(reader, argument, seen, error);
    if (g_file_test(argument, G_FILE_TEST_EXISTS))
        return read_file(reader, argument, seen, error);

    g_autofree char *text = userfile_decode("the command line", argument, strlen(argument), error);

    if (text == NULL)
        return FALSE;
    if (is_sentence(text))
        return briefs_parse_sentence(reader, text, error);

    g_autofree char *similar = *text != '\0' ? find_similar(text) : NULL;

    if (similar != NULL)
        return fail(error, ERROR_INVALID, "there is no file '%s'; did you mean '%s'?", text,
                    similar);
    return fail(error, ERROR_INVALID,
                "there is no file '%s'; a brief is a file, a folder, or a sentence in quotes",
                text);
}

GPtrArray *
briefs_read(char **arguments, const Config *config, gboolean parallel, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(BriefReader) reader = { 0 };

    reader_init(&reader, config, parallel);
    for (char **argument = arguments; *argument != NULL; argument++)
        if (!read_argument(&reader, *argument, seen, error))
            return NULL;
    return g_steal_pointer(&reader.briefs);
}
