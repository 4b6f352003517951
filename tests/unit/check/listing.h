#pragma once

#include "check/config.h"
#include "check/judge.h"

/*
 * The cases, one a line: a mark for each namesake (+ passed, ! failed, ~ skipped), then the name.
 */
char *listing_of(const CheckResult *result);

/* A full run that exited with `status` and left `report`, in the tree /r. */
CheckResult *judged(CheckConfig__Format format, int status, const char *report);
