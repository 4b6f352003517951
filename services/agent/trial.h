/* `nightshift-agent --try NAME`, for `doctor`: one tiny call, made as a lane would make it. */
#pragma once

#define TRIAL_ARGUMENT "--try"

/* Reads a packed Config on standard input and prints one line. Returns the exit status. */
int trial_main(const char *agent);
