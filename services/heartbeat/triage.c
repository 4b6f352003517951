#include "triage.h"

#include "base/clock.h"
#include "base/list.h"
#include "base/text.h"
#include "diagnosis.h"
#include "store/alerts.h"
#include "store/runs.h"
#include "store/tasks.h"
#include "task/night.h"

#define MOST_QUESTIONS 8 /* at a time: in a storm, the rest go without advice */
#define RUN_TIMEOUT_MS (5 * MINUTE_MS)
#define STALE_MS (30 * MINUTE_MS)

static const char instructions[] = {
#include "triage.md.inc"
};

struct Triager {
    Service *service;
    GPtrArray *unasked; /* Event */
    gboolean has_news;
};

Triager *
triager_new(Service *service)
{
    Triager triager = { service, g_ptr_array_new_with_free_func(pb_free), TRUE };

    return g_memdup2(&triager, sizeof triager);
}

void
triager_free(Triager *triager)
{
    g_ptr_array_unref(triager->unasked);
    g_free(triager);
}

static gboolean
raises_question(const Event *event)
{
    if (event_is(event, EVENT_ALERT_OPEN))
        return event->alert->kind != ALERT__KIND__NOTICE;
    return event->transition != NULL && failure_is_red(event->transition->failure);
}

gboolean
triager_hear(Triager *triager, const Event *event)
{
    const Config *config = service_config(triager->service);

    if (config != NULL && config->roles->triage != NULL && service_leads(triager->service) &&
        raises_question(event) && triager->unasked->len < MOST_QUESTIONS)
        g_ptr_array_add(triager->unasked, pb_copy(event));
    else if (!event_is(event, EVENT_RUN_DONE | EVENT_ANY_NIGHT))
        return FALSE;
    return triager->has_news = TRUE;
}

static void
ask(Txn *txn, const Config *config, const Event *event)
{
    const PromptsConfig *prompts = config->roles->prompts;
    const Task *task = event->alert == NULL ? txn_get(txn, task, event->subject) : NULL;
    pb_autofree Triage *triage = pb_new(triage);
    pb_autofree Run *run = pb_new(run);

    pb_setf(&run->id, "triage-%" G_GUINT64_FORMAT, event->sequence);
    if (txn_get(txn, triage, run->id) != NULL || (task != NULL && !failure_is_red(task->failure)))
        return;
    if (task != NULL) {
        pb_set(&triage->task, task->id);
        run->input = diagnosis_ask_about_red(task);
    } else if (event->alert != NULL) {
        triage->alert = alerts_id(event->alert->rule, event->alert->subject);
        run->input = diagnosis_ask_about_alert(event->alert);
    }
    run->role = RUN__ROLE__TRIAGE;
    run->order = event->sequence;
    run->timeout_ms = RUN_TIMEOUT_MS;
    pb_set(&run->prompt, text_or(prompts != NULL ? prompts->triage : NULL, instructions));
    pb_set(&triage->run, run->id);
    pb_set(&triage->subject, event->subject);
    txn_put(txn, run->id, triage);
    runs_queue(txn, run);
    txn_emit(txn, EVENT_RUN_QUEUED, run->id, "triage of %s", event->subject);
}

static void
record_advice(Txn *txn, const Triage *triage, const Run *run)
{
    gboolean on_task = !text_is_empty(triage->task);
    g_autofree char *advice =
        on_task ? diagnosis_on_red(run->answer) : diagnosis_on_alert(run->answer);
    Alert *alert = on_task ? NULL : txn_get(txn, alert, triage->alert);

    if (advice == NULL) {
        txn_emit(txn, EVENT_TRIAGE, triage->subject, "no advice: %s",
                 text_or(run->failure, "the answer picked nothing from the lists"));
        return;
    }
    txn_emit(txn, EVENT_TRIAGE, triage->subject, "%s", advice)->notable = TRUE;
    if (on_task) {
        g_autofree char *note = g_strconcat("## Triage (a guess)\n\n", advice, NULL);

        tasks_note(txn, triage->task, note);
    } else if (alert != NULL) {
        pb_set(&alert->advice, advice);
        txn_put(txn, triage->alert, alert);
    }
}

/* Returns how many questions stay open. */
static guint
collect_answers(Txn *txn, const Night *night)
{
    const GPtrArray *questions = txn_all(txn, triage);
    guint open = 0;

    FOR_EACH (Triage, triage, questions) {
        const Run *run = txn_get(txn, run, triage->run);

        if (run != NULL && run->done) {
            record_advice(txn, triage, run);
        } else if (run != NULL && night_is_under_way(night) &&
                   txn_now(txn) - run->queued_at < STALE_MS) {
            open++;
            continue;
        }
        runs_remove(txn, triage->run);
        txn_delete(txn, triage, triage->run);
    }
    return open;
}

static gboolean
update_questions(Txn *txn, gpointer data, GError **error G_GNUC_UNUSED)
{
    const Triager *triager = data;
    const Night *night = txn_get(txn, night, STORE_CURRENT);
    guint open = collect_answers(txn, night);

    FOR_EACH (Event, event, triager->unasked)
        if (night_takes_new_work(night) && open++ < MOST_QUESTIONS)
            ask(txn, service_config(triager->service), event);
    return TRUE;
}

void
triager_step(Triager *triager)
{
    if (!triager->has_news || !service_transact(triager->service, update_questions, triager))
        return;
    triager->has_news = FALSE;
    g_ptr_array_set_size(triager->unasked, 0);
}
