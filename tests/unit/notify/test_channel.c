#include "base/error.h"
#include "base/pb.h"
#include "notify/channel.h"
#include "notify/settings.h"

#include <string.h>

static Errand *
errand_for(const NotifyConfig *channel, const char *text, GError **error)
{
    Notification notification = NOTIFICATION__INIT;

    notification.subject = notification.message = (char *)text;
    return channel_errand(channel, &notification, error);
}

static void
test_text_stays_text(void)
{
    NotifyConfig slack = NOTIFY_CONFIG__INIT, ntfy = NOTIFY_CONFIG__INIT;

    slack.slack = ntfy.ntfy = "https://example.com/hook";

    pb_autofree Errand *to_slack = errand_for(&slack, "<!channel> & co", NULL);
    pb_autofree Errand *to_ntfy = errand_for(&ntfy, "a\r\nActions: view", NULL);

    g_assert_nonnull(strstr(to_slack->input, "&lt;!channel&gt; &amp; co"));
    g_assert_null(strchr(to_slack->input, '<'));
    g_assert_cmpstr(to_ntfy->headers[0], ==, "Title: Nightshift: a Actions: view ()");
}

static void
test_variables_are_read_when_sending(void)
{
    NotifyConfig channel = NOTIFY_CONFIG__INIT;
    g_autoptr(GError) error = NULL;

    channel.webhook = "$HOOK";
    channel.token = "${HOOK_TOKEN}";
    g_setenv("HOOK", "https://example.com/hook\n", TRUE);
    g_unsetenv("HOOK_TOKEN");
    g_assert_null(errand_for(&channel, "", &error));
    g_assert_cmpstr(error->message, ==, "the variable HOOK_TOKEN is not set");
    g_setenv("HOOK_TOKEN", "abc", TRUE);

    pb_autofree Errand *errand = errand_for(&channel, "", NULL);

    g_assert_cmpstr(errand->url, ==, "https://example.com/hook");
    g_assert_cmpstr(errand->headers[0], ==, "Authorization: Bearer abc");
}

static void
test_bad_channels_are_refused(void)
{
    static const struct {
        char *command, *webhook, *slack, *token;
    } cases[] = {
        { NULL },
        { .command = "" },
        { .command = "x", .webhook = "https://example.com" },
        { .webhook = "hooks.example.com/SECRET" },
        { .webhook = "file:///SECRET" },
        { .slack = "https://example.com", .token = "SECRET" },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        NotifyConfig channel = NOTIFY_CONFIG__INIT;
        g_autoptr(GError) error = NULL;

        channel.command = cases[i].command;
        channel.webhook = cases[i].webhook;
        channel.slack = cases[i].slack;
        channel.token = cases[i].token;
        g_assert_false(settings_finish_channel(&channel, "/", &error));
        g_assert_error(error, NIGHTSHIFT_ERROR, ERROR_INVALID);
        g_assert_null(strstr(error->message, "SECRET"));
    }
}

int
main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/channel/text-stays-text", test_text_stays_text);
    g_test_add_func("/channel/variables-are-read-late", test_variables_are_read_when_sending);
    g_test_add_func("/channel/bad-ones-are-refused", test_bad_channels_are_refused);
    return g_test_run();
}
