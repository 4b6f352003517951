#include "jobs.h"
#include "listener.h"
#include "pages.h"

typedef struct {
    Service *service;
    WebListener listener;
    PagePush *push; /* NULL until the listener is open */
} Web;

static gpointer
create(Service *service)
{
    return g_memdup2(&(Web){ service, .listener.published = -1 }, sizeof(Web));
}

static void
on_request(gpointer state, PageRequest *request, const char *method, const char *path)
{
    Web *web = state;

    pages_serve(web->service, web->push, request, method, path);
}

static gboolean
hear(gpointer state, const Event *event)
{
    Web *web = state;

    return web->push != NULL && push_hear(web->push, event);
}

static void
step(gpointer state)
{
    Web *web = state;

    if (web->push != NULL) {
        push_step(web->push);
        /* Stopping also ends the streams of the old link. The supervisor starts us again. */
        if (listener_is_revoked(&web->listener))
            raise(SIGTERM);
        return;
    }
    listener_open(&web->listener, on_request, web);
    if (web->listener.http != NULL)
        web->push = push_new(web->service, web->listener.http);
}

static void
destroy(gpointer state)
{
    Web *web = state;

    g_clear_pointer(&web->push, push_free);
    listener_close(&web->listener);
    g_free(web);
}

static const ServiceClass web_class = {
    .name = "web",
    .has_one_leader = TRUE,
    .jobs = (const JobKind *const[]){ &night_job, &report_job, &diff_job, &history_job, &tips_job,
                                      &revert_job, NULL },
    .create = create,
    .hear = hear,
    .step = step,
    .destroy = destroy,
};

int
main(int argc, char **argv)
{
    return service_main(&web_class, argc, argv);
}
