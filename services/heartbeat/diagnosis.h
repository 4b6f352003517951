/* What the triage model is asked, and what little is taken from its answer. Pure. */
#pragma once

#include "alert.pb-c.h"
#include "task.pb-c.h"

/* Each is the JSON input of a run. */
char *diagnosis_ask_about_alert(const Alert *alert);
char *diagnosis_ask_about_red(const Task *task);

/* One line, made of words from the fixed lists; NULL if `answer` picked none. */
char *diagnosis_on_alert(const char *answer);
char *diagnosis_on_red(const char *answer);
