#include "jobs.h"

#include "base/error.h"
#include "base/list.h"
#include "base/text.h"
#include "diff_view.h"
#include "git/command.h"
#include "git/patches.h"
#include "git/source.h"
#include "night_view.h"
#include "receipt/history.h"
#include "receipt/revert.h"
#include "store/nights.h"
#include "store/tasks.h"

/* Takes `value`. */
static WebAnswer *
answer_with(json_t *value)
{
    WebAnswer *answer = pb_new(web_answer);

    answer->body = json_line(value);
    json_decref(value);
    return answer;
}

static gpointer
run_night(gconstpointer data, GError **error)
{
    const WebRequest *request = data;
    g_autoptr(Store) store = store_new();
    g_autoptr(Txn) txn = txn_begin(store);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    const GPtrArray *marks = txn_all(txn, seen);
    g_autoptr(GPtrArray) nights = nights_eventful(txn, store, error);
    pb_autofree Report *report =
        nights != NULL
            ? report_gather(store, request->config, (ReportRange){ request->night }, error)
            : NULL;

    if (report == NULL)
        return NULL;
    FOR_EACH (Seen, mark, marks)
        g_hash_table_add(seen, mark->task);
    return answer_with(night_view(report, nights, seen, MAX(request->rows, JOBS_FIRST_ROWS)));
}

static gpointer
run_report(gconstpointer data, GError **error)
{
    const WebRequest *request = data;
    g_autoptr(Store) store = store_new();
    pb_autofree Report *report =
        report_gather(store, request->config, (ReportRange){ request->night }, error);

    if (report == NULL)
        return NULL;

    WebAnswer *answer = pb_new(web_answer);

    answer->body = report_html(report, "./");
    return answer;
}

static gpointer
run_diff(gconstpointer data, GError **error)
{
    const WebRequest *request = data;
    const Attempt *latest = request->task->attempt;
    const char *commit = text_or(request->attempt, latest != NULL ? latest->commit : NULL);

    if (commit == NULL)
        return answer_with(json_array());

    g_autoptr(Mirror) mirror = mirror_open(request->task->brief->repo, error);

    if (mirror == NULL)
        return NULL;

    g_autofree char *parent = mirror_parent(mirror, commit, 0);
    const char *onto =
        latest != NULL && g_str_equal(latest->commit, commit) ? latest->onto : parent;

    if (text_is_empty(parent) && onto == parent) {
        fail(error, ERROR_INVALID, "that attempt is no longer kept");
        return NULL;
    }

    g_autoptr(GPtrArray) files = mirror_patches(mirror, onto, commit, error);

    return files != NULL ? answer_with(diff_view(files, request->task, commit, request->path))
                         : NULL;
}

/* What git says against the store's word that it has landed; empty if nothing. */
static const char *
standing_of(const Config *config, const Task *task, GError **error)
{
    const RepoConfig *repo = config_repo(config, task->brief->repo);

    if (task->state != TASK__STATE__LANDED)
        return "";
    if (repo == NULL)
        return "its repository is no longer in the config";

    g_autoptr(History) history = history_of_target(repo, error);

    if (history == NULL)
        return NULL;

    HistoryStanding standing = history_standing(history, task->id, task->commit, NULL);

    return standing == STANDING_LANDED ? "" : history_standing_words(standing);
}

static json_t *
attempts_of(const Task *task)
{
    g_autoptr(Mirror) mirror = mirror_open(task->brief->repo, NULL);
    g_autofree char *prefix = mirror_task_refs(MIRROR_ATTEMPTS, task->id);
    g_autoptr(GPtrArray) refs = mirror != NULL ? mirror_refs(mirror, prefix, NULL) : NULL;
    json_t *attempts = json_array();

    for (guint i = 0; refs != NULL && i < refs->len; i++) {
        const MirrorRef *ref = refs->pdata[i];

        json_array_append_new(attempts, json_pack("{ss sI}", "commit", ref->commit, "at",
                                                  (json_int_t)ref->committed_at));
    }
    return attempts;
}

static gpointer
run_history(gconstpointer data, GError **error)
{
    const WebRequest *request = data;
    const char *standing = standing_of(request->config, request->task, error);

    return standing != NULL ? answer_with(json_pack("{ss so}", "standing", standing, "attempts",
                                                    attempts_of(request->task)))
                            : NULL;
}

/* Empty or NULL if it cannot be read. */
static char *
tip_of(const RepoConfig *repo)
{
    g_autofree char *branch = g_strconcat("refs/heads/", repo->target, NULL);

    if (!source_is_remote(repo))
        return gitcmd_ask(repo->path, ARGV("rev-parse", "-q", "--verify", branch), NULL);

    g_autoptr(Upstream) upstream = source_upstream(repo, NULL);

    return upstream != NULL
               ? gitcmd_ask(upstream->folder,
                            ARGV("rev-parse", "-q", "--verify", upstream->tracking), NULL)
               : NULL;
}

static gpointer
run_tips(gconstpointer data, GError **error G_GNUC_UNUSED)
{
    const Config *config = ((const WebRequest *)data)->config;
    json_t *tips = json_object();

    for (gsize i = 0; i < config->n_repos; i++) {
        g_autofree char *tip = tip_of(config->repos[i]);

        json_object_set_new(tips, config->repos[i]->name, json_text(tip));
    }
    return answer_with(tips);
}

static gpointer
run_revert(gconstpointer data, GError **error)
{
    const WebRequest *request = data;
    g_autoptr(Store) store = store_new();
    g_autoptr(Txn) txn = txn_begin(store);
    pb_autofree WebAnswer *answer = pb_new(web_answer);

    answer->brief = revert_brief(request->config, request->task->id, tasks_lookup, txn, error);
    return answer->brief != NULL && txn_check(txn, error) ? g_steal_pointer(&answer) : NULL;
}

#define WEB_JOB(name)                                                                              \
    {                                                                                              \
#name, PB_TYPE(web_request), PB_TYPE(web_answer), .run = run_##name                        \
    }

const JobKind night_job = WEB_JOB(night);
const JobKind report_job = WEB_JOB(report);
const JobKind diff_job = WEB_JOB(diff);
const JobKind history_job = WEB_JOB(history);
const JobKind tips_job = WEB_JOB(tips);
const JobKind revert_job = WEB_JOB(revert);
