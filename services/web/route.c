#include "route.h"

#include "base/error.h"

void
route_refuse(const Route *route, HttpStatus status, const char *message)
{
    request_answer(route->request, status, HTTP_TEXT, message);
}

void
route_answer_error(PageRequest *request, const GError *error)
{
    request_answer(request, error_is(error, ERROR_INVALID) ? HTTP_CONFLICT : HTTP_UNAVAILABLE,
                   HTTP_TEXT, error->message);
}

void
route_answer_json(const Route *route, json_t *value)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *line = json_line(value);

    json_decref(value);
    if (txn_check(route->txn, &error))
        request_answer(route->request, HTTP_OK, HTTP_JSON, line);
    else
        route_answer_error(route->request, error);
}

const Task *
route_find_task(const Route *route, const char *id)
{
    g_autoptr(GError) error = NULL;
    const Task *task = txn_get(route->txn, task, id);

    if (!txn_check(route->txn, &error))
        route_answer_error(route->request, error);
    else if (task == NULL)
        route_refuse(route, HTTP_NOT_FOUND, "There is no such task.");
    return task;
}

void
route_start_job(const Route *route, const JobKind *kind, const Task *task, JobDone done,
                gpointer data)
{
    WebRequest request = WEB_REQUEST__INIT;

    request.config = (Config *)service_config(route->service);
    request.task = (Task *)task;
    request.night = (char *)request_argument(route->request, "night");
    request.rows = g_ascii_strtoull(request_argument(route->request, "rows"), NULL, 10);
    request.attempt = (char *)request_argument(route->request, "attempt");
    request.path = (char *)request_argument(route->request, "path");
    jobs_start(service_jobs(route->service), kind, &request, done, NULL, data);
}
