#include "pages.h"

#include "actions.h"
#include "assets.h"
#include "base/text.h"
#include "logs/logs.h"
#include "task_view.h"

#define LOG_PIECE_SIZE (128 * 1024)

static void
answer_job(PageRequest *request, const char *type, const WebAnswer *answer, const GError *error)
{
    if (answer != NULL)
        request_answer(request, HTTP_OK, type, answer->body);
    else
        route_answer_error(request, error);
}

static void
on_json(gpointer request, gconstpointer answer, const GError *error)
{
    answer_job(request, HTTP_JSON, answer, error);
}

static void
on_html(gpointer request, gconstpointer answer, const GError *error)
{
    answer_job(request, HTTP_HTML, answer, error);
}

static void
serve_events(const Route *route, const Task *none G_GNUC_UNUSED)
{
    push_subscribe(route->push, route->request);
}

static void
serve_night(const Route *route, const Task *none)
{
    route_start_job(route, &night_job, none, on_json, route->request);
}

static void
serve_report(const Route *route, const Task *none)
{
    route_start_job(route, &report_job, none, on_html, route->request);
}

static void
serve_diff(const Route *route, const Task *task)
{
    route_start_job(route, &diff_job, task, on_json, route->request);
}

static void
serve_history(const Route *route, const Task *task)
{
    route_start_job(route, &history_job, task, on_json, route->request);
}

/* An open page asks every few seconds, so a view that it has already is answered with null. */
static void
serve_task(const Route *route, const Task *task)
{
    g_autoptr(json_t) view = task_view(route->txn, service_config(route->service), task);
    g_autofree char *line = json_line(view);
    g_autofree char *version = g_compute_checksum_for_string(G_CHECKSUM_SHA1, line, -1);
    const gboolean is_known = g_str_equal(version, request_argument(route->request, "known"));

    json_object_set_new(view, "version", json_string(version));
    route_answer_json(route, is_known ? json_null() : g_steal_pointer(&view));
}

/* A page that has fallen more than a piece behind skips to the end, and is told so by `cut`. */
static void
serve_log(const Route *route, const Task *task)
{
    gint64 offset = g_ascii_strtoll(request_argument(route->request, "from"), NULL, 10);
    const gboolean is_behind = logs_size(LOGS_TASK, task->id) - LOG_PIECE_SIZE > offset;

    offset = is_behind ? -LOG_PIECE_SIZE : offset;

    g_autofree char *text = logs_read(LOGS_TASK, task->id, &offset, LOG_PIECE_SIZE);

    route_answer_json(route, json_pack("{so sI sb}", "text", json_text(text), "next",
                                       (json_int_t)MAX(offset, 0), "cut", is_behind));
}

static void
serve_page(const Route *route, const char *path)
{
    static const struct {
        const char *path;
        void (*serve)(const Route *route, const Task *task);
        gboolean is_of_task;
    } pages[] = {
        { "events", serve_events },   { "night", serve_night },
        { "report", serve_report },   { "task", serve_task, TRUE },
        { "diff", serve_diff, TRUE }, { "history", serve_history, TRUE },
        { "log", serve_log, TRUE },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(pages); i++) {
        if (!g_str_equal(pages[i].path, path))
            continue;

        const Task *task = pages[i].is_of_task
                               ? route_find_task(route, request_argument(route->request, "id"))
                               : NULL;

        if (task != NULL || !pages[i].is_of_task)
            pages[i].serve(route, task);
        return;
    }
    route_refuse(route, HTTP_NOT_FOUND, "There is no such page.");
}

void
pages_serve(Service *service, PagePush *push, PageRequest *request, const char *method,
            const char *path)
{
    g_autoptr(Txn) txn = txn_begin(service_store(service));
    const Route *route = &(Route){ service, push, request, txn };
    const Asset *asset = assets_find(path);

    if (g_str_equal(method, "POST") && g_str_equal(path, "command"))
        actions_serve(route);
    else if (!g_str_equal(method, "GET"))
        route_refuse(route, HTTP_NOT_FOUND, "There is no such page.");
    else if (asset != NULL)
        request_answer(request, HTTP_OK, asset->type, asset->text);
    else
        serve_page(route, path);
}
