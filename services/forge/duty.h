/* What an issue and its tasks call for. Pure. */
#pragma once

#include "forge.pb-c.h"
#include "github.pb-c.h"

#include <glib.h>

typedef enum {
    DUTY_NONE,
    DUTY_TAKE_IN,  /* as a new task */
    DUTY_REREAD,   /* it has changed, and its task has not started */
    DUTY_FOLLOW,   /* comment on whichever of its tasks needs a person */
    DUTY_WITHDRAW, /* cancel whatever is unfinished */
    DUTY_ANSWER,   /* its tasks are done: say so, and close it if git agrees */
} Duty;

/* Whether the duty can depend on why an issue is not among the open and labelled ones. */
gboolean duty_is_possible(const Matter *matter);

/* An issue that was never taken in has a matter without tasks. */
Duty duty_for(const Matter *matter, const Issue *issue);
