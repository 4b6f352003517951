#include "check/presets/presets.h"

#include "check/config.h"

#define REPORT "\"$NIGHTSHIFT_REPORT\""

/* Each is told to go on after a failure: a run that stops early hides the failures behind it. */
static const CheckPreset presets[] = {
    { .name = "pytest",
      .runner = "python3 -m pytest",
      .options = "--maxfail=0 --continue-on-collection-errors --junitxml=" REPORT,
      .format = CHECK_CONFIG__FORMAT__JUNIT,
      .select = pytest_select },
    { .name = "ctest",
      .runner = "cmake -S . -B build && cmake --build build -j \"$(nproc)\" && "
                "ctest --test-dir build",
      .options = "--output-junit " REPORT,
      .format = CHECK_CONFIG__FORMAT__JUNIT,
      .select = ctest_select },
    { .name = "jest",
      .runner = "node_modules/.bin/jest",
      .options = "--ci --bail=0 --json --outputFile=" REPORT,
      .format = CHECK_CONFIG__FORMAT__PRESET,
      .read = jest_read,
      .select = jest_select },
    { .name = "vitest",
      .runner = "node_modules/.bin/vitest run",
      .options = "--watch=false --bail=0 --reporter=default --reporter=json "
                 "--outputFile.json=" REPORT,
      .format = CHECK_CONFIG__FORMAT__PRESET,
      .read = jest_read,
      .select = vitest_select },
    { .name = "node",
      .runner = "node --test",
      .options = "--test-reporter=tap --test-reporter-destination=" REPORT,
      .anchor = " --test",
      .format = CHECK_CONFIG__FORMAT__TAP,
      .select = node_select },
    { .name = "go",
      .runner = "go test ./...",
      .options = "-count=1 -json >" REPORT,
      .format = CHECK_CONFIG__FORMAT__PRESET,
      .read = go_read,
      .select = go_select },
    { .name = "cargo",
      .runner = "cargo test",
      .options = "--no-fail-fast --color=never >" REPORT " 2>&1",
      .format = CHECK_CONFIG__FORMAT__PRESET,
      .read = cargo_read,
      .select = cargo_select },
    { .name = "ruff",
      .runner = "ruff check .",
      .options = "--no-fix --no-cache --output-format=concise >" REPORT,
      .format = CHECK_CONFIG__FORMAT__LINT },
    { .name = "eslint",
      .runner = "node_modules/.bin/eslint .",
      .options = "--format=json --output-file=" REPORT,
      .format = CHECK_CONFIG__FORMAT__LINT,
      .read = eslint_read },
};

const CheckPreset *
check_preset_find(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(presets); i++)
        if (g_strcmp0(presets[i].name, name) == 0)
            return &presets[i];
    return NULL;
}

const char *const *
check_preset_names(void)
{
    static const char *names[G_N_ELEMENTS(presets) + 1];

    for (gsize i = 0; i < G_N_ELEMENTS(presets); i++)
        names[i] = presets[i].name;
    return names;
}
