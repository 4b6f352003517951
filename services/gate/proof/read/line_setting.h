/* Where a line of code stands, going by the indentation of the lines around it. Pure. */
#pragma once

#include "proof/read/diff.h"

/* Longer lines were not written by hand, and are not read. */
#define LONGEST_CODE_LINE 400

typedef struct {
    char *signature;   /* of the function around it, masked and on one line; "" if there is none */
    gboolean is_inert; /* part of an import, a type's declaration, logging or the like */
    gboolean in_while; /* in a loop that a mutant could keep from ending */
    gboolean in_handler; /* it runs only after an exception or an error */
    gboolean is_last;    /* it ends a block, and only branches lie between it and its function */
    gboolean decides;    /* it ends in a condition, though it has no `if` */
    gboolean starts,
        ends; /* it does not continue the line above; the line below does not continue it */
} LineSetting;

LineSetting line_setting(const FileVersion *version, guint line);
void line_setting_clear(LineSetting *setting);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LineSetting, line_setting_clear)
