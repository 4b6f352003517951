/*
 * `nightshift-agent --try NAME`, for `doctor`: one tiny call, made as a lane would make it. It
 * exits with 0 for an answer, and with EX_DATAERR for a command that started and then failed.
 */
#pragma once

#define TRY_ARGUMENT "--try"

/* Reads a packed Config on standard input and prints what happened. Returns the exit status. */
int try_agent_main(const char *name);
