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

char *
changed_as_lines(Slot *slot, char *const *paths, gsize count)
{
    GString *list = g_string_new(NULL);

    for (gsize i = 0; i < count; i++)
        if (strchr(paths[i], '\n') == NULL && slot_has(slot, paths[i]))
            g_string_append_printf(list, "%s\n", paths[i]);
    return g_string_free(list, FALSE);
}

GPtrArray *
changed_tracked(Slot *slot, GError **error)
{
    return ask_git(slot, LIST_TRACKED, error);
}

char *
changed_list(Slot *slot, const CheckRequest *request, GError **error)
{
    if (!request->canary && !request->all_changed)
        return changed_as_lines(slot, request->changed, request->n_changed);

    g_autoptr(GPtrArray) paths =
        ask_git(slot, request->canary ? LIST_TOUCHED : LIST_TRACKED, error);

    return paths != NULL ? changed_as_lines(slot, (char **)paths->pdata, paths->len) : NULL;
}
