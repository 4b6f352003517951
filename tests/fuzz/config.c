/* Any bytes as nightshift.yml. The steps that look at the machine are left out. */
#include "base/pb.h"
#include "config/loader.h"
#include "task/task.h"

int LLVMFuzzerTestOneInput(const guint8 *data, gsize size);

int
LLVMFuzzerTestOneInput(const guint8 *data, gsize size)
{
    g_auto(ConfigLoader) loader = { .root = "/app",
                                    .file = "/app/nightshift.yml",
                                    .folder = "/app" };
    g_autoptr(GError) error = NULL;

    if (!config_parse(&loader, "nightshift.yml", (const char *)data, size, &error)) {
        g_assert_true(error_is(error, ERROR_INVALID));
        return 0;
    }

    pb_autofree Config *copy = pb_copy(loader.config);

    g_assert_true(pb_equal(copy, loader.config));
    g_assert_true(config_is_whole(copy));
    return 0;
}
