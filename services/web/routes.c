#include "routes.h"

#include "base/error.h"
#include "base/text.h"
#include "jobs.h"
#include "logs/logs.h"
#include "report/report.h"
#include "views.h"

#include <string.h>

#define CSS "text/css; charset=utf-8"
#define SCRIPT "text/javascript; charset=utf-8"
#define LOG_PIECE_SIZE (128 * 1024)

static const char index_html[] = {
#include "assets/index.html.inc"
};
static const char icon_svg[] = {
#include "assets/icon.svg.inc"
};
static const char app_css[] = {
#include "assets/app.css.inc"
};
static const char app_js[] = {
#include "assets/app.js.inc"
};
static const char dom_js[] = {
#include "assets/dom.js.inc"
};
static const char server_js[] = {
#include "assets/server.js.inc"
};
static const char decide_js[] = {
#include "assets/decide.js.inc"
};
static const char overview_js[] = {
#include "assets/overview.js.inc"
};
static const char task_js[] = {
#include "assets/task.js.inc"
};

/* The files of the page, compiled in from assets/. */
typedef struct {
    const char *path, *type, *text;
} Asset;

static const Asset assets[] = {
    { "theme.css", CSS, report_theme_css },
    { "", HTTP_HTML, index_html },
    { "icon.svg", "image/svg+xml", icon_svg },
    { "app.css", CSS, app_css },
    { "app.js", SCRIPT, app_js },
    { "dom.js", SCRIPT, dom_js },
    { "server.js", SCRIPT, server_js },
    { "decide.js", SCRIPT, decide_js },
    { "overview.js", SCRIPT, overview_js },
    { "task.js", SCRIPT, task_js },
};

static const Asset *
assets_find(const char *path)
{
    for (gsize i = 0; i < G_N_ELEMENTS(assets); i++)
        if (g_str_equal(assets[i].path, path))
            return &assets[i];
    return NULL;
}

typedef struct {
    Service *service;
    PageRequest *request;
    Txn *txn;
} RouteContext;

static void
refuse(PageRequest *request, HttpStatus status, const char *message)
{
    request_answer(request, status, HTTP_TEXT, message);
}

static void
answer_error(PageRequest *request, const GError *error)
{
    refuse(request, error_is(error, ERROR_INVALID) ? HTTP_CONFLICT : HTTP_UNAVAILABLE,
           error->message);
}

/* Takes `value`. */
static void
answer_json(const RouteContext *route, json_t *value)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *line = json_line(value);

    json_decref(value);
    if (txn_check(route->txn, &error))
        request_answer(route->request, HTTP_OK, HTTP_JSON, line);
    else
        answer_error(route->request, error);
}

/* If it returns NULL, it has answered. */
static const Task *
find_task(const RouteContext *route, const char *id)
{
    g_autoptr(GError) error = NULL;
    const Task *task = txn_get(route->txn, task, id);

    if (!txn_check(route->txn, &error))
        answer_error(route->request, error);
    else if (task == NULL)
        refuse(route->request, HTTP_NOT_FOUND, "There is no such task.");
    return task;
}

static void
answer_job(PageRequest *request, const char *type, const WebAnswer *answer, const GError *error)
{
    if (answer != NULL)
        request_answer(request, HTTP_OK, type, answer->body);
    else
        answer_error(request, error);
}

static void
on_text(gpointer request, gconstpointer answer, const GError *error)
{
    answer_job(request, HTTP_TEXT, answer, error);
}

static void
on_page(gpointer request, gconstpointer answer, const GError *error)
{
    answer_job(request, HTTP_HTML, answer, error);
}

static void
start_job(const RouteContext *route, const JobKind *kind, const Task *task, JobDone done)
{
    WebRequest request = WEB_REQUEST__INIT;

    request.config = (Config *)service_config(route->service);
    request.task = (Task *)task;
    jobs_start(service_jobs(route->service), kind, &request, done, NULL, route->request);
}

static void
serve_log(const RouteContext *route, const Task *task)
{
    const char *from = request_argument(route->request, "from");
    gint64 offset = text_is_empty(from) ? -LOG_PIECE_SIZE : g_ascii_strtoll(from, NULL, 10);
    g_autofree char *text = logs_read(LOGS_TASK, task->id, &offset, LOG_PIECE_SIZE);

    answer_json(route,
                json_pack("{so sI}", "text", json_text(text), "next", (json_int_t)MAX(offset, 0)));
}

static void
on_reply(gpointer request, const Reply *reply, const GError *error)
{
    if (reply != NULL)
        request_answer(request, HTTP_OK, HTTP_TEXT, reply->message);
    else
        answer_error(request, error);
}

static void
serve_command(const RouteContext *route)
{
    g_autoptr(json_t) body = json_loads(request_body(route->request), 0, NULL);
    pb_autofree Command *command = pb_new(command);

    command->verb = pb_enum_value(command__verb, json_get_text(body, "verb"));
    pb_set(&command->task, json_get_text(body, "task"));
    pb_set(&command->text, json_get_text(body, "text"));
    pb_set(&command->attempt, text_or(json_get_text(body, "attempt"), "none"));
    switch (command->verb) {
    case COMMAND__VERB__ANSWER:
    case COMMAND__VERB__APPROVE:
    case COMMAND__VERB__RETRY:
    case COMMAND__VERB__CANCEL:
        if (find_task(route, command->task) == NULL)
            return;
        break;
    case COMMAND__VERB__PAUSE:
    case COMMAND__VERB__RESUME:
        break;
    default:
        refuse(route->request, HTTP_BAD_REQUEST,
               "Send JSON whose verb is answer, approve, retry, cancel, pause or resume.");
        return;
    }
    if (command->verb == COMMAND__VERB__ANSWER && text_is_empty(command->text))
        refuse(route->request, HTTP_BAD_REQUEST, "The answer is empty.");
    else
        commands_send(service_commands(route->service), command, on_reply, route->request);
}

/* Returns FALSE, without answering, if `path` is not one of a task's pages. */
static gboolean
serve_about_task(const RouteContext *route, const char *path)
{
    if (!g_strv_contains((const char *[]){ "task", "diff", "standing", "log", NULL }, path))
        return FALSE;

    const Task *task = find_task(route, request_argument(route->request, "id"));

    if (task == NULL)
        return TRUE;
    if (g_str_equal(path, "task"))
        answer_json(route, views_task(route->txn, service_config(route->service), task));
    else if (g_str_equal(path, "log"))
        serve_log(route, task);
    else
        start_job(route, g_str_equal(path, "diff") ? &diff_job : &standing_job, task, on_text);
    return TRUE;
}

void
routes_serve(Service *service, PagePush *push, PageRequest *request, const char *method,
             const char *path)
{
    g_autoptr(Txn) txn = txn_begin(service_store(service));
    const RouteContext *route = &(RouteContext){ service, request, txn };
    const Asset *asset = assets_find(path);
    gboolean reads = g_str_equal(method, "GET");

    if (g_str_equal(method, "POST") && g_str_equal(path, "command"))
        serve_command(route);
    else if (reads && asset != NULL)
        request_answer(request, HTTP_OK, asset->type, asset->text);
    else if (reads && g_str_equal(path, "events"))
        push_subscribe(push, request);
    else if (reads && g_str_equal(path, "report"))
        start_job(route, &report_job, NULL, on_page);
    else if (!reads || !serve_about_task(route, path))
        refuse(request, HTTP_NOT_FOUND, "There is no such page.");
}
