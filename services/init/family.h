#pragma once

/* Kills and reaps every descendant of this process, which must be PID 1 or a subreaper. */
void family_end(void);
