/*
 * Finds the running services, or starts them. Locks (see locks.h) decide which. A process that gets
 * LOCK_STACK is the owner: it starts Redis, the bus and the board on first use, and stops them when
 * it is done. Any other process joins as a client, but only if the owner is resident, that is, will
 * stay up. Otherwise it waits for its own turn as owner.
 *
 * There is never more than one owner, so two Redis servers never write the same files. An owner
 * that is stopping gives its clients a moment to finish.
 */
#include "stack/stack.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/site.h"
#include "stack/locks.h"
#include "stack/wait.h"

#define TIMEOUT_MS (30 * SECOND_MS)
#define CLIENTS_TIMEOUT_MS (2 * SECOND_MS)

struct ServiceStack {
    Supervisor *supervisor;
    gboolean is_owner;
    Store *store;
    gboolean store_is_ready;
    Bus *bus;
    Commands *commands;
};

/* Another verb that started the stack for a moment will soon stop it, so it is not joined. */
static gboolean
lock_as_owner_or_client(gpointer data)
{
    ServiceStack *stack = data;

    stack->is_owner = locks_try(LOCK_STACK);
    if (stack->is_owner || (locks_try_shared(LOCK_CLIENT) && locks_taken(LOCK_RESIDENT)))
        return TRUE;
    locks_release(LOCK_CLIENT);
    return FALSE;
}

static gboolean
lock_shared(gpointer data G_GNUC_UNUSED)
{
    return locks_try_shared(LOCK_STACK) && locks_try_shared(LOCK_RESIDENT) &&
           locks_try_shared(LOCK_WORKING);
}

static ServiceStack *
stack_new(gboolean (*lock)(gpointer stack), GError **error)
{
    g_autofree ServiceStack *stack = g_new0(ServiceStack, 1);

    if (!locks_open(error))
        return NULL;
    if (lock != NULL && !wait_until(lock, stack, TIMEOUT_MS)) {
        fail(error, ERROR_FAILED, "another nightshift (pid %d) is using %s",
             locks_owner(LOCK_STACK), site_state());
        return NULL;
    }
    if (stack->is_owner || lock == lock_shared)
        stack->supervisor = supervisor_new();
    stack->store = store_new();
    return g_steal_pointer(&stack);
}

ServiceStack *
stack_open(GError **error)
{
    return stack_new(site_is_remote() ? NULL : lock_as_owner_or_client, error);
}

ServiceStack *
stack_open_shared(GError **error)
{
    return stack_new(lock_shared, error);
}

static gboolean
clients_have_left(gpointer data G_GNUC_UNUSED)
{
    return !locks_taken(LOCK_CLIENT);
}

void
stack_free(ServiceStack *stack)
{
    bus_close(stack->bus);
    commands_free(stack->commands);
    store_free(stack->store);
    locks_release(LOCK_WORKING);
    locks_release(LOCK_RESIDENT);
    if (stack->is_owner)
        wait_until(clients_have_left, NULL, CLIENTS_TIMEOUT_MS);
    g_clear_pointer(&stack->supervisor, supervisor_free);
    locks_release(LOCK_CLIENT);
    locks_release(LOCK_STACK);
    g_free(stack);
}

Supervisor *
stack_supervisor(ServiceStack *stack)
{
    return stack->supervisor;
}

gboolean
stack_is_ours_and_idle(const ServiceStack *stack)
{
    return stack->is_owner && !supervisor_keeps(stack->supervisor, "gate");
}

static gboolean
ensure_started(ServiceStack *stack, const char *name, GError **error)
{
    return !stack->is_owner || supervisor_keep(stack->supervisor, name, error);
}

static gboolean
store_is_ready(gpointer store)
{
    guint64 sequence;

    return store_last_sequence(store, &sequence, NULL);
}

Store *
stack_store(ServiceStack *stack, GError **error)
{
    guint64 sequence;

    if (stack->store_is_ready)
        return stack->store;
    if (!ensure_started(stack, "redis", error))
        return NULL;
    stack->store_is_ready = wait_until(store_is_ready, stack->store, TIMEOUT_MS) ||
                            store_last_sequence(stack->store, &sequence, error);
    g_prefix_error(error, "the store did not come up (see `nightshift logs redis`): ");
    return stack->store_is_ready ? stack->store : NULL;
}

Bus *
stack_bus(ServiceStack *stack, GError **error)
{
    if (stack->bus == NULL && ensure_started(stack, "bus", error))
        stack->bus = bus_open(error);
    return stack->bus;
}

Commands *
stack_commands(ServiceStack *stack, GError **error)
{
    if (stack->commands != NULL)
        return stack->commands;
    if (!ensure_started(stack, "redis", error) || stack_bus(stack, error) == NULL ||
        !ensure_started(stack, "board", error) || stack_store(stack, error) == NULL)
        return NULL;
    stack->commands = commands_new(stack->bus);
    bus_await(stack->bus, SECOND_MS); /* Commands are repeated, so this only saves time. */
    return stack->commands;
}
