/* The events of `go test -json`, one a line. Packages that run side by side are interleaved. */
#include "base/json.h"
#include "base/list.h"
#include "check/presets/presets.h"

#include <string.h>

typedef struct {
    CaseList *cases;
    GHashTable *running;   /* the output so far of each test and package that has not ended */
    GHashTable *explained; /* the packages that have a failed test */
} GoParser;

static void
free_output(gpointer output)
{
    g_string_free(output, TRUE);
}

static void
add_output(GoParser *go, const char *name, const char *text)
{
    GString *output = g_hash_table_lookup(go->running, name);

    if (output == NULL) {
        output = g_string_new(NULL);
        g_hash_table_insert(go->running, g_strdup(name), output);
    }
    if (output->len < CASES_LONGEST_MESSAGE && !g_str_has_prefix(text, "=== "))
        g_string_append(output, text);
}

static void
end(GoParser *go, const char *name, CaseKind kind)
{
    const GString *output = g_hash_table_lookup(go->running, name);

    cases_add(go->cases, name, kind, output != NULL ? output->str : NULL);
}

/* A test that never ended was under way when its program exited or crashed. */
static void
end_failed_package(GoParser *go, const char *package)
{
    g_autofree char *prefix = g_strconcat(package, "::", NULL);
    gboolean explained = g_hash_table_contains(go->explained, package);
    GHashTableIter each;
    gpointer name;

    g_hash_table_iter_init(&each, go->running);
    while (g_hash_table_iter_next(&each, &name, NULL)) {
        if (g_str_has_prefix(name, prefix)) {
            end(go, name, CASE_ERRORED);
            g_hash_table_iter_remove(&each);
            explained = TRUE;
        }
    }
    if (!explained)
        end(go, package, CASE_ERRORED);
}

static void
read_event(GoParser *go, const json_t *event)
{
    const char *action = json_get_text(event, "Action");
    const char *package = json_get_text(event, "Package"), *test = json_get_text(event, "Test");
    g_autofree char *name = g_strconcat(package, *test != '\0' ? "::" : "", test, NULL);
    gboolean failed = g_str_equal(action, "fail"), passed = g_str_equal(action, "pass");

    if (g_str_equal(action, "build-output")) {
        const char *built = json_get_text(event, "ImportPath");
        g_autofree char *bare = g_strndup(built, strcspn(built, " "));

        add_output(go, bare, json_get_text(event, "Output"));
    } else if (g_str_equal(action, "run") || g_str_equal(action, "output")) {
        add_output(go, name, json_get_text(event, "Output"));
    } else if (failed || passed || g_str_equal(action, "skip")) {
        if (*test != '\0')
            end(go, name, failed ? CASE_FAILED : passed ? CASE_PASSED : CASE_SKIPPED);
        else if (failed)
            end_failed_package(go, package);
        if (failed)
            g_hash_table_add(go->explained, g_strdup(package));
        g_hash_table_remove(go->running, name);
    }
}

/* Before Go 1.24, a package that does not build is a line of plain text. */
static void
read_line(GoParser *go, const char *line)
{
    static GRegex *unbuilt;
    g_autoptr(json_t) event = json_loads(line, JSON_ALLOW_NUL, NULL);
    g_auto(GStrv) failure =
        formats_match(formats_regex(&unbuilt, "^FAIL\\s+(\\S+) \\[(.*)]$"), line);

    if (event != NULL)
        read_event(go, event);
    else if (failure != NULL)
        cases_add(go->cases, failure[1], CASE_ERRORED, failure[2]);
}

gboolean
go_read(char *report, CaseList *cases, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GHashTable) running =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_output);
    g_autoptr(GHashTable) explained = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GoParser go = { cases, running, explained };

    for (char *line; (line = formats_next_line(&report));)
        read_line(&go, line);
    FOR_EACH_PAIR (name, output, running)
        if (strstr(name, "::Test") != NULL)
            cases_cut_short(cases, "%s never ended", (char *)name);
    return TRUE;
}
