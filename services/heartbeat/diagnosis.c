#include "diagnosis.h"

#include "base/json.h"
#include "base/text.h"

#define LONGEST_EVIDENCE 6000
#define LONGEST_TEST_NAME 100
#define MOST_TESTS 10

static const char *const alert_causes[] = { "dead_server", "hung_process", "disk_full",
                                            "overload",    "bad_config",   "agent_looping",
                                            "harness_bug", "unknown",      NULL };
static const char *const steps[] = { "wait", "rerun", "restart", "escalate", NULL };
static const char *const test_causes[] = { "change",  "outdated_test", "flaky", "environment",
                                           "timeout", "unknown",       NULL };

static json_t *
list_of(const char *const *words)
{
    json_t *list = json_array();

    for (; *words != NULL; words++)
        json_array_append_new(list, json_string(*words));
    return list;
}

char *
diagnosis_ask_about_alert(const Alert *alert)
{
    g_autoptr(json_t) input = json_pack("{so so so}", "alert", json_from_message(alert), "causes",
                                        list_of(alert_causes), "steps", list_of(steps));

    return json_line(input);
}

char *
diagnosis_ask_about_red(const Task *task)
{
    g_autofree char *evidence = text_tail(task->failure->evidence, LONGEST_EVIDENCE);
    g_autoptr(json_t) input = json_pack("{so so s{so so} so}", "task", json_text(task->id), "title",
                                        json_text(task->brief->title), "failure", "summary",
                                        json_text(task->failure->summary), "evidence",
                                        json_text(evidence), "causes", list_of(test_causes));

    return json_line(input);
}

char *
diagnosis_on_alert(const char *answer)
{
    g_autoptr(json_t) root = json_loads(answer, 0, NULL);
    const char *cause = json_get_text(root, "cause"), *step = json_get_text(root, "next");

    if (!g_strv_contains(alert_causes, cause) || !g_strv_contains(steps, step))
        return NULL;
    return g_strdup_printf("likely cause: %s; next step: %s", cause, step);
}

char *
diagnosis_on_red(const char *answer)
{
    g_autoptr(json_t) root = json_loads(answer, 0, NULL);
    const json_t *tests = json_object_get(root, "tests");
    g_autoptr(GString) line = g_string_new(NULL);

    for (gsize i = 0; i < MIN(json_array_size(tests), MOST_TESTS); i++) {
        const json_t *test = json_array_get(tests, i);
        g_autofree char *name = text_one_line(json_get_text(test, "test"), LONGEST_TEST_NAME);

        if (*name != '\0' && g_strv_contains(test_causes, json_get_text(test, "cause")))
            g_string_append_printf(line, "%s%s: %s", line->len > 0 ? "; " : "likely causes: ", name,
                                   json_get_text(test, "cause"));
    }
    return line->len > 0 ? g_strdup(line->str) : NULL;
}
