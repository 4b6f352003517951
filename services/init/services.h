/* The servers that the job has asked for beside its command. */
#pragma once

#include <stdbool.h>

/*
 * Starts each when the one before it is ready, and tells the job. If one fails, or the job stops
 * waiting, it prints why with the service's output, and returns false.
 */
bool services_start(int channel);

/* Prints the output of any that has failed since, which may be why the command did. */
void services_explain(void);

/* Gives them a moment to stop, where the end of the sandbox would not clean up after them. */
void services_stop(void);
