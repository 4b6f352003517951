/* What a check's configuration means, presets included. Pure. */
#pragma once

#include "base/pb.h"
#include "config/checks.pb-c.h"

/* "pytest", "ctest", "jest", "vitest", "node", "go", "cargo", "ruff", "eslint", and NULL. */
const char *const *check_preset_names(void);

/*
 * Validates a check on the heap, and fills in `run`, `rerun` and `format` from its `preset` and
 * `runner`. Call it once, on every check that is loaded or detected. Fails with ERROR_INVALID.
 */
gboolean check_config_expand(CheckConfig *check, GError **error);

/* Whether CheckRequest.only makes for a shorter run. If not, it is ignored and the run is full. */
gboolean check_can_rerun(const CheckConfig *check);

/* Whether its command names NIGHTSHIFT_CHANGED, so that its result depends on that list. */
gboolean check_reads_changed(const CheckConfig *check);

/* FALSE for a linter, formatter, type checker or mere build. TRUE for whatever may run tests. */
gboolean check_runs_tests(const CheckConfig *check);
