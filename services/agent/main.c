/* nightshift-agent: works the queue of runs. It is the only service that calls a model. */
#include "job/lane.h"
#include "runner.h"
#include "task/task.h"
#include "try_agent.h"

static gpointer
create(Service *service)
{
    AgentRunner *runner = g_new0(AgentRunner, 1);

    runner->service = service;
    runner->lanes = g_ptr_array_new();
    runner->unwanted = g_hash_table_new(NULL, NULL);
    runner->waits_are_due = TRUE;
    return runner;
}

static gboolean
concerns_a_lane(const Transition *step)
{
    const guint ours = STATE(QUEUED) | STATES_IN_A_LANE;

    return step->input != INPUT__KIND__HOLD && step->input != INPUT__KIND__START &&
           (state_is_in(step->from, ours) || state_is_in(step->to, ours));
}

static gboolean
hear(gpointer state, const Event *event)
{
    AgentRunner *runner = state;

    if (event->transition != NULL && event->transition->to == TASK__STATE__QUEUED)
        g_hash_table_remove_all(runner->unwanted);
    if (event->transition != NULL)
        return concerns_a_lane(event->transition);
    if (event_is(event, EVENT_CONFIG | EVENT_NIGHT_BEGIN)) {
        g_hash_table_remove_all(runner->unwanted);
        runner->served_is_current = FALSE;
        runner->waits_are_due = TRUE;
    }
    runner->waits_are_due |= event_is(event, EVENT_AGENT);
    return event->gate_run == NULL && event->alert == NULL && event->decision == NULL;
}

static void
step(gpointer state)
{
    AgentRunner *runner = state;

    if (runner->stopping)
        return;
    if (!runner->served_is_current) {
        pb_free(runner->served);
        runner->served =
            roster_describe(service_config(runner->service), service_id(runner->service));
        runner->served_is_current = TRUE;
    }
    claim_runs(runner);
    lanes_step(runner);
    waits_step(runner);
    upkeep_prune(runner);
}

static gboolean
leave(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    roster_leave(txn, service_id(((AgentRunner *)data)->service));
    return TRUE;
}

static void
destroy(gpointer state)
{
    AgentRunner *runner = state;

    runner->stopping = TRUE;
    lanes_stop(runner);
    service_transact(runner->service, leave, runner);
    g_ptr_array_unref(runner->lanes);
    g_hash_table_unref(runner->unwanted);
    pb_free(runner->served);
    g_free(runner);
}

static const ServiceClass runner_class = {
    .name = "agent",
    .jobs = (const JobKind *const[]){ &lane_job, &other_spend_job, &prune_job, NULL },
    .create = create,
    .hear = hear,
    .step = step,
    .destroy = destroy,
};

int
main(int argc, char **argv)
{
    if (argc == 3 && g_str_equal(argv[1], TRY_ARGUMENT))
        return try_agent_main(argv[2]);
    return service_main(&runner_class, argc, argv);
}
