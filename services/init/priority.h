/* Puts a sandbox behind the user's own programs, for memory and for the processor. */
#pragma once

#include <stdbool.h>

/* For init and all that it starts, if the job asks for it. Call it while /proc/self is ours. */
void priority_lower(void);

/* The last step of that, which the kernel may put off. Returns whether it is done. */
bool priority_lower_session(void);
