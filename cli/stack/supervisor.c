/*
 * A child that exits restarts itself (child.c). This file deals with those that freeze. Once a
 * second it checks that Redis answers, that the bus returns a ping, and that each service has a
 * live Instance record. A child that fails for UNHEALTHY_LIMIT_S is killed, and so restarted.
 *
 * Services are judged only while the store can be read, so a Redis outage kills none of them.
 */
#include "stack/supervisor.h"

#include "base/clock.h"
#include "base/list.h"
#include "service.pb-c.h"
#include "stack/child.h"
#include "stack/wait.h"
#include "store/txn.h"

#include <signal.h>

/* Counted in probes and not by the clock, so that suspending the machine kills no child. */
#define UNHEALTHY_LIMIT_S 10
#define LONGEST_PROBE_S 5
#define STOP_TIMEOUT_MS (10 * SECOND_MS)

struct Supervisor {
    GPtrArray *children;
};

Supervisor *
supervisor_new(void)
{
    Supervisor *supervisor = g_new(Supervisor, 1);

    /* Before 2.76, GLib's own allocator never gives back what a large transaction took. */
    g_setenv("G_SLICE", "always-malloc", FALSE);
    supervisor->children = g_ptr_array_new_with_free_func((GDestroyNotify)child_free);
    return supervisor;
}

static SupervisedChild *
find(const Supervisor *supervisor, const char *name)
{
    FOR_EACH (SupervisedChild, child, supervisor->children)
        if (g_str_equal(child->name, name))
            return child;
    return NULL;
}

/* Redis and the bus do not beat, and have nothing to save before they are killed. */
static gboolean
is_service(const SupervisedChild *child)
{
    return !g_str_equal(child->name, "redis") && !g_str_equal(child->name, "bus");
}

static gboolean
is_worker(const SupervisedChild *child)
{
    return is_service(child) && !g_str_equal(child->name, "board");
}

static gboolean
have_stopped(gpointer supervisor)
{
    FOR_EACH (SupervisedChild, child, ((Supervisor *)supervisor)->children)
        if (child->stopping && child->pid != 0)
            return FALSE;
    return TRUE;
}

static void
stop(Supervisor *supervisor, gboolean (*should_stop)(const SupervisedChild *child))
{
    const SupervisedChild *gate = find(supervisor, "gate");
    const gboolean stops_gate = gate != NULL && !gate->stopping;

    if (stops_gate)
        wait_for_writes();
    FOR_EACH (SupervisedChild, child, supervisor->children) {
        child->stopping |= should_stop(child);
        if (child->stopping) {
            child_signal(child, SIGTERM);
            child_signal(child, SIGCONT);
        }
    }
    wait_until(have_stopped, supervisor, STOP_TIMEOUT_MS);
    if (stops_gate) /* One may have begun meanwhile, and be cleaning up. */
        wait_for_writes();
}

void
supervisor_stop_workers(Supervisor *supervisor)
{
    stop(supervisor, is_worker);
}

void
supervisor_free(Supervisor *supervisor)
{
    stop(supervisor, is_service);
    g_ptr_array_unref(supervisor->children);
    g_free(supervisor);
}

gboolean
supervisor_keeps(const Supervisor *supervisor, const char *name)
{
    return find(supervisor, name) != NULL;
}

gboolean
supervisor_keep(Supervisor *supervisor, const char *name, GError **error)
{
    if (supervisor_keeps(supervisor, name))
        return TRUE;

    SupervisedChild *child = child_start(name, error);

    if (child != NULL)
        g_ptr_array_add(supervisor->children, child);
    return child != NULL;
}

const char *
supervisor_take_restarted(Supervisor *supervisor)
{
    FOR_EACH (SupervisedChild, child, supervisor->children) {
        if (child->restarted && !is_service(child)) {
            child->restarted = FALSE;
            return child->name;
        }
    }
    return NULL;
}

static gboolean
is_present(const SupervisedChild *child, const GPtrArray *instances)
{
    FOR_EACH (Instance, instance, instances)
        if (instance->pid == child->pid && !instance->lost &&
            g_str_equal(instance->host, g_get_host_name()))
            return TRUE;
    return FALSE;
}

static void
record_health(SupervisedChild *child, gboolean healthy, guint seconds)
{
    if (child == NULL)
        return;
    child->seen_healthy |= healthy;
    child->unhealthy_s = healthy ? 0 : child->unhealthy_s + seconds;
    if (child->unhealthy_s >= UNHEALTHY_LIMIT_S)
        child_signal(child, SIGKILL);
}

void
supervisor_probe(Supervisor *supervisor, Store *store, Bus *bus)
{
    gint64 started = clock_monotonic();
    g_autoptr(Txn) txn = txn_begin(store);
    const GPtrArray *instances = txn_all(txn, instance);
    gboolean readable = txn_check(txn, NULL);
    gboolean answers = readable || store_answers(store);
    guint took_s = 1 + (guint)((clock_monotonic() - started) / SECOND_MS);

    record_health(find(supervisor, "redis"), answers, MIN(took_s, LONGEST_PROBE_S));
    record_health(find(supervisor, "bus"), bus_pings_missed(bus) == 0, 1);
    bus_ping(bus);
    /*
     * A service that was healthy and is now marked lost is killed at once: its peers have waited.
     */
    FOR_EACH (SupervisedChild, child, supervisor->children)
        if (readable && is_service(child))
            record_health(child, is_present(child, instances),
                          child->seen_healthy ? UNHEALTHY_LIMIT_S : 1);
}
