/* Only `success` is green, though GitHub itself lets neutral and skipped satisfy a requirement. */
#include "github/verdict.h"

#include "base/text.h"

#include <string.h>

#define LONGEST_EXCERPT 6000
#define RUNNING "running"

/* How bad each state is. Several signals together have the state of the worst one. */
static const int severity[] = {
    [CI_VERDICT__STATE__GREEN] = 0,        [CI_VERDICT__STATE__NOT_STARTED] = 1,
    [CI_VERDICT__STATE__INCONCLUSIVE] = 2, [CI_VERDICT__STATE__PENDING] = 3,
    [CI_VERDICT__STATE__RED] = 4,
};

typedef struct {
    CiVerdict__State state;
    const char *name, *word;
    const json_t *source;
} CiSignal;

static gboolean
agree_on(const json_t *one, const json_t *other, const char *key)
{
    return g_str_equal(json_get_text(one, key), json_get_text(other, key));
}

/* An older Enterprise server lists the runs of every commit, whichever is asked for. */
static gboolean
is_superseded(const json_t *workflow_runs, const json_t *run)
{
    for (gsize i = 0; i < json_array_size(workflow_runs); i++) {
        const json_t *other = json_array_get(workflow_runs, i);

        if (json_get_integer(other, "workflow_id") == json_get_integer(run, "workflow_id") &&
            agree_on(other, run, "head_sha") && agree_on(other, run, "event") &&
            json_get_integer(other, "id") > json_get_integer(run, "id"))
            return TRUE;
    }
    return FALSE;
}

/*
 * A pull request's run tests a merge, not this commit. A workflow's newer run replaces its older.
 */
static gboolean
counts(const CiFacts *facts, const json_t *check_run)
{
    json_int_t suite = json_get_integer(json_object_get(check_run, "check_suite"), "id");
    json_t *run;
    gsize i;

    json_array_foreach(facts->workflow_runs, i,
                       run) if (json_get_integer(run, "check_suite_id") == suite &&
                                (g_str_has_prefix(json_get_text(run, "event"), "pull_request") ||
                                 is_superseded(facts->workflow_runs, run))) return FALSE;
    return g_str_equal(json_get_text(check_run, "head_sha"), facts->commit);
}

static CiSignal
signal_of(const json_t *source, const char *name, const char *word, gboolean ended)
{
    static const char *const red[] = { "failure", "timed_out", "error", NULL };
    CiVerdict__State state = !ended                         ? CI_VERDICT__STATE__PENDING
                             : g_str_equal(word, "success") ? CI_VERDICT__STATE__GREEN
                             : g_strv_contains(red, word)   ? CI_VERDICT__STATE__RED
                                                            : CI_VERDICT__STATE__INCONCLUSIVE;
    const char *status = json_get_text(source, "status");
    /* A commit status has no word for waiting its turn. */
    const char *doing = *status == '\0' || g_str_equal(status, "in_progress") ? RUNNING : status;

    return (CiSignal){ state, name, ended ? text_or(word, "without a conclusion") : doing, source };
}

static GArray *
collect_signals(const CiFacts *facts)
{
    GArray *signals = g_array_new(FALSE, FALSE, sizeof(CiSignal));
    json_t *item;
    gsize i;

    json_array_foreach(facts->check_runs, i, item)
    {
        CiSignal signal =
            signal_of(item, json_get_text(item, "name"), json_get_text(item, "conclusion"),
                      g_str_equal(json_get_text(item, "status"), "completed"));

        if (counts(facts, item))
            g_array_append_val(signals, signal);
    }
    json_array_foreach(facts->statuses, i, item)
    {
        const char *reported = json_get_text(item, "state");
        CiSignal signal = signal_of(item, json_get_text(item, "context"), reported,
                                    !g_str_equal(reported, "pending"));

        g_array_append_val(signals, signal);
    }
    return signals;
}

static CiSignal
worst_named(const GArray *signals, const char *name)
{
    CiSignal worst = { CI_VERDICT__STATE__NOT_STARTED, name, "missing", NULL };

    for (guint i = 0; i < signals->len; i++) {
        CiSignal signal = g_array_index(signals, CiSignal, i);

        if (g_str_equal(signal.name, name) &&
            (worst.source == NULL || severity[signal.state] > severity[worst.state]))
            worst = signal;
    }
    return worst;
}

static json_int_t
suite_of(const CiSignal *signal)
{
    return json_get_integer(json_object_get(signal->source, "check_suite"), "id");
}

/* A job is skipped when one that it needs has failed, and is missing until those have ended. */
static CiSignal
explain(const GArray *signals, CiSignal required)
{
    for (guint i = 0; i < signals->len; i++) {
        CiSignal other = g_array_index(signals, CiSignal, i);

        if (other.state == CI_VERDICT__STATE__RED && g_str_equal(required.word, "skipped") &&
            suite_of(&other) == suite_of(&required))
            return other;
        if (other.state == CI_VERDICT__STATE__PENDING &&
            required.state == CI_VERDICT__STATE__NOT_STARTED)
            required.state = CI_VERDICT__STATE__PENDING;
    }
    return required;
}

CiVerdict *
verdict_on(const GithubConfig *config, const CiFacts *facts, const json_t **out_failure)
{

    g_autoptr(GArray) signals = collect_signals(facts);
    g_autoptr(GString) summary = g_string_new(NULL);
    CiVerdict *verdict = pb_new(ci_verdict);
    CiSignal worst = { config->n_required > 0 ? CI_VERDICT__STATE__GREEN
                                              : CI_VERDICT__STATE__NOT_STARTED };

    for (gsize i = 0; i < config->n_required; i++) {
        CiSignal signal = explain(signals, worst_named(signals, config->required[i]));

        g_string_append_printf(summary, "%s%s: %s", i > 0 ? ", " : "", signal.name, signal.word);
        if (signal.state == CI_VERDICT__STATE__RED)
            pb_append(verdict, failed, g_strdup(config->required[i]));
        if (severity[signal.state] > severity[worst.state])
            worst = signal;
    }
    for (guint i = 0; i < signals->len; i++)
        verdict->running |= g_str_equal(g_array_index(signals, CiSignal, i).word, RUNNING);
    verdict->state = worst.state;
    verdict->summary = text_one_line(summary->str, 300);
    *out_failure = worst.state == CI_VERDICT__STATE__RED ? worst.source : NULL;
    return verdict;
}

char *
verdict_excerpt(const char *log)
{
    g_autoptr(GRegex) timestamps =
        g_regex_new("^(?:\\xef\\xbb\\xbf)?\\d{4}-\\d\\d-\\d\\dT[\\d:.]+Z ",
                    G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    const char *last_error = g_strrstr(log, "##[error]");
    gssize length = last_error != NULL ? strchrnul(last_error, '\n') - log : -1;
    g_autofree char *plain = g_regex_replace_literal(timestamps, log, length, 0, "", 0, NULL);

    return text_tail(plain, LONGEST_EXCERPT);
}
