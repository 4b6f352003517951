/* nightshift-gate: tests, attributes and lands, with one keeper for each repository. */
#include "check_job.h"
#include "keeper.h"

typedef struct {
    Service *service;
    GHashTable *keepers; /* by repository name */
} Gate;

static gpointer
create(Service *service)
{
    Gate *gate = g_new0(Gate, 1);

    gate->service = service;
    gate->keepers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, keeper_free);
    return gate;
}

static void
note_new_task(gpointer name G_GNUC_UNUSED, gpointer keeper, gpointer data G_GNUC_UNUSED)
{
    ((Keeper *)keeper)->fix_tasks_due = TRUE;
}

static gboolean
hear(gpointer state, const Event *event)
{
    const Transition *step = event->transition;

    if (step == NULL)
        return !event_is(event, EVENT_ANY_RUN | EVENT_ANY_GATE);
    if (step->input == INPUT__KIND__ADD || step->input == INPUT__KIND__CANCEL) {
        g_hash_table_foreach(((Gate *)state)->keepers, note_new_task, NULL);
        return TRUE;
    }
    return step->from == TASK__STATE__GATING || step->to == TASK__STATE__GATING ||
           step->input == INPUT__KIND__RETRY || step->input == INPUT__KIND__ANSWER;
}

static gboolean
is_unconfigured(gpointer name, gpointer keeper G_GNUC_UNUSED, gpointer config)
{
    return config_repo(config, name) == NULL;
}

static void
step(gpointer state)
{
    Gate *gate = state;
    const Config *config = service_config(gate->service);

    g_hash_table_foreach_remove(gate->keepers, is_unconfigured, (gpointer)config);
    for (gsize i = 0; i < config->n_repos; i++) {
        const char *name = config->repos[i]->name;

        if (!g_hash_table_contains(gate->keepers, name))
            g_hash_table_insert(gate->keepers, g_strdup(name), keeper_new(gate->service, name));
        keeper_step(g_hash_table_lookup(gate->keepers, name));
    }
}

static void
destroy(gpointer state)
{
    g_hash_table_unref(((Gate *)state)->keepers);
    g_free(state);
}

int
main(int argc, char **argv)
{
    static const JobKind *const jobs[] = { &check_job, TARGET_JOBS, NULL };
    static const ServiceClass class = { .name = "gate",
                                        .jobs = jobs,
                                        .create = create,
                                        .hear = hear,
                                        .step = step,
                                        .destroy = destroy };

    return service_main(&class, argc, argv);
}
