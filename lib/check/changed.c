#include "check/changed.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/list.h"
#include "base/text.h"

#include <string.h>

#define LIST_FILE "paths"
#define LARGEST_LIST (256 * 1024 * 1024)
#define GIT_TIMEOUT_MS (5 * MINUTE_MS)

#define LIST_TRACKED "git ls-files -z"
#define LIST_TOUCHED "git diff --name-only -z HEAD && git ls-files -z --others --exclude-standard"

/* No language takes this line. */
#define CORRUPT_FILES                                                                              \
    "while IFS= read -r path; do "                                                                 \
    "[ -L \"$path\" ] || echo ')]} broken by nightshift {[(' >\"$path\" || exit; done <\"$1\""

static GPtrArray *
ask_git(Slot *slot, const char *listing, GError **error)
{
    g_autofree char *command = g_strdup_printf("{ %s; } >\"$1\"", listing);
    const char *argv[] = { slot_file_at(slot, LIST_FILE), NULL };
    SandboxSpec spec = { .command = command, .argv = argv, .timeout_ms = GIT_TIMEOUT_MS };
    g_autoptr(GBytes) list = NULL;
    SandboxResult result;

    if (!slot_run(slot, &spec, &result, error) ||
        !slot_take(slot, LIST_FILE, LARGEST_LIST, &list, error))
        return NULL;
    if (result.status != 0 || list == NULL) {
        g_autofree char *why = text_one_line(result.tail, 300);

        fail(error, ERROR_FAILED, "cannot list the files to check: %s", why);
        return NULL;
    }

    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    const char *data = g_bytes_get_data(list, NULL);

    for (gsize at = 0; at < g_bytes_get_size(list); at += strlen(data + at) + 1)
        g_ptr_array_add(paths, g_strdup(data + at));
    return paths;
}

/* A name with a line break in it would read as two other names. */
static char *
one_a_line(Slot *slot, char *const *paths, gsize count)
{
    GString *list = g_string_new(NULL);

    for (gsize i = 0; i < count; i++)
        if (strchr(paths[i], '\n') == NULL && slot_has(slot, paths[i]))
            g_string_append_printf(list, "%s\n", paths[i]);
    return g_string_free(list, FALSE);
}

char *
changed_list(Slot *slot, const CheckRequest *request, GError **error)
{
    if (!request->canary && !request->all_changed)
        return one_a_line(slot, request->changed, request->n_changed);

    g_autoptr(GPtrArray) paths =
        ask_git(slot, request->canary ? LIST_TOUCHED : LIST_TRACKED, error);

    return paths != NULL ? one_a_line(slot, (char **)paths->pdata, paths->len) : NULL;
}

/* A check that fails because its own script is spoiled has proved nothing. */
static gboolean
is_part_of_check(const CheckConfig *check, const char *path)
{
    return *path == '.' || strstr(check->run, path) != NULL;
}

static GPtrArray *
choose_files_to_corrupt(const CheckConfig *check, const GPtrArray *tracked)
{
    g_autoptr(GRegex) source = g_regex_new(
        "\\.(c|cc|cpp|cxx|h|hpp|cs|go|rs|py|rb|php|pl|lua|sh|[cm]?[jt]sx?|vue|java|kt|scala|swift|"
        "m|exs?|erl|hs|ml|clj|dart|zig)$",
        G_REGEX_RAW, 0, NULL);
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    g_autoptr(GPtrArray) others = g_ptr_array_new();

    FOR_EACH (char, path, tracked)
        if (!is_part_of_check(check, path))
            g_ptr_array_add(g_regex_match(source, path, 0, NULL) ? sources : others, path);
    return g_ptr_array_ref(sources->len > 0 ? sources : others);
}

static gboolean
list_files_to_corrupt(Slot *slot, const CheckConfig *check, GError **error)
{
    g_autoptr(GPtrArray) tracked = ask_git(slot, LIST_TRACKED, error);

    if (tracked == NULL)
        return FALSE;

    g_autoptr(GPtrArray) chosen = choose_files_to_corrupt(check, tracked);
    g_autofree char *list = one_a_line(slot, (char **)chosen->pdata, chosen->len);

    return slot_put(slot, LIST_FILE, list, error);
}

gboolean
changed_apply_canary(Slot *slot, const CheckConfig *check, SandboxWatch watch,
                     SandboxResult *out_result, GError **error)
{
    const char *argv[] = { slot_file_at(slot, LIST_FILE), NULL };
    SandboxSpec spec = { .command = check->canary,
                         .timeout_ms = check->timeout_ms,
                         .watch = watch };

    if (text_is_empty(check->canary)) {
        spec.command = CORRUPT_FILES;
        spec.argv = argv;
        if (!list_files_to_corrupt(slot, check, error))
            return FALSE;
    }
    return slot_run(slot, &spec, out_result, error);
}
