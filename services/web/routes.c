#include "routes.h"

#include "assets.h"
#include "base/error.h"
#include "base/text.h"
#include "jobs.h"
#include "logs/logs.h"
#include "views.h"

#include <string.h>

#define LOG_PIECE_SIZE (128 * 1024)

typedef struct {
    Service *service;
    Request *request;
    Txn *txn;
} Call;

static void
refuse(Request *request, HttpStatus status, const char *message)
{
    request_answer(request, status, HTTP_TEXT, message);
}

static void
answer_error(Request *request, const GError *error)
{
    refuse(request, error_is(error, ERROR_INVALID) ? HTTP_CONFLICT : HTTP_UNAVAILABLE,
           error->message);
}

/* Takes `value`. */
static void
answer_json(const Call *call, json_t *value)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *line = json_line(value);

    json_decref(value);
    if (txn_check(call->txn, &error))
        request_answer(call->request, HTTP_OK, HTTP_JSON, line);
    else
        answer_error(call->request, error);
}

/* If it returns NULL, it has answered. */
static const Task *
find_task(const Call *call, const char *id)
{
    g_autoptr(GError) error = NULL;
    const Task *task = txn_get(call->txn, task, id);

    if (!txn_check(call->txn, &error))
        answer_error(call->request, error);
    else if (task == NULL)
        refuse(call->request, HTTP_NOT_FOUND, "There is no such task.");
    return task;
}

static void
answer_job(Request *request, const char *type, const WebAnswer *answer, const GError *error)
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
start_job(const Call *call, const JobKind *kind, const Task *task, JobDone done)
{
    WebRequest request = WEB_REQUEST__INIT;

    request.config = (Config *)service_config(call->service);
    request.task = (Task *)task;
    jobs_start(service_jobs(call->service), kind, &request, done, NULL, call->request);
}

static void
serve_task(const Call *call, const Task *task)
{
    answer_json(call, views_task(call->txn, service_config(call->service), task));
}

static void
serve_diff(const Call *call, const Task *task)
{
    start_job(call, &diff_job, task, on_text);
}

static void
serve_standing(const Call *call, const Task *task)
{
    start_job(call, &standing_job, task, on_text);
}

static void
serve_log(const Call *call, const Task *task)
{
    const char *from = request_argument(call->request, "from");
    gint64 offset = text_is_empty(from) ? -LOG_PIECE_SIZE : g_ascii_strtoll(from, NULL, 10);
    g_autofree char *text = logs_read(LOGS_TASK, task->id, &offset, LOG_PIECE_SIZE);

    answer_json(call,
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

/* If it returns FALSE, it has answered. */
static gboolean
check_decision(const Call *call, const Command *command)
{
    if (find_task(call, command->task) == NULL)
        return FALSE;
    if (command->verb != COMMAND__VERB__ANSWER || !text_is_empty(command->text))
        return TRUE;
    refuse(call->request, HTTP_BAD_REQUEST, "The answer is empty.");
    return FALSE;
}

static void
serve_command(const Call *call)
{
    g_autoptr(json_t) body = json_loads(request_body(call->request), 0, NULL);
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
        if (!check_decision(call, command))
            return;
        break;
    case COMMAND__VERB__PAUSE:
    case COMMAND__VERB__RESUME:
        break;
    default:
        refuse(call->request, HTTP_BAD_REQUEST,
               "Send JSON whose verb is answer, approve, retry, cancel, pause or resume.");
        return;
    }
    commands_send(service_commands(call->service), command, on_reply, call->request);
}

static gboolean
serve_about_task(const Call *call, const char *path)
{
    static const struct {
        const char *path;
        void (*serve)(const Call *call, const Task *task);
    } routes[] = {
        { "task", serve_task },
        { "diff", serve_diff },
        { "standing", serve_standing },
        { "log", serve_log },
    };

    for (gsize i = 0; i < G_N_ELEMENTS(routes); i++) {
        if (g_str_equal(path, routes[i].path)) {
            const Task *task = find_task(call, request_argument(call->request, "id"));

            if (task != NULL)
                routes[i].serve(call, task);
            return TRUE;
        }
    }
    return FALSE;
}

void
routes_serve(Service *service, News *news, Request *request, const char *method, const char *path)
{
    g_autoptr(Txn) txn = txn_begin(service_store(service));
    const Call *call = &(Call){ service, request, txn };
    const Asset *asset = assets_find(path);
    gboolean reads = g_str_equal(method, "GET");

    if (g_str_equal(method, "POST") && g_str_equal(path, "command"))
        serve_command(call);
    else if (reads && asset != NULL)
        request_answer(request, HTTP_OK, asset->type, asset->text);
    else if (reads && g_str_equal(path, "events"))
        news_subscribe(news, request);
    else if (reads && g_str_equal(path, "report"))
        start_job(call, &report_job, NULL, on_page);
    else if (!reads || !serve_about_task(call, path))
        refuse(request, HTTP_NOT_FOUND, "There is no such page.");
}
