/* The hosts that sandboxes were refused or newly allowed, from the events that end each run. */
#include "report/input.h"

#include "base/list.h"
#include "base/pb.h"
#include "event.pb-c.h"
#include "gateway/policy.h"

/* Adds a row, unless the list has the same one. */
static void
add_once(Report__Host ***rows, gsize *count, char *rule, const char *task)
{
    g_autofree char *host = policy_short_rule(rule);

    for (gsize i = 0; i < *count; i++)
        if (g_str_equal((*rows)[i]->host, host) && g_str_equal((*rows)[i]->task, task))
            return;

    Report__Host *row = pb_new(report__host);

    row->host = g_steal_pointer(&host);
    row->line = policy_config_line(&rule, 1);
    pb_set(&row->task, task);
    *rows = g_renew(Report__Host *, *rows, *count + 1);
    (*rows)[(*count)++] = row;
}

static void
add_visits(Report *report, const HostVisits *visits, const char *task)
{
    for (gsize i = 0; visits != NULL && i < visits->n_refused; i++)
        add_once(&report->refused_hosts, &report->n_refused_hosts, visits->refused[i], task);
    for (gsize i = 0; visits != NULL && i < visits->n_learned; i++)
        add_once(&report->learned_hosts, &report->n_learned_hosts, visits->learned[i], "");
}

void
hosts_list(Report *report, const ReportInput *input)
{
    FOR_EACH (Event, event, input->events) {
        const GateRun *check = event->gate_run;

        if (event->run != NULL)
            add_visits(report, event->run->hosts, event->run->task);
        if (check != NULL) /* In a batch, nothing shows which change asked. */
            add_visits(report, check->hosts, check->n_tasks == 1 ? check->tasks[0] : "");
    }
}
