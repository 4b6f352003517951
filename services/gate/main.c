/* nightshift-gate: tests, attributes and lands, with one RepoGate for each repository. */
#include "journal.h"
#include "proof/job.h"
#include "repo_gate.h"
#include "runs/check_job.h"
#include "runs/settings_job.h"

typedef struct {
    Service *service;
    GHashTable *gates; /* by repository name */
} GateService;

static gpointer
create(Service *service)
{
    GateService *self = g_new0(GateService, 1);

    self->service = service;
    self->gates = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, repo_gate_free);
    return self;
}

static void
note_new_task(gpointer name G_GNUC_UNUSED, gpointer gate, gpointer data G_GNUC_UNUSED)
{
    journal_note_tasks_changed(gate);
}

static gboolean
hear(gpointer state, const Event *event)
{
    const Transition *step = event->transition;

    if (step == NULL)
        return !event_is(event, EVENT_ANY_RUN | EVENT_ANY_GATE);
    if (step->input == INPUT__KIND__ADD || step->input == INPUT__KIND__CANCEL) {
        g_hash_table_foreach(((GateService *)state)->gates, note_new_task, NULL);
        return TRUE;
    }
    return step->from == TASK__STATE__GATING || step->to == TASK__STATE__GATING ||
           step->input == INPUT__KIND__RETRY || step->input == INPUT__KIND__ANSWER;
}

static gboolean
is_unconfigured(gpointer name, gpointer gate G_GNUC_UNUSED, gpointer config)
{
    return config_repo(config, name) == NULL;
}

static void
step(gpointer state)
{
    GateService *self = state;
    const Config *config = service_config(self->service);

    g_hash_table_foreach_remove(self->gates, is_unconfigured, (gpointer)config);
    for (gsize i = 0; i < config->n_repos; i++) {
        const char *name = config->repos[i]->name;

        if (!g_hash_table_contains(self->gates, name))
            g_hash_table_insert(self->gates, g_strdup(name), repo_gate_new(self->service, name));
        repo_gate_step(g_hash_table_lookup(self->gates, name));
    }
}

static void
destroy(gpointer state)
{
    g_hash_table_unref(((GateService *)state)->gates);
    g_free(state);
}

int
main(int argc, char **argv)
{
    static const JobKind *const jobs[] = { &check_job, &proof_job, &settings_job, TARGET_JOBS,
                                           NULL };
    static const ServiceClass class = { .name = "gate",
                                        .jobs = jobs,
                                        .create = create,
                                        .hear = hear,
                                        .step = step,
                                        .destroy = destroy };

    return service_main(&class, argc, argv);
}
