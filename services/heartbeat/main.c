/* The heartbeat: raises alerts for stalls and idle capacity, and sends the notifications. */
#include "outage.h"
#include "pass.h"
#include "refill.h"
#include "triage.h"

typedef struct {
    Service *service;
    Notifier *notifier;
    Outages *outages;
    Passes *passes;
    Triager *triager;
    Refill refill;
} Heartbeat;

static gpointer
create(Service *service)
{
    Notifier *notifier = notifier_new(service);
    Heartbeat heartbeat = {
        .service = service,
        .notifier = notifier,
        .outages = outages_new(service, notifier),
        .passes = passes_new(service),
        .triager = triager_new(service),
        .refill = { service, .has_reserve = TRUE, .has_news = TRUE },
    };

    return g_memdup2(&heartbeat, sizeof heartbeat);
}

static gboolean
hear(gpointer state, const Event *event)
{
    Heartbeat *heartbeat = state;

    return notifier_hear(heartbeat->notifier, event) | outages_hear(heartbeat->outages, event) |
           passes_hear(heartbeat->passes, event) | triager_hear(heartbeat->triager, event) |
           refill_hear(&heartbeat->refill, event);
}

static void
step(gpointer state)
{
    Heartbeat *heartbeat = state;

    outages_step(heartbeat->outages);
    if (service_beats_missed(heartbeat->service) == 0) {
        refill_step(&heartbeat->refill);
        passes_step(heartbeat->passes);
        triager_step(heartbeat->triager);
    }
    notifier_step(heartbeat->notifier);
}

static void
destroy(gpointer state)
{
    Heartbeat *heartbeat = state;

    triager_free(heartbeat->triager);
    passes_free(heartbeat->passes);
    g_free(heartbeat->outages);
    notifier_free(heartbeat->notifier);
    g_free(heartbeat);
}

int
main(int argc, char **argv)
{
    static const ServiceClass class = {
        .name = "heartbeat",
        .has_one_leader = TRUE,
        .create = create,
        .hear = hear,
        .step = step,
        .destroy = destroy,
    };

    return service_main(&class, argc, argv);
}
