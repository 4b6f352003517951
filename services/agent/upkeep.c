/* Jobs that are no run: reading the user's other spend, and clearing out what is old. */
#include "runner.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "ccusage.h"
#include "logs/logs.h"
#include "process/process.h"
#include "slot/slot.h"
#include "store/alerts.h"

#define FIRST_PRUNE_TICK 5
#define PRUNE_TICKS 3600
#define CCUSAGE_TIMEOUT_MS (2 * MINUTE_MS)
#define CCUSAGE_RULE "ccusage"

static json_t *
ask_ccusage(const char *program, const char *report, GError **error)
{
    g_autofree char *command = g_strdup_printf("%s %s --json --offline", program, report);
    g_auto(ProcessResult) result = { 0 };

    if (!process_run(&(ProcessSpec){ .argv = ARGV("sh", "-c", command),
                                     .cwd = g_get_home_dir(),
                                     .timeout_ms = CCUSAGE_TIMEOUT_MS },
                     &result, error))
        return NULL;

    json_t *value = result.status == 0 ? json_loads(result.out, 0, NULL) : NULL;
    g_autofree char *complaint = text_one_line(result.err, 200);

    if (value == NULL)
        fail(error, ERROR_FAILED, "`%s` gave no report (exit status %d) %s", command, result.status,
             complaint);
    return value;
}

static gpointer
read_other_spend(gconstpointer request, GError **error)
{
    const BudgetConfig *budget = request;
    g_autoptr(json_t) blocks = ask_ccusage(budget->ccusage, "blocks --active", error);
    g_autoptr(json_t) daily = blocks != NULL ? ask_ccusage(budget->ccusage, "daily", error) : NULL;
    Ledger *ledger = daily != NULL ? ccusage_read(budget, blocks, daily, clock_now()) : NULL;

    if (daily != NULL && ledger == NULL)
        fail(error, ERROR_FAILED, "`%s` does not print what ccusage does", budget->ccusage);
    return ledger;
}

const JobKind other_spend_job = { "other-spend", PB_TYPE(budget_config), PB_TYPE(ledger),
                                  .run = read_other_spend };

typedef struct {
    const Ledger *figures;
    const GError *error;
} OtherSpendResult;

/* After a failure the last figures stand, and our own limits hold as ever. */
static gboolean
record_other_spend(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const OtherSpendResult *result = data;
    Ledger *ledger = txn_edit(txn, ledger, STORE_CURRENT);

    ledger->other_read_at = txn_now(txn);
    if (result->error != NULL) {
        alerts_open(txn, ALERT__KIND__PERSON, CCUSAGE_RULE, "budget",
                    "your other spend is not being counted: %s", result->error->message);
        return TRUE;
    }
    pb_set_message(&ledger->other_window, result->figures->other_window);
    pb_set_message(&ledger->other_day, result->figures->other_day);
    alerts_clear(txn, CCUSAGE_RULE, "budget");
    return TRUE;
}

static void
on_other_spend(gpointer data, gconstpointer result, const GError *error)
{
    AgentRunner *runner = data;

    runner->reading_other_spend = FALSE;
    service_transact(runner->service, record_other_spend, &(OtherSpendResult){ result, error });
    service_wake(runner->service);
}

void
upkeep_read_other_spend(AgentRunner *runner)
{
    if (runner->reading_other_spend)
        return;
    runner->reading_other_spend = TRUE;
    jobs_start(service_jobs(runner->service), &other_spend_job,
               service_config(runner->service)->budget, on_other_spend, NULL, runner);
}

static gpointer
prune(gconstpointer request, GError **error)
{
    const Config *config = request;

    logs_prune(config->retention->logs_ms);
    return slot_prune(config, error) ? pb_copy(config->retention) : NULL;
}

const JobKind prune_job = { "prune", PB_TYPE(config), PB_TYPE(retention_config), .run = prune };

static void
on_pruned(gpointer data G_GNUC_UNUSED, gconstpointer result G_GNUC_UNUSED, const GError *error)
{
    if (error != NULL)
        g_warning("%s", error->message);
}

void
upkeep_prune(AgentRunner *runner)
{
    const guint64 tick = service_ticks(runner->service);

    if (tick < MAX(runner->prune_tick, FIRST_PRUNE_TICK))
        return;
    runner->prune_tick = tick + PRUNE_TICKS;
    jobs_start(service_jobs(runner->service), &prune_job, service_config(runner->service),
               on_pruned, NULL, NULL);
}
