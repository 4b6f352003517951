#include "jobs.h"

#include "base/json.h"
#include "base/text.h"
#include "git/mirror.h"
#include "receipt/history.h"
#include "receipt/patch.h"
#include "report/outline.h"
#include "task/grade.h"

#include <string.h>

#define ROWS_SHOWN 10
#define LARGEST_PATCH (1024 * 1024)

static WebAnswer *
answer_with(const char *body)
{
    WebAnswer *answer = pb_new(web_answer);

    pb_set(&answer->body, body);
    return answer;
}

static Report *
gather(const WebRequest *request, GError **error)
{
    g_autoptr(Store) store = store_new();

    return report_gather(store, request->config, REPORT_LAST_NIGHT, error);
}

static int
compare_doubt(gconstpointer a, gconstpointer b)
{
    const Report__Row *one = *(Report__Row *const *)a, *other = *(Report__Row *const *)b;

    return grade_rank(one->proof, one->n_cautions) - grade_rank(other->proof, other->n_cautions);
}

/* The first few rows: the least known, and of those the latest. */
static json_t *
listing(Report__Row *const *rows, gsize count)
{
    g_autoptr(GPtrArray) shown = g_ptr_array_new();

    for (gsize i = count; i-- > 0;)
        g_ptr_array_add(shown, rows[i]);
    g_ptr_array_sort(shown, compare_doubt);
    g_ptr_array_set_size(shown, (int)MIN(count, ROWS_SHOWN));
    return json_pack("{so sI}", "rows", json_from_messages(shown), "count", (json_int_t)count);
}

static json_t *
night_in_short(const Report *report)
{
    g_autoptr(ReportOutline) outline = outline_of(report);
    json_t *shares = json_array(), *spend = json_array();

    for (guint i = 0; i < outline->shares->len; i++) {
        const OutcomeShare *share = &g_array_index(outline->shares, OutcomeShare, i);

        json_array_append_new(shares, json_pack("{ss ss sI}", "key", share->key, "words",
                                                share->words, "count", (json_int_t)share->count));
    }
    for (gsize i = 0; i < report->n_spend; i++)
        json_array_append_new(spend, json_from_message(report->spend[i]));
    return json_pack("{ss ss so so so so so so so}", "headline", outline->headline, "period",
                     outline->period, "shares", shares, "spend", spend, "landed",
                     listing(report->landed, report->n_landed), "delivered",
                     listing(report->delivered, report->n_delivered), "no_change",
                     listing(report->no_change, report->n_no_change), "undone",
                     listing(report->undone, report->n_undone), "unbacked",
                     listing(report->unbacked, report->n_unbacked));
}

static gpointer
run_night(gconstpointer request, GError **error)
{
    pb_autofree Report *report = gather(request, error);

    if (report == NULL)
        return NULL;

    g_autoptr(json_t) night = night_in_short(report);
    g_autofree char *line = json_line(night);

    return answer_with(line);
}

static gpointer
run_report(gconstpointer request, GError **error)
{
    pb_autofree Report *report = gather(request, error);
    g_autofree char *page = report != NULL ? report_html(report) : NULL;

    return page != NULL ? answer_with(page) : NULL;
}

static gpointer
run_diff(gconstpointer data, GError **error)
{
    const Task *task = ((const WebRequest *)data)->task;

    if (task->attempt == NULL)
        return answer_with("");

    g_autofree char *mirror = mirror_path(task->brief->repo);
    g_autoptr(GBytes) patch = patch_of_attempt(mirror, task->attempt, PATCH_TO_READ, error);

    if (patch == NULL)
        return NULL;

    gsize size;
    const char *bytes = g_bytes_get_data(patch, &size);
    g_autofree char *shown = g_utf8_make_valid(text_or(bytes, ""), MIN(size, LARGEST_PATCH));
    WebAnswer *answer = answer_with(shown);

    if (size > LARGEST_PATCH)
        pb_setf(&answer->body, "%s\n[cut after 1 MiB; `nightshift diff` prints it all]\n", shown);
    return answer;
}

/* Empty if there is nothing to correct. */
static gpointer
run_standing(gconstpointer data, GError **error)
{
    const WebRequest *request = data;
    const Task *task = request->task;
    const RepoConfig *repo = config_repo(request->config, task->brief->repo);

    if (task->state != TASK__STATE__LANDED)
        return answer_with("");
    if (repo == NULL)
        return answer_with("its repository is no longer in the config");

    g_autoptr(History) history = history_of_target(repo, error);

    if (history == NULL)
        return NULL;

    HistoryStanding standing = history_standing(history, task->id, task->commit, NULL);

    return answer_with(standing == STANDING_LANDED ? "" : history_standing_words(standing));
}

const JobKind night_job = { "night", PB_TYPE(web_request), PB_TYPE(web_answer), .run = run_night };
const JobKind report_job = { "report", PB_TYPE(web_request), PB_TYPE(web_answer),
                             .run = run_report };
const JobKind diff_job = { "diff", PB_TYPE(web_request), PB_TYPE(web_answer), .run = run_diff };
const JobKind standing_job = { "standing", PB_TYPE(web_request), PB_TYPE(web_answer),
                               .run = run_standing };
