/* For the tests of any component that links lib/process. */
#pragma once

#include "process/process.h"

/* Runs `script` in `folder`, and returns its output. A command that fails ends the test. */
static inline char *
shell_run(const char *folder, const char *script)
{
    ProcessSpec spec = { .argv = ARGV("sh", "-exc", script), .cwd = folder };
    g_auto(ProcessResult) result = { 0 };

    g_assert_true(process_run(&spec, &result, NULL));
    if (result.status != 0)
        g_error("%s%s", result.out, result.err);
    return g_steal_pointer(&result.out);
}
