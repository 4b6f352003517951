/* The board: applies commands, releases dependencies, settles setbacks and ends the night. */
#include "command_handler.h"
#include "decider.h"
#include "dependencies.h"
#include "logs/logs.h"
#include "night.h"

#define TIDY_EVERY_TICKS 600

typedef struct {
    Service *service;
    Decider *decider;
    Dependencies *dependencies;
    NightStatus progress;
    guint64 tidied_at;
} Board;

static void
on_log_chunk(gpointer service, gconstpointer chunk)
{
    if (service_leads(service))
        logs_receive(chunk);
}

static gpointer
create(Service *service)
{
    Board *board = g_new0(Board, 1);

    board->service = board->progress.service = service;
    board->decider = decider_new(service);
    board->dependencies = dependencies_new(service);
    board->progress.heard = board->progress.last_task_event = service_first_sequence(service);
    command_handler_start(service);
    bus_subscribe(service_bus(service), PB_TYPE(log_chunk), on_log_chunk, service);
    return board;
}

static gboolean
hear(gpointer state, const Event *event)
{
    Board *board = state;

    board->progress.heard = event->sequence;
    if (event->transition != NULL) {
        board->progress.last_task_event = event->sequence;
        dependencies_hear(board->dependencies, event);
    }
    decider_hear(board->decider, event);
    return TRUE;
}

static void
step(gpointer state)
{
    Board *board = state;
    guint64 ticks = service_ticks(board->service);
    const gboolean is_current = dependencies_step(board->dependencies);

    decider_step(board->decider);
    if (is_current)
        night_step(&board->progress);
    if (board->tidied_at == 0 || ticks - board->tidied_at >= TIDY_EVERY_TICKS) {
        board->tidied_at = ticks;
        command_handler_expire_replies(board->service);
    }
}

static void
destroy(gpointer state)
{
    decider_free(((Board *)state)->decider);
    dependencies_free(((Board *)state)->dependencies);
    g_free(state);
}

int
main(int argc, char **argv)
{
    static const ServiceClass class = {
        .name = "board",
        .has_one_leader = TRUE,
        .create = create,
        .hear = hear,
        .step = step,
        .destroy = destroy,
    };

    return service_main(&class, argc, argv);
}
