#include "stack/stack.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/site.h"
#include "stack/locks.h"
#include "stack/wait.h"

#define PATIENCE_MS (30 * SECOND_MS)
#define VISITORS_PATIENCE_MS (2 * SECOND_MS)

struct Stack {
    Supervisor *supervisor;
    gboolean starts_parts;
    Store *store;
    gboolean store_is_ready;
    Bus *bus;
    Commands *commands;
};

/* Another verb that started the stack for a moment will soon stop it, so it is not joined. */
static gboolean
own_or_visit(gpointer data)
{
    Stack *stack = data;

    stack->starts_parts = locks_try(LOCK_STACK);
    if (stack->starts_parts || (locks_try_shared(LOCK_VISITOR) && locks_held(LOCK_RESIDENT)))
        return TRUE;
    locks_release(LOCK_VISITOR);
    return FALSE;
}

static gboolean
share(gpointer data G_GNUC_UNUSED)
{
    return locks_try_shared(LOCK_STACK) && locks_try_shared(LOCK_RESIDENT) &&
           locks_try_shared(LOCK_WORKING);
}

static Stack *
stack_new(gboolean (*lock)(gpointer stack), GError **error)
{
    g_autofree Stack *stack = g_new0(Stack, 1);

    if (!locks_open(error))
        return NULL;
    if (lock != NULL && !wait_until(lock, stack, PATIENCE_MS)) {
        fail(error, ERROR_FAILED, "another nightshift (pid %d) is using %s",
             locks_holder(LOCK_STACK), site_state());
        return NULL;
    }
    if (stack->starts_parts || lock == share)
        stack->supervisor = supervisor_new();
    stack->store = store_new();
    return g_steal_pointer(&stack);
}

Stack *
stack_reach(GError **error)
{
    return stack_new(site_is_remote() ? NULL : own_or_visit, error);
}

Stack *
stack_share(GError **error)
{
    return stack_new(share, error);
}

static gboolean
visitors_have_left(gpointer data G_GNUC_UNUSED)
{
    return !locks_held(LOCK_VISITOR);
}

void
stack_free(Stack *stack)
{
    bus_close(stack->bus);
    commands_free(stack->commands);
    store_free(stack->store);
    locks_release(LOCK_WORKING);
    locks_release(LOCK_RESIDENT);
    if (stack->starts_parts)
        wait_until(visitors_have_left, NULL, VISITORS_PATIENCE_MS);
    g_clear_pointer(&stack->supervisor, supervisor_free);
    locks_release(LOCK_VISITOR);
    locks_release(LOCK_STACK);
    g_free(stack);
}

Supervisor *
stack_supervisor(Stack *stack)
{
    return stack->supervisor;
}

static gboolean
need(Stack *stack, const char *part, GError **error)
{
    return !stack->starts_parts || supervisor_keep(stack->supervisor, part, error);
}

static gboolean
store_is_ready(gpointer store)
{
    guint64 sequence;

    return store_last_sequence(store, &sequence, NULL);
}

Store *
stack_store(Stack *stack, GError **error)
{
    guint64 sequence;

    if (stack->store_is_ready)
        return stack->store;
    if (!need(stack, "redis", error))
        return NULL;
    stack->store_is_ready = wait_until(store_is_ready, stack->store, PATIENCE_MS) ||
                            store_last_sequence(stack->store, &sequence, error);
    g_prefix_error(error, "the store did not come up (see `nightshift logs redis`): ");
    return stack->store_is_ready ? stack->store : NULL;
}

Bus *
stack_bus(Stack *stack, GError **error)
{
    if (stack->bus == NULL && need(stack, "bus", error))
        stack->bus = bus_open(error);
    return stack->bus;
}

Commands *
stack_commands(Stack *stack, GError **error)
{
    if (stack->commands != NULL)
        return stack->commands;
    if (!need(stack, "redis", error) || stack_bus(stack, error) == NULL ||
        !need(stack, "board", error) || stack_store(stack, error) == NULL)
        return NULL;
    stack->commands = commands_new(stack->bus);
    bus_await(stack->bus, SECOND_MS); /* Commands are repeated, so this only saves time. */
    return stack->commands;
}
