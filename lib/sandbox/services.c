#include "sandbox/services.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/site.h"
#include "base/text.h"

#include <sys/file.h>

#define LAST_WORDS_BYTES 240

RunServices
services_of_run(const Config *config, const SandboxSpec *spec)
{
    const RepoConfig *repo = spec->services_of;

    if (repo == NULL || repo->n_services == 0)
        return (RunServices){ .turn = -1 };
    return (RunServices){ .all = repo->services,
                          .count = repo->n_services,
                          .shares_network = sandbox_shares_network(config, spec->needs_network),
                          .turn = -1 };
}

void
services_clear(RunServices *services)
{
    if (services->turn >= 0)
        files_close(services->turn);
    g_free(services->awaited);
}

gboolean
services_lack_turn(const RunServices *services)
{
    return services->shares_network && services->turn < 0;
}

gboolean
services_take_turn(RunServices *services, GError **error)
{
    if (!services_lack_turn(services))
        return TRUE;

    g_autofree char *path = site_path("services.lock");
    g_autoptr(GError) cause = NULL;

    services->turn = files_lock(path, LOCK_EX | LOCK_NB, &cause);
    return cause == NULL || error_is(cause, ERROR_CONFLICT) ||
           fail(error, ERROR_FAILED, "%s", cause->message);
}

static void
set(SandboxPlan *plan, gsize number, const char *part, const char *value)
{
    g_autofree char *name = g_strdup_printf(CHANNEL_SERVICE_VARIABLE, (int)number, part);

    plan->env = g_environ_setenv(plan->env, name, text_or(value, ""), TRUE);
}

void
services_order(RunServices *services, SandboxPlan *plan)
{
    for (gsize i = 0; i < services->count; i++) {
        set(plan, i, "NAME", services->all[i]->name);
        set(plan, i, "RUN", services->all[i]->run);
        set(plan, i, "READY", services->all[i]->ready);
    }
    if (services->shares_network)
        plan->env = g_environ_setenv(plan->env, CHANNEL_SHARED_VARIABLE, "1", TRUE);
    services->started_at = clock_awake();
}

void
services_note_ready(RunServices *services)
{
    services->ready++;
    services->started_at = clock_awake();
}

const ServiceConfig *
services_pending(const RunServices *services)
{
    return services->started_at != 0 && services->ready < services->count
               ? services->all[services->ready]
               : NULL;
}

gboolean
services_are_late(const RunServices *services)
{
    const ServiceConfig *pending = services_pending(services);

    return pending != NULL && clock_awake() - services->started_at >= pending->timeout_ms;
}

const char *
services_awaited(RunServices *services)
{
    const ServiceConfig *pending = services_pending(services);

    if (services_lack_turn(services))
        return "its turn to run services on the machine's network";
    g_free(services->awaited);
    services->awaited = pending != NULL ? g_strconcat("service ", pending->name, NULL) : NULL;
    return services->awaited;
}

char *
sandbox_explain_no_service(const SandboxResult *result)
{
    g_autofree char *last_words = text_tail(result->tail, LAST_WORDS_BYTES);
    g_autofree char *quote = text_one_line(last_words, LAST_WORDS_BYTES + 1);

    return g_strdup_printf("service %s did not get ready: %s", result->service, quote);
}
