#include "fault/down.h"

#include "base/clock.h"
#include "base/list.h"
#include "store/alerts.h"
#include "store/instances.h"

/* After this, a service that the night can do without is taken to have left for good. */
#define FORGET_MS (10 * MINUTE_MS)

static const char *const essential[] = { "agent", "board", "gate", "heartbeat", NULL };

guint
down_count(const GPtrArray *instances, const char *name, gboolean lost)
{
    guint count = 0;

    FOR_EACH (Instance, instance, instances)
        count += !instance->lost == !lost && g_str_equal(instance->name, name);
    return count;
}

/* An instance that was already running, such as another runner, does not replace the lost one. */
static gboolean
succeeds(const Instance *other, const Instance *lost, gint64 noticed_at)
{
    return !other->lost && g_str_equal(other->name, lost->name) &&
           other->started_at >= MAX(lost->started_at, noticed_at - DOWN_ABSENCE_S * SECOND_MS);
}

static gboolean
is_replaced(Txn *txn, const GPtrArray *instances, const Instance *lost, const Alert *alert)
{
    FOR_EACH (Instance, other, instances)
        if (succeeds(other, lost, alert->opened_at))
            return TRUE;
    return txn_now(txn) - alert->opened_at > FORGET_MS &&
           (down_count(instances, lost->name, FALSE) > 0 ||
            !g_strv_contains(essential, lost->name));
}

gboolean
down_review(Txn *txn)
{
    const GPtrArray *instances = txn_all(txn, instance);
    const GPtrArray *alerts = txn_all(txn, alert);
    g_autoptr(GPtrArray) remaining = g_ptr_array_new();
    g_autoptr(GPtrArray) gone = g_ptr_array_new();
    guint lost = 0;

    FOR_EACH (Instance, instance, instances) {
        const Alert *alert = NULL;

        lost += instance->lost;
        if (instance->lost)
            alert = alerts_open(txn, ALERT__KIND__FAULT, DOWN_RULE, instance->name,
                                "the %s service (pid %d on %s) %s", instance->name, instance->pid,
                                instance->host, instance->lost_because);
        g_ptr_array_add(alert && is_replaced(txn, instances, instance, alert) ? gone : remaining,
                        instance);
    }
    FOR_EACH (Instance, instance, gone) {
        instances_remove(txn, instance->id);
        if (down_count(remaining, instance->name, TRUE) == 0)
            alerts_clear(txn, DOWN_RULE, instance->name);
    }
    FOR_EACH (Alert, alert, alerts)
        if (g_str_equal(alert->rule, DOWN_RULE) && down_count(remaining, alert->subject, FALSE) &&
            down_count(remaining, alert->subject, TRUE) == 0)
            alerts_clear(txn, DOWN_RULE, alert->subject);
    return lost > gone->len;
}

void
down_report_absent(Txn *txn, const char *name)
{
    alerts_open(txn, ALERT__KIND__FAULT, DOWN_RULE, name,
                "the %s service has stopped, and nothing has started it again", name);
}
