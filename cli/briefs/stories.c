/* The user stories of a prd.json: a task for each that does not pass yet, by priority. */
#include "briefs/parse.h"

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "task/evidence.h"
#include "task/ids.h"

#include <string.h>

#define WHERE "%s: story %zu: "

typedef struct {
    const json_t *json;
    gsize number; /* its place in the file, from 1 */
    double priority;
} PrdStory;

static int
compare_stories(gconstpointer a, gconstpointer b)
{
    const PrdStory *first = a, *second = b;

    if (first->priority != second->priority)
        return first->priority < second->priority ? -1 : 1;
    return first->number < second->number ? -1 : 1;
}

/* Every prd.json has a US-001, so the branch that names the feature goes in front. */
static char *
story_id(const json_t *document, const json_t *id)
{
    const char *branch = json_get_text(document, "branchName");
    const char *feature = strrchr(branch, '/') != NULL ? strrchr(branch, '/') + 1 : branch;
    g_autofree char *name =
        json_is_integer(id)
            ? g_strdup_printf("%s %" JSON_INTEGER_FORMAT, feature, json_integer_value(id))
            : g_strdup_printf("%s %s", feature, text_or(json_string_value(id), ""));

    return id_from_name(name);
}

static gboolean
is_list_of_text(const json_t *list)
{
    for (gsize i = 0; i < json_array_size(list); i++)
        if (!json_is_string(json_array_get(list, i)))
            return FALSE;
    return list == NULL || json_is_null(list) || json_is_array(list);
}

/* Lends what is wrong with it, or NULL. */
static const char *
find_fault(const json_t *story)
{
    const json_t *id = json_object_get(story, "id"), *passes = json_object_get(story, "passes");
    const json_t *priority = json_object_get(story, "priority");
    g_autofree char *own_id = story_id(NULL, id);

    if (*own_id == '\0')
        return "it needs an \"id\"";
    if (text_is_empty(json_get_text(story, "title")))
        return "it needs a \"title\"";
    if (passes != NULL && !json_is_boolean(passes))
        return "\"passes\" must be true or false, without quotes";
    if (priority != NULL && !json_is_null(priority) && !json_is_number(priority))
        return "\"priority\" must be a number, without quotes";
    if (!is_list_of_text(json_object_get(story, "acceptanceCriteria")))
        return "\"acceptanceCriteria\" must be a list of texts";
    if (!is_list_of_text(json_object_get(story, "dependsOn")))
        return "\"dependsOn\" must be a list of ids, in quotes";
    return NULL;
}

static char *
describe(const json_t *document, const json_t *story)
{
    const json_t *criteria = json_object_get(story, "acceptanceCriteria");
    GString *text = g_string_new(NULL);

    g_string_printf(text, "# %s\n\n%s\n", json_get_text(story, "title"),
                    json_get_text(story, "description"));
    for (gsize i = 0; i < json_array_size(criteria); i++)
        g_string_append_printf(text, "%s- %s\n", i == 0 ? "\nIt is done when:\n" : "",
                               json_string_value(json_array_get(criteria, i)));
    if (!text_is_empty(json_get_text(story, "notes")))
        g_string_append_printf(text, "\nNotes: %s\n", json_get_text(story, "notes"));
    if (!text_is_empty(json_get_text(document, "description")))
        g_string_append_printf(text, "\n" BRIEF_CONTEXT_LEAD "story is one part of: %s\n",
                               json_get_text(document, "description"));
    return g_string_free(text, FALSE);
}

static Brief *
story_brief(const json_t *document, const PrdStory *story, const char *path, GHashTable *passing)
{
    const json_t *needs = json_object_get(story->json, "dependsOn");
    g_autofree char *id = story_id(document, json_object_get(story->json, "id"));
    g_autofree char *text = describe(document, story->json);
    g_autofree char *source = g_strdup_printf("%s (story %zu)", path, story->number);
    Brief *brief = brief_new(id, json_get_text(story->json, "title"), text, source);

    for (gsize i = 0; i < json_array_size(needs); i++) {
        g_autofree char *other = story_id(document, json_array_get(needs, i));

        if (!g_hash_table_contains(passing, other))
            pb_append(brief, after, g_steal_pointer(&other));
    }
    return brief;
}

static gboolean
add_stories(BriefReader *reader, const char *path, const json_t *document, const json_t *list,
            GError **error)
{
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(PrdStory));
    g_autoptr(GHashTable) passing = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    gboolean has_dependencies = FALSE;

    for (gsize i = 0; i < json_array_size(list); i++) {
        const json_t *json = json_array_get(list, i), *priority = json_object_get(json, "priority");
        PrdStory story = { json, i + 1,
                           json_is_number(priority) ? json_number_value(priority) : G_MAXDOUBLE };

        if (find_fault(json) != NULL)
            return fail(error, ERROR_INVALID, WHERE "%s", path, story.number, find_fault(json));
        has_dependencies |= json_array_size(json_object_get(json, "dependsOn")) > 0;
        if (json_is_true(json_object_get(json, "passes")))
            g_hash_table_add(passing, story_id(document, json_object_get(json, "id")));
        else
            g_array_append_val(open, story);
    }
    g_array_sort(open, compare_stories);

    /* Stated dependencies replace the order by priority, which could run against them. */
    guint start = has_dependencies ? G_MAXUINT : reader->briefs->len;

    for (guint i = 0; i < open->len; i++) {
        Brief *brief = story_brief(document, &g_array_index(open, PrdStory, i), path, passing);

        if (!reader_add_in_order(reader, brief, start, error))
            return FALSE;
    }
    return TRUE;
}

gboolean
briefs_parse_stories(BriefReader *reader, const char *path, const char *text, GError **error)
{
    json_error_t fault;
    g_autoptr(json_t) document = json_loads(text, JSON_REJECT_DUPLICATES, &fault);
    const json_t *list = json_object_get(document, "userStories");

    if (document == NULL)
        return fail(error, ERROR_INVALID, "%s:%d: this is not JSON: %s", path, fault.line,
                    fault.text);
    if (!json_is_array(list))
        return fail(error, ERROR_INVALID, "%s: a JSON brief needs a \"userStories\" list", path);
    return add_stories(reader, path, document, list, error);
}
