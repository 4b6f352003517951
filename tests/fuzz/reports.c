/* Any bytes as a report, in the format or preset that the first byte picks, from 'a' on. */
#include "check/config.h"
#include "check/judge.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

static CheckConfig *
pick_check(guint choice)
{
    static const CheckConfig__Format formats[] = { CHECK_CONFIG__FORMAT__JUNIT,
                                                   CHECK_CONFIG__FORMAT__TAP,
                                                   CHECK_CONFIG__FORMAT__LINT };
    CheckConfig *check = pb_new(check_config);
    guint presets = g_strv_length((char **)check_preset_names());

    choice %= presets + G_N_ELEMENTS(formats);
    if (choice < presets) {
        pb_set(&check->preset, check_preset_names()[choice]);
    } else {
        pb_set(&check->run, "true");
        check->format = formats[choice - presets];
    }
    g_assert_true(check_config_expand(check, NULL));
    return check;
}

int
LLVMFuzzerTestOneInput(const guint8 *data, size_t size)
{
    if (size == 0)
        return 0;

    pb_autofree CheckConfig *check = pick_check((guint8)(data[0] - 'a'));
    CheckOutput facts = { .root = "/r", .report = (const char *)data + 1, .report_size = size - 1 };
    pb_autofree CheckResult *result = check_judge(check, &facts);
    pb_autofree CheckComparison *with_itself = check_compare(result, result);

    g_assert_true(with_itself->n_new_failures == 0 && with_itself->n_lost == 0);
    g_assert_true(g_utf8_validate(result->excerpt, -1, NULL));
    for (gsize i = 0; i < result->n_cases; i++) {
        g_assert_true(g_utf8_validate(result->cases[i]->name, -1, NULL));
        g_assert_true(!result->green || result->cases[i]->failed == 0);
        if (check_can_rerun(check))
            g_strfreev(check_rerun_arguments(check, &result->cases[i]->name, 1));
    }
    return 0;
}
