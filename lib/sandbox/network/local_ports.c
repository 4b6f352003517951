#include "sandbox/network/local_ports.h"

#include "base/text.h"
#include "gateway/policy.h"

#include <string.h>
#include <unistd.h>

/* Of AttemptFails, in the line of values that follows the line of names. */
#define FAILED_CONNECTIONS_COLUMN 7

/* A listener (state 0A) on any address, on 127.0.0.1 or on ::1, in either byte order. */
#define LISTENER ": 0*(?:FFFF0*)?(?:0|1|1000000|100007F|7F000001):([0-9A-F]{4}) \\S+ 0A "

gboolean
local_ports_any_was_closed(Fd counters)
{
    char text[8192] = "";
    const char *values = counters >= 0 && read(counters, text, sizeof text - 1) > 0
                             ? g_strrstr(text, "\nTcp: ")
                             : NULL;
    g_auto(GStrv) columns = g_strsplit(text_or(values, ""), " ", FAILED_CONNECTIONS_COLUMN + 2);

    return g_strv_length(columns) > FAILED_CONNECTIONS_COLUMN &&
           !g_str_equal(columns[FAILED_CONNECTIONS_COLUMN], "0");
}

GPtrArray *
local_ports_in_use(void)
{
    GPtrArray *rules = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *four = files_read("/proc/net/tcp"), *six = files_read("/proc/net/tcp6");
    g_autofree char *sockets = g_strconcat(text_or(four, ""), six, NULL);
    g_autoptr(GRegex) listener = g_regex_new(LISTENER, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(listener, sockets, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *port = g_match_info_fetch(match, 1);

        g_ptr_array_add(rules, policy_rule("localhost", (int)g_ascii_strtoll(port, NULL, 16)));
    }
    return rules;
}
