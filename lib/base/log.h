/* A service logs with g_message() and g_warning(), to standard error. */
#pragma once

/* One line a message, with the time and `name`, and safe to show on a terminal. */
void log_init(const char *name);
