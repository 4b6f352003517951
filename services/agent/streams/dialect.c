#include "streams/dialect.h"

#include <string.h>

int
status_in_output(const char *output)
{
    static const char *const leads[] = { "Exit code ", "Exit Code: ", "Command exited with code " };

    for (gsize i = 0; i < G_N_ELEMENTS(leads); i++) {
        const char *lead =
            g_str_has_prefix(output, leads[i]) ? output : g_strrstr(output, leads[i]);

        if (lead != NULL && (lead == output || lead[-1] == '\n'))
            return (int)(g_ascii_strtoull(lead + strlen(leads[i]), NULL, 10) & 0xff);
    }
    return 0;
}

Usage
usage_with_cached_input(const json_t *object, const char *input, const char *cached,
                        const char *output)
{
    guint64 all = field_count(object, input), from_cache = field_count(object, cached);

    return (Usage){ .input = all - MIN(all, from_cache),
                    .cache_read = from_cache,
                    .output = field_count(object, output) };
}
