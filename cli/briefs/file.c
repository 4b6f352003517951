/* A file that is one brief, with or without front matter; and a sentence. */
#include "briefs/parse.h"

#include "base/text.h"
#include "briefs/markdown.h"
#include "config/brief.pb-c.h"
#include "config/load.h"
#include "task/ids.h"
#include "task/task.h"
#include "yaml/schema.h"

#include <string.h>

#define MOST_LISTED 1000

static const char *
next_line(const char *line)
{
    const char *end = line + strcspn(line, "\n");

    return end + (*end == '\n');
}

static gboolean
is_rule(const char *line, const char *marks)
{
    gsize run = strspn(line, marks);

    return run >= 3 && strchr("\n", line[run + strspn(line + run, " \t")]) != NULL;
}

/* The title is the first line that has words. */
static char *
find_title(const char *text)
{
    MarkdownState markdown = { 0 };

    for (const char *at = text; *at != '\0'; at = next_line(at)) {
        g_autofree char *line = g_strndup(at, strcspn(at, "\n"));

        if (markdown_next(&markdown, line) == LINE_TEXT)
            return markdown_plain(line);
    }
    return g_strdup("");
}

static char *
id_from_path(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    char *dot = strrchr(name, '.');

    if (dot != NULL && dot > name)
        *dot = '\0';

    g_autofree char *id = id_from_name(name);

    return *id != '\0' ? g_steal_pointer(&id) : id_with_digest("", name);
}

static Brief *
plain_brief(const char *path, const char *title, const char *text, GError **error)
{
    g_autofree char *id = id_from_path(path);
    g_autofree char *first = find_title(text);

    if (text_is_empty(title) && *markdown_skip_space(text) == '\0') {
        fail(error, ERROR_INVALID, "%s is empty; say in it what is wanted", path);
        return NULL;
    }
    while (text[strspn(text, " \t")] == '\n')
        text = next_line(text);
    return brief_new(id, text_or(title, first), text_or(text, title), path);
}

static gboolean
take_ids(Brief *brief, const FrontMatter *matter, const YamlNode *node, GError **error)
{
    g_autofree char *id = id_from_name(text_or(matter->id, brief->id));
    g_autofree char *given = g_utf8_normalize(text_or(matter->id, id), -1, G_NORMALIZE_NFC);

    if (!g_str_equal(id, given))
        return fail_at(error, node_near(node, "id"),
                       "'%s' cannot be an id, which is one word of up to %d characters; try %s",
                       given, ID_LONGEST, text_or(id, brief->id));
    pb_set(&brief->id, id);
    for (gsize i = 0; i < matter->n_after; i++) {
        g_autofree char *other = id_from_name(matter->after[i]);

        if (*other == '\0' || strchr(matter->after[i], ',') != NULL)
            return fail_at(error, node_near(node, "after"),
                           "after: '%s' is not an id; list several as [one, two]",
                           matter->after[i]);
        if (!text_among(other, brief->after, brief->n_after))
            pb_append(brief, after, g_steal_pointer(&other));
    }
    return TRUE;
}

static gboolean
take_scope(Brief *brief, const FrontMatter *matter, const YamlNode *node, GError **error)
{
    if (node_get(node, "scope") != NULL && matter->n_scope == 0)
        return fail_at(error, node_near(node, "scope"),
                       "scope: list the paths that may change, or remove the line to allow all");
    for (gsize i = 0; i < matter->n_scope; i++) {
        pb_append(brief, scope, g_strdup(matter->scope[i]));
        if (!config_normalize_pattern(brief->scope[i]) || strstr(brief->scope[i], ", ") != NULL)
            return fail_at(error, node_near(node, "scope"),
                           "scope: '%s' is not one path in the repository; write them from its "
                           "root, as in [src/**, README.md]",
                           matter->scope[i]);
    }
    return TRUE;
}

static gboolean
take_settings(BriefReader *reader, Brief *brief, const FrontMatter *matter, const YamlNode *node,
              GError **error)
{
    GError *cause = NULL;
    const char *repo = reader_find_repo(reader, matter->repo, &cause);

    if (repo == NULL)
        return node_propagate_error(node_near(node, "repo"), cause, error);
    if (matter->agent != NULL &&
        !config_check_agent_name(reader->config, matter->agent, TRUE, &cause))
        return node_propagate_error(node_near(node, "agent"), cause, error);

    Mode most = config_repo(reader->config, repo)->mode;

    if (matter->has_mode && !mode_is_allowed(matter->mode, most))
        return fail_at(error, node_near(node, "mode"),
                       "mode: %s is not open to a brief where the repository's mode is %s; set it "
                       "in " CONFIG_FILE_NAME,
                       pb_enum_name(mode, matter->mode), pb_enum_name(mode, most));
    pb_set(&brief->repo, repo);
    pb_set(&brief->agent, matter->agent);
    brief->mode = matter->has_mode ? matter->mode : MODE__INHERIT;
    brief->may_remove_tests = matter->may_remove_tests;
    brief->may_change_tests = matter->may_change_tests;
    return TRUE;
}

static gboolean
parse_with_front_matter(BriefReader *reader, const char *path, const char *yaml, guint line,
                        GError **error)
{
    const char *end = yaml;
    pb_autofree FrontMatter *matter = pb_new(front_matter);

    while (*end != '\0' && !is_rule(end, "-") && !is_rule(end, "."))
        end = next_line(end);
    if (*end == '\0')
        return fail(error, ERROR_INVALID, "%s:%u: the front matter never ends; close it with ---",
                    path, line);

    g_autoptr(YamlNode) node = document_parse(path, line + 1, yaml, end - yaml, error);

    if (node == NULL || !schema_read(node, matter, error))
        return FALSE;
    if (matter->n_after > MOST_LISTED || matter->n_scope > MOST_LISTED)
        return fail_at(error, node, "after and scope can list at most %d each", MOST_LISTED);

    pb_autofree Brief *brief = plain_brief(path, matter->title, next_line(end), error);

    return brief != NULL && take_ids(brief, matter, node, error) &&
           take_scope(brief, matter, node, error) &&
           take_settings(reader, brief, matter, node, error) &&
           reader_add(reader, g_steal_pointer(&brief), error);
}

gboolean
briefs_parse_file(BriefReader *reader, const char *path, const char *text, GError **error)
{
    const char *start = markdown_skip_space(text);
    gboolean is_checklist;
    guint line = 1;

    for (const char *at = text; at < start; at++)
        line += *at == '\n';
    if (is_rule(start, "-"))
        return parse_with_front_matter(reader, path, next_line(start), line, error);
    if (!briefs_parse_checklist(reader, path, text, &is_checklist, error))
        return FALSE;
    if (is_checklist)
        return TRUE;

    Brief *brief = plain_brief(path, NULL, text, error);

    return brief != NULL && reader_add(reader, brief, error);
}

gboolean
briefs_parse_sentence(BriefReader *reader, const char *sentence, GError **error)
{
    g_autofree char *text = g_strchomp(g_strdup(markdown_skip_space(sentence)));
    g_autofree char *id = id_from_words(text);
    g_autofree char *title = find_title(text);
    const Brief *same = reader_find(reader, id);

    if (same != NULL && g_str_equal(same->text, text))
        return TRUE;
    return reader_add(reader, brief_new(id, title, text, "the command line"), error);
}
