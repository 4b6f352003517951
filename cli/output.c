#include "output.h"

#include "base/pb.h"
#include "base/text.h"
#include "task/advice.h"

#include <stdio.h>
#include <unistd.h>

/* On a terminal, unless NO_COLOR is set. */
static gboolean
output_has_colour(void)
{
    return text_is_empty(g_getenv("NO_COLOR")) && g_strcmp0(g_getenv("TERM"), "dumb") != 0 &&
           isatty(STDOUT_FILENO);
}

G_GNUC_PRINTF(1, 0)
static char *
format_printable(const char *format, va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);

    return text_printable(text);
}

void
output(Style style, const char *format, ...)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "1",  [STYLE_DIM] = "2",  [STYLE_GOOD] = "32",
        [STYLE_WARN] = "33", [STYLE_BAD] = "31",
    };
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = format_printable(format, arguments);
    va_end(arguments);
    if (style != STYLE_PLAIN && output_has_colour())
        printf("\033[%sm%s\033[0m", codes[style], text);
    else
        fputs(text, stdout);
}

void
output_note(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = format_printable(format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "nightshift: %s\n", text);
}

void
output_json(json_t *value)
{
    g_autofree char *line = json_line(value);

    puts(line);
    json_decref(value);
}

json_t *
describe_task(const Task *task)
{
    g_autofree char *command = advice_command(task);

    return json_pack("{so so so ss ss ss si so so ss*}", "id", json_text(task->id), "title",
                     json_text(task->brief->title), "repo", json_text(task->brief->repo), "state",
                     task_state_name(task->state), "owner", task_owner(task), "wait",
                     pb_enum_name(wait, task->wait), "attempts", (int)task->attempts, "reason",
                     json_text(task->reason), "commit", json_text(task->commit), "command",
                     command);
}
