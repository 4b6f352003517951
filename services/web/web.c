#include "web.h"

#include "door.h"
#include "jobs.h"
#include "routes.h"

typedef struct {
    Service *service;
    Door door;
    News *news; /* once the door is open */
} Web;

static gpointer
create(Service *service)
{
    return g_memdup2(&(Web){ service, .door.published = -1 }, sizeof(Web));
}

static void
on_request(gpointer state, Request *request, const char *method, const char *path)
{
    Web *web = state;

    routes_serve(web->service, web->news, request, method, path);
}

static gboolean
hear(gpointer state, const Event *event)
{
    Web *web = state;

    return web->news != NULL && news_hear(web->news, event);
}

static void
step(gpointer state)
{
    Web *web = state;

    if (web->news != NULL) {
        news_step(web->news);
        return;
    }
    door_open(&web->door, on_request, web);
    if (web->door.http != NULL)
        web->news = news_new(web->service, web->door.http);
}

static void
destroy(gpointer state)
{
    Web *web = state;

    g_clear_pointer(&web->news, news_free);
    door_close(&web->door);
    g_free(web);
}

const ServiceClass web_class = {
    .name = "web",
    .has_one_leader = TRUE,
    .jobs = (const JobKind *const[]){ &night_job, &report_job, &diff_job, &standing_job, NULL },
    .create = create,
    .hear = hear,
    .step = step,
    .destroy = destroy,
};
