#include "store/alerts.h"

char *
alerts_id(const char *rule, const char *subject)
{
    return g_strconcat(rule, "/", subject, NULL);
}

static void
announce(Txn *txn, EventKind kind, const Alert *alert)
{
    Event *event = txn_emit(txn, kind, alert->subject, "%s", alert->message);

    event->alert = pb_copy(alert);
    event->notable = TRUE;
}

Alert *
alerts_open(Txn *txn, Alert__Kind kind, const char *rule, const char *subject, const char *format,
            ...)
{
    g_autofree char *id = alerts_id(rule, subject);
    Alert *alert = txn_get(txn, alert, id);
    va_list arguments;

    if (alert != NULL)
        return alert;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    alert = txn_put(txn, id, &(Alert)ALERT__INIT);
    alert->kind = kind;
    alert->opened_at = txn_now(txn);
    pb_set(&alert->rule, rule);
    pb_set(&alert->subject, subject);
    pb_set(&alert->message, message);
    announce(txn, EVENT_ALERT_OPEN, alert);
    return alert;
}

void
alerts_clear(Txn *txn, const char *rule, const char *subject)
{
    g_autofree char *id = alerts_id(rule, subject);
    const Alert *alert = txn_get(txn, alert, id);

    if (alert == NULL)
        return;
    txn_delete(txn, alert, id);
    announce(txn, EVENT_ALERT_CLEAR, alert);
}
