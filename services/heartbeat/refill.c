#include "refill.h"

#include "rules.h"

gboolean
refill_hear(Refill *refill, const Event *event)
{
    const Transition *step = event->transition;

    refill->has_reserve |= step != NULL && step->to == TASK__STATE__RESERVE;
    refill->has_news |= refill->has_reserve;
    return refill->has_reserve;
}

static void
on_answer(gpointer data, const Reply *reply G_GNUC_UNUSED, const GError *error)
{
    Refill *refill = data;

    refill->is_asking = FALSE;
    refill->has_news = TRUE;
    if (error == NULL) /* After a refusal, the next tick is soon enough. */
        service_wake(refill->service);
}

void
refill_step(Refill *refill)
{
    if (!refill->has_news || refill->is_asking)
        return;

    g_autoptr(Txn) txn = txn_begin(service_store(refill->service));
    HealthFacts facts = { .config = service_config(refill->service) };
    Command command = COMMAND__INIT;

    facts_read_demand(&facts, txn);
    if (!txn_check(txn, NULL))
        return;
    refill->has_news = FALSE;
    refill->has_reserve = facts.reserve > 0;
    refill->is_asking = rules_want_refill(&facts);
    command.verb = COMMAND__VERB__REFILL;
    if (refill->is_asking)
        commands_send(service_commands(refill->service), &command, on_answer, refill);
}
