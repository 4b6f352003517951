#include "logs/logs.h"
#include "stack/child.h"
#include "verb.h"

#include <stdio.h>

#define CHUNK 65536
#define OVERVIEW_BYTES 2048
#define FOLLOW_EVERY_US 200000

typedef struct {
    LogKind kind;
    const char *name;
    gint64 offset;
} LogCursor;

static gboolean follow, is_task;

static const GOptionEntry options[] = {
    { "follow", 'f', 0, G_OPTION_ARG_NONE, &follow, "Keep printing as the log grows" },
    { "task", 0, 0, G_OPTION_ARG_NONE, &is_task, "The name is a task's, though a service has it" },
    G_OPTION_ENTRY_NULL,
};

/* Prints what is new, under a heading if `*last` (when given) was another log. */
static gboolean
print_new(const Cli *cli, LogCursor *cursor, const LogCursor **last)
{
    for (;;) {
        gint64 before = cursor->offset;
        g_autofree char *text = logs_read(cursor->kind, cursor->name, &cursor->offset, CHUNK);

        if (text == NULL || cursor->offset == before)
            return text != NULL;
        if (cli->json) {
            output_json(
                json_pack("{so so}", "log", json_text(cursor->name), "text", json_text(text)));
            continue;
        }
        if (last != NULL && *last != cursor) {
            output(STYLE_BOLD, "%s== %s\n", *last != NULL ? "\n" : "", cursor->name);
            *last = cursor;
        }
        output(STYLE_PLAIN, "%s", text);
    }
}

/* A task may exist and have no log yet. Releases the stack, since --follow can run for long. */
static gboolean
check_task(Cli *cli, const char *id, GError **error)
{
    if (!cli_has_state(cli))
        return fail(error, ERROR_INVALID, "there is no task or service '%s'", id);

    g_autoptr(Txn) txn = cli_read(cli, error);
    gboolean exists = txn != NULL && cli_find_task(txn, id, error) != NULL;

    cli_release_stack(cli);
    return exists;
}

static int
run(Cli *cli, char **arguments, GError **error)
{
    const char *name = arguments[0];
    g_autoptr(GArray) cursors = g_array_new(FALSE, FALSE, sizeof(LogCursor));
    const LogCursor *last = NULL;

    if (name != NULL) {
        gboolean is_service = g_strv_contains(child_names, name) ||
                              g_str_equal(name, "supervisor") || g_str_equal(name, "checks");
        LogCursor one = { is_service && !is_task ? LOGS_SERVICE : LOGS_TASK, name };

        if (!print_new(cli, &one, NULL) && one.kind == LOGS_TASK && !check_task(cli, name, error))
            return EXIT_USAGE;
        g_array_append_val(cursors, one);
    }
    for (gsize i = 0; name == NULL && child_names[i] != NULL; i++)
        g_array_append_val(cursors, ((LogCursor){ LOGS_SERVICE, child_names[i], -OVERVIEW_BYTES }));
    for (;; g_usleep(FOLLOW_EVERY_US)) {
        for (guint i = 0; i < cursors->len; i++)
            print_new(cli, &g_array_index(cursors, LogCursor, i), name == NULL ? &last : NULL);
        if (!follow || fflush(stdout) != 0)
            return EXIT_OK;
    }
}

const CliVerb verb_logs = {
    .name = "logs",
    .arguments = "[SERVICE or TASK]",
    .summary = "Print the log of a service or a task, or the end of every service's",
    .example = "logs gate -f",
    .group = VERB_LOOK,
    .max_arguments = 1,
    .options = options,
    .run = run,
};
