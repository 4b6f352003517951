/* Standard output. Text from users, agents and issues cannot steer the terminal through these. */
#pragma once

#include "base/json.h"
#include "task/task.h"

typedef enum { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_GOOD, STYLE_WARN, STYLE_BAD } Style;

void output(Style style, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* To standard error, on a line that starts with "nightshift: ". */
void output_note(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* As one line. Takes `value`. */
void output_json(json_t *value);

/* A task's id, state, owner, attempts and reason, and the command that the user can run next. */
json_t *describe_task(const Task *task);
